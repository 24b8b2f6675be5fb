/* Adds one scan of a progressive JPEG file to its coefficients. */
#pragma once

#include "codec/jpeg/coefficients.h"

typedef struct {
    int first, last; /* coefficients: the DC alone, or a band of one grid's others */
    int bit;         /* the lowest that it gives */
    bool refines;    /* it gives only that one */
    int restart_interval;
    int grid_count;
    const BlockGrid *grids[MOST_GRIDS];
    CodeSpec codes[MOST_GRIDS]; /* empty where the file has none */
} JpegScan;

/* It lies in the arena. */
typedef struct ScanDecoder ScanDecoder;
ScanDecoder *scan_decoder_create(size_t file_size, Arena *arena);

/* Takes the coded bytes from the start of `rest`. False for irregular data. */
bool scan_decode(ScanDecoder *decoder, const Coefficients *image, const JpegScan *scan,
                 Bytes *rest);
