#include "kernel/loops/avx2.h"

/* Neighbouring pixels take their taps from one window of 16 bytes: eight pixels, or four if the
 * image shrinks more than 1.7 times, or none beyond 4 times. */
static void plan_columns(ColumnTaps *taps, Arena *arena) {
    if (!share_windows(taps, 8, 16, arena))
        share_windows(taps, 4, 16, arena);
}

SPECIALISED void store_sums(bool overshoots, int shift, __m256i sum, float *out) {
    if (overshoots) {
        sum = _mm256_max_epi32(sum, _mm256_setzero_si256());
        sum = _mm256_min_epi32(sum, _mm256_set1_epi32(255 << shift));
    }
    _mm256_store_ps(out, _mm256_cvtepi32_ps(sum));
}

SPECIALISED void filter_near(int per_window, int channels, int pair_count, bool overshoots,
                             ColumnTaps taps, const uint8_t *planes, size_t pitch, float *sums) {
    size_t count = taps.count;
    const int32_t *windows = taps.windows;
    for (size_t i = 0; i < count; i += 8, windows += 8 / per_window) {
        __m256i picks = load_32(taps.picks + i), totals[3] = {0};
        for (int pair = 0; pair < pair_count; pair += 2) {
            const int16_t *weights = taps.weights + 2 * (pair * count + i);
#pragma GCC unroll 3
            for (int c = 0; c < channels; c++) {
                const uint8_t *values = planes + c * pitch + 2 * pair;
                __m256i bytes = per_window == 8
                                    ? both_lanes(values + windows[0])
                                    : load_lanes(values + windows[0], values + windows[1]);
                totals[c] =
                    add_taps(totals[c], bytes, picks, weights, count, pair + 1 < pair_count);
            }
        }
#pragma GCC unroll 3
        for (int c = 0; c < channels; c++)
            store_sums(overshoots, taps.shift, totals[c], sums + c * count + i);
    }
}

/* The usual shapes get loops of their own. */
SPECIALISED void filter_by_shape(int per_window, const ColumnTaps *taps, const uint8_t *planes,
                                 size_t pitch, int channels, float *sums) {
    int pairs = taps->pair_count;
    bool overshoots = taps->overshoots;
    if (channels == 1)
        filter_near(per_window, 1, pairs, overshoots, *taps, planes, pitch, sums);
    else if (pairs == 1)
        filter_near(per_window, 3, 1, overshoots, *taps, planes, pitch, sums);
    else if (pairs == 2 && !overshoots)
        filter_near(per_window, 3, 2, false, *taps, planes, pitch, sums);
    else if (pairs == 2)
        filter_near(per_window, 3, 2, true, *taps, planes, pitch, sums);
    else if (pairs == 3)
        filter_near(per_window, 3, 3, overshoots, *taps, planes, pitch, sums);
    else if (pairs == 4)
        filter_near(per_window, 3, 4, overshoots, *taps, planes, pitch, sums);
    else
        filter_near(per_window, 3, pairs, overshoots, *taps, planes, pitch, sums);
}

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

void filter_far_columns_avx2(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                             int channels, float *sums) {
    for (int c = 0; c < channels; c++)
        filter_far(*taps, planes + c * pitch, sums + (size_t)c * taps->count);
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, float *sums) {
    if (taps->pixels_per_window == 8)
        filter_by_shape(8, taps, planes, pitch, channels, sums);
    else if (taps->pixels_per_window == 4)
        filter_by_shape(4, taps, planes, pitch, channels, sums);
    else
        filter_far_columns_avx2(taps, planes, pitch, channels, sums);
}

/* A RowSum whose first taps are held in registers. */
enum { HELD_TAPS = 4 };

typedef struct {
    const float *rows[HELD_TAPS];
    __m256 weights[HELD_TAPS];
} HeldTaps;

SPECIALISED HeldTaps hold_taps(int held, const RowSum *sum) {
    HeldTaps taps = {0};
    for (int tap = 0; tap < held; tap++) {
        taps.rows[tap] = sum->rows[tap];
        taps.weights[tap] = _mm256_set1_ps(sum->weights[tap]);
    }
    return taps;
}

static inline void add_row(const float *row, __m256 weight, __m256 totals[2]) {
    totals[0] = _mm256_fmadd_ps(_mm256_load_ps(row), weight, totals[0]);
    totals[1] = _mm256_fmadd_ps(_mm256_load_ps(row + 8), weight, totals[1]);
}

/* Bytes, or the floats that `conversion` would make of them. */
SPECIALISED void sum_rows_to(DType dtype, int held, int length, const RowSum *sum, size_t from,
                             size_t count, Conversion conversion, uint8_t *out) {
    HeldTaps taps = hold_taps(held, sum);
    size_t size = dtype == DTYPE_F32 ? 4 : 2;
    for (size_t i = 0; i < count; i += 16) {
        __m256 totals[2] = {_mm256_set1_ps(0.5F), _mm256_set1_ps(0.5F)};
        for (int tap = 0; tap < held; tap++)
            add_row(taps.rows[tap] + from + i, taps.weights[tap], totals);
        for (int tap = held; tap < length; tap++)
            add_row(sum->rows[tap] + from + i, _mm256_set1_ps(sum->weights[tap]), totals);
        if (dtype == DTYPE_U8) {
            store_16(out + i, to_bytes(totals[0], totals[1]));
            continue;
        }
        for (int k = 0; k < 2; k++) {
            __m256 values = _mm256_max_ps(_mm256_floor_ps(totals[k]), _mm256_setzero_ps());
            values = _mm256_min_ps(values, _mm256_set1_ps(255));
            values = _mm256_fmadd_ps(_mm256_mul_ps(values, _mm256_set1_ps(conversion.gain)),
                                     _mm256_set1_ps(conversion.scale[0]),
                                     _mm256_set1_ps(conversion.bias[0]));
            store_floats(dtype, true, values, out + (i + 8 * k) * size);
        }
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

void add_resize_kernels_avx2(Kernels *kernels) {
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->sum_rows = sum_rows;
    kernels->stream_rows = stream_rows;
}
