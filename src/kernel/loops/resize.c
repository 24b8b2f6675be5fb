/* The two passes of a resize, in plain C. */
#include <math.h>

#include "base/macros.h"
#include "kernel/kernels.h"

static void plan_columns(ColumnTaps *taps, Arena *arena) {
    (void)taps, (void)arena;
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, float *sums) {
    size_t count = taps->count;
    for (int c = 0; c < channels; c++) {
        for (size_t i = 0; i < count; i++) {
            const uint8_t *values = planes + c * pitch + taps->first[i];
            const int16_t *weights = taps->weights + 2 * i;
            int32_t sum = 0;
            for (int pair = 0; pair < taps->pair_count; pair++, values += 2, weights += 2 * count)
                sum += values[0] * weights[0] + values[1] * weights[1];
            if (taps->overshoots)
                sum = CLAMP(sum, 0, 255 << taps->shift);
            sums[c * count + i] = (float)sum;
        }
    }
}

static void sum_rows(const RowSum *sum, size_t count, uint8_t *values) {
    for (size_t at = 0; at < count; at += COLUMN_GROUP) {
        float totals[COLUMN_GROUP];
        for (int i = 0; i < COLUMN_GROUP; i++)
            totals[i] = 0.5F;
        for (int tap = 0; tap < sum->length; tap++) {
            for (int i = 0; i < COLUMN_GROUP; i++)
                totals[i] = fmaf(sum->rows[tap][at + i], sum->weights[tap], totals[i]);
        }
        for (int i = 0; i < COLUMN_GROUP; i++)
            values[at + i] = (uint8_t)CLAMP((int)totals[i], 0, 255);
    }
}

void add_resize_kernels(Kernels *kernels) {
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->sum_rows = sum_rows;
    kernels->stream_rows = NULL;
}
