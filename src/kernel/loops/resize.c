/* The two passes of a resize, in plain C. */
#include "base/macros.h"
#include "kernel/kernels.h"

static void plan_columns(ColumnTaps *taps, Arena *arena) {
    (void)taps, (void)arena;
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, Spread *out) {
    size_t count = taps->count;
    int lift = taps->clamps ? 0 : SPARE_BITS, plane_count = channels == 1 ? 1 : 3;
    for (size_t i = 0; i < count; i++) {
        uint32_t sums[3] = {SUM_START, SUM_START, SUM_START};
        const uint8_t *values = planes + taps->first[i];
        for (size_t tap = 0; tap < 2 * (size_t)taps->pair_count; tap++) {
            size_t at = tap / 2 * 2 * count + 2 * i + tap % 2;
            uint32_t weight = (uint32_t)taps->high[at] << LOW_BITS | taps->low[at] >> lift;
            for (int c = 0; c < plane_count; c++)
                sums[c] += values[c * pitch + tap] * weight;
        }
        for (int c = 0; c < plane_count; c++)
            out[c * count + i] = spread_byte(byte_of_sum(sums[c]));
    }
}

static void spread(const uint8_t *bytes, size_t count, Spread *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = spread_byte(bytes[i]);
}

static void sum_rows(const RowSum *sum, size_t count, uint8_t *values) {
    for (size_t at = 0; at < count; at += COLUMN_GROUP) {
        uint32_t totals[COLUMN_GROUP];
        for (int i = 0; i < COLUMN_GROUP; i++)
            totals[i] = sum->start;
        for (int tap = 0; tap < sum->length; tap++) {
            for (int i = 0; i < COLUMN_GROUP; i++)
                totals[i] += spread_product(sum->rows[tap][at + i], sum->weights[tap]);
        }
        for (int i = 0; i < COLUMN_GROUP; i++)
            values[at + i] = byte_of_sum(totals[i]);
    }
}

void add_resize_kernels(Kernels *kernels) {
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->spread = spread;
    kernels->sum_rows = sum_rows;
    kernels->stream_rows = NULL;
}
