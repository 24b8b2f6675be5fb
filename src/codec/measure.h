/* An image's sides, from as little of its file as tells them. */
#pragma once

#include "codec/decoder.h"
#include "io/file.h"

/* Gives the sides that `decoder` would, which it uses, and whose `apply_exif` it is told. JPEG, PNG
 * and WebP files are read in part, and others whole, into `arena`. A file that is measured may
 * still be bad. */
bool image_measure(File *file, Decoder *decoder, bool apply_exif, Arena *arena, Size *size,
                   Error *error);
