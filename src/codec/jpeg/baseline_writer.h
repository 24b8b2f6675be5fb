/* Writes coefficients as one baseline scan. */
#pragma once

#include "codec/jpeg/coefficients.h"

/* Appends Huffman codes that suit the image, the scan, and the end marker. */
void baseline_append_scan(const Coefficients *image, Arena *scratch, Buffer *file);
