#include "kernel/loops/avx2.h"

/* A lane makes four neighbouring pixels. Unless the image shrinks more than four times, one window
 * of 16 bytes holds four taps of each, and `picks` spreads a pair of them into 16-bit words. */
static void plan_columns(ColumnTaps *taps, Arena *arena) {
    int32_t *windows = arena_alloc(arena, taps->count / 4 * sizeof *windows);
    uint32_t *picks = arena_alloc(arena, taps->count * sizeof *picks);
    for (int i = 0; i < taps->count; i += 4) {
        const int32_t *first = taps->first + i;
        if (abs(first[3] - first[0]) + 4 > 16)
            return;
        int32_t window = windows[i / 4] = MIN(first[0], first[3]);
        for (int k = 0; k < 4; k++)
            picks[i + k] = (uint32_t)(first[k] - window) * 0x10001 + 0x80018000;
    }
    taps->windows = windows;
    taps->picks = picks;
}

SPECIALISED void store_sums(bool overshoots, int shift, __m256i sum, float *out) {
    if (overshoots) {
        sum = _mm256_max_epi32(sum, _mm256_setzero_si256());
        sum = _mm256_min_epi32(sum, _mm256_set1_epi32(255 << shift));
    }
    _mm256_store_ps(out, _mm256_cvtepi32_ps(sum));
}

SPECIALISED void filter_near(int channels, int pair_count, bool overshoots, ColumnTaps taps,
                             const uint8_t *planes, size_t pitch, float *sums) {
    size_t count = taps.count;
    for (size_t i = 0; i < count; i += 8) {
        const uint8_t *low = planes + taps.windows[i / 4], *high = planes + taps.windows[i / 4 + 1];
        __m256i picks = load_32(taps.picks + i), totals[3] = {0};
        for (int pair = 0; pair < pair_count; pair += 2, low += 4, high += 4) {
            const int16_t *weights = taps.weights + 2 * (pair * count + i);
#pragma GCC unroll 3
            for (int c = 0; c < channels; c++)
                totals[c] = add_taps(totals[c], load_lanes(low + c * pitch, high + c * pitch),
                                     picks, weights, count, pair + 1 < pair_count);
        }
#pragma GCC unroll 3
        for (int c = 0; c < channels; c++)
            store_sums(overshoots, taps.shift, totals[c], sums + c * count + i);
    }
}

/* For pixels whose taps lie too far apart to share a window. */
static void filter_far(ColumnTaps taps, const uint8_t *plane, float *sums) {
    size_t count = taps.count;
    for (size_t i = 0; i < count; i += 8) {
        __m256i total = _mm256_setzero_si256(), quads[4];
        for (int pair = 0; pair < taps.pair_count;) {
            const uint8_t *values = plane + 2 * pair;
            for (int k = 0; k < 4; k++)
                quads[k] = load_lanes(values + taps.first[i + k], values + taps.first[i + k + 4]);
            transpose_lanes(quads);
#pragma GCC unroll 4
            for (int q = 0; q < 4; q++, pair += 2) {
                if (pair < taps.pair_count)
                    total = add_taps(total, quads[q], quad_picks(),
                                     taps.weights + 2 * (pair * count + i), count,
                                     pair + 1 < taps.pair_count);
            }
        }
        store_sums(taps.overshoots, taps.shift, total, sums + i);
    }
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, float *sums) {
    int pairs = taps->pair_count;
    if (!taps->windows) {
        for (int c = 0; c < channels; c++)
            filter_far(*taps, planes + c * pitch, sums + (size_t)c * taps->count);
    } else if (channels == 1) {
        filter_near(1, pairs, taps->overshoots, *taps, planes, pitch, sums);
    } else if (pairs == 1 && !taps->overshoots) {
        filter_near(3, 1, false, *taps, planes, pitch, sums);
    } else if (pairs == 2 && !taps->overshoots) {
        filter_near(3, 2, false, *taps, planes, pitch, sums);
    } else if (pairs == 3 && !taps->overshoots) {
        filter_near(3, 3, false, *taps, planes, pitch, sums);
    } else {
        filter_near(3, pairs, taps->overshoots, *taps, planes, pitch, sums);
    }
}

SPECIALISED void sum_rows_of(int length, const float *const *restrict rows,
                             const float *restrict weights, size_t count,
                             uint8_t *restrict values) {
    for (size_t i = 0; i < count; i += 16) {
        __m256 low = _mm256_set1_ps(0.5F), high = low;
        for (int tap = 0; tap < length; tap++) {
            __m256 weight = _mm256_set1_ps(weights[tap]);
            low = _mm256_fmadd_ps(_mm256_load_ps(rows[tap] + i), weight, low);
            high = _mm256_fmadd_ps(_mm256_load_ps(rows[tap] + i + 8), weight, high);
        }
        store_16(values + i, to_bytes(low, high));
    }
}

static void sum_rows(const RowSum *sum, size_t count, uint8_t *values) {
    if (sum->length == 2)
        sum_rows_of(2, sum->rows, sum->weights, count, values);
    else if (sum->length == 3)
        sum_rows_of(3, sum->rows, sum->weights, count, values);
    else if (sum->length == 4)
        sum_rows_of(4, sum->rows, sum->weights, count, values);
    else
        sum_rows_of(sum->length, sum->rows, sum->weights, count, values);
}

void add_resize_kernels_avx2(Kernels *kernels) {
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->sum_rows = sum_rows;
}
