/* The vertical pass of a resize: Kernels.sum_rows and stream_rows. Whoever includes this has
 * defined, for its level:
 *   Sixteen       that many 32-bit words
 *   sixteen_of    all the same
 *   add_row       adds the spread_products of a row's values
 *   store_totals  as bytes, or streamed as the floats that a Conversion makes of them */
#pragma once

#include "kernel/loops/avx2.h"

/* So many of a sum's first taps are held in registers. */
enum { HELD_TAPS = 4 };

SPECIALISED void sum_rows_to(DType dtype, int held, int length, const RowSum *sum, size_t from,
                             size_t count, Conversion conversion, uint8_t *out) {
    const Spread *rows[HELD_TAPS];
    Sixteen weights[HELD_TAPS], start = sixteen_of(sum->start);
    for (int tap = 0; tap < held; tap++) {
        rows[tap] = sum->rows[tap] + from;
        weights[tap] = sixteen_of(sum->weights[tap]);
    }
    size_t size = dtype == DTYPE_U8 ? 1 : dtype == DTYPE_F32 ? 4 : 2;
    bool clamps = sum->clamps;
    for (size_t i = 0; i < count; i += 16) {
        Sixteen totals = start;
        for (int tap = 0; tap < held; tap++)
            add_row(&totals, rows[tap] + i, weights[tap]);
        for (int tap = held; tap < length; tap++)
            add_row(&totals, sum->rows[tap] + from + i, sixteen_of(sum->weights[tap]));
        store_totals(dtype, clamps, totals, &conversion, out + i * size);
    }
}

SPECIALISED void sum_rows_by_length(DType dtype, const RowSum *sum, size_t from, size_t count,
                                    Conversion conversion, void *out) {
    if (sum->length == 1)
        sum_rows_to(dtype, 1, 1, sum, from, count, conversion, out);
    else if (sum->length == 2)
        sum_rows_to(dtype, 2, 2, sum, from, count, conversion, out);
    else if (sum->length == 3)
        sum_rows_to(dtype, 3, 3, sum, from, count, conversion, out);
    else if (sum->length == 4)
        sum_rows_to(dtype, 4, 4, sum, from, count, conversion, out);
    else
        sum_rows_to(dtype, HELD_TAPS, sum->length, sum, from, count, conversion, out);
}

static void sum_rows(const RowSum *sum, size_t count, uint8_t *values) {
    sum_rows_by_length(DTYPE_U8, sum, 0, count, (Conversion){0}, values);
}

static void stream_rows(const RowSum *sum, size_t from, size_t count, const Conversion *conversion,
                        void *out) {
    if (conversion->dtype == DTYPE_F32)
        sum_rows_by_length(DTYPE_F32, sum, from, count, *conversion, out);
    else if (conversion->dtype == DTYPE_F16)
        sum_rows_by_length(DTYPE_F16, sum, from, count, *conversion, out);
    else
        sum_rows_by_length(DTYPE_BF16, sum, from, count, *conversion, out);
}
