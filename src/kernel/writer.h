/* Puts rows of 8-bit pixels where a Store wants them, and in its form. Flips are the caller's. */
#pragma once

#include "kernel/kernels.h"
#include "kernel/store.h"

typedef struct {
    const Kernels *kernels;
    uint8_t *destination;
    size_t width, height, row_pitch, element_size;
    int channels;
    bool is_planar;
    Conversion conversions[3]; /* one for each plane; interleaved pixels use the first */
    uint8_t *planes, *pixels;  /* room for rows on their way, in each form */
} Writer;

/* Without streaming. Interleaved pixels are one plane. */
Conversion writer_conversion(const Store *store, int channels, int plane);

/* No call will bring more than `most_rows` rows. */
Writer writer_start(const Kernels *kernels, const Store *store, int width, int height, int channels,
                    int most_rows, Arena *scratch);

/* Row `y`, as a sum of rows whose planes lie `pitch` apart, a multiple of COLUMN_GROUP. */
void writer_put_sum(const Writer *writer, int y, const RowSum *sum, size_t pitch);
/* `rows` rows from `y` on, as interleaved pixels without gaps. */
void writer_put_pixels(const Writer *writer, int y, int rows, const uint8_t *pixels);

void writer_finish(const Writer *writer);
