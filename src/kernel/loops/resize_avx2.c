#include "kernel/loops/avx2.h"

/* Neighbouring pixels take their taps from one window of 16 bytes: eight pixels, or four if the
 * image shrinks more than 1.7 times, or none beyond 4 times. */
static void plan_columns(ColumnTaps *taps, Arena *arena) {
    if (!share_windows(taps, 8, 16, arena))
        share_windows(taps, 4, 16, arena);
}

/* The products with the high and the low parts of the weights. */
typedef struct {
    __m256i high, low;
} Sums;

static inline Sums sums_start(void) {
    return (Sums){_mm256_set1_epi32(SUM_START >> LOW_BITS), _mm256_setzero_si256()};
}

/* Adds the taps of `pair`, and of the next if there is one, for the pixels from `i` on. */
SPECIALISED void add_pairs(Sums *sums, __m256i bytes, __m256i picks, const ColumnTaps *taps,
                           int pair, int pair_count, size_t i) {
    size_t count = taps->count, at = 2 * (pair * count + i);
    bool has_four = pair + 1 < pair_count;
    sums->high = add_taps(sums->high, bytes, picks, taps->high + at, count, has_four);
    sums->low = add_taps(sums->low, bytes, picks, taps->low + at, count, has_four);
}

static inline void store_spread(__m256i bytes, __m256i picks, Spread *out) {
    store_32(out,
             _mm256_xor_si256(_mm256_shuffle_epi8(bytes, picks), _mm256_set1_epi32(SPREAD_SIGN)));
}

SPECIALISED void store_sums(bool clamps, Sums sums, Spread *out) {
    __m256i sum = _mm256_slli_epi32(sums.high, clamps ? LOW_BITS : LOW_BITS + SPARE_BITS);
    sum = _mm256_add_epi32(sum, sums.low);
    if (clamps) {
        sum = _mm256_max_epi32(sum, _mm256_setzero_si256());
        sum = _mm256_min_epi32(sum, _mm256_set1_epi32(255 << WEIGHT_SHIFT));
        sum = _mm256_slli_epi32(sum, SPARE_BITS);
    }
    store_spread(sum, _mm256_broadcastsi128_si256(top_byte_picks()), out);
}

static void spread(const uint8_t *bytes, size_t count, Spread *values) {
    __m256i picks = _mm256_setr_epi32(0x00808000, 0x01808001, 0x02808002, 0x03808003, 0x04808004,
                                      0x05808005, 0x06808006, 0x07808007);
    __m256i later_picks = _mm256_add_epi32(picks, _mm256_set1_epi32(0x08000008));
    for (size_t i = 0; i < count; i += 16) {
        store_spread(both_lanes(bytes + i), picks, values + i);
        store_spread(both_lanes(bytes + i), later_picks, values + i + 8);
    }
}

SPECIALISED void filter_near(int per_window, int channels, int pair_count, bool clamps,
                             ColumnTaps taps, const uint8_t *planes, size_t pitch, Spread *out) {
    size_t count = taps.count;
    const int32_t *windows = taps.windows;
    for (size_t i = 0; i < count; i += 8, windows += 8 / per_window) {
        __m256i picks = load_32(taps.picks + i);
        Sums totals[3] = {sums_start(), sums_start(), sums_start()};
        for (int pair = 0; pair < pair_count; pair += 2) {
#pragma GCC unroll 3
            for (int c = 0; c < channels; c++) {
                const uint8_t *values = planes + c * pitch + 2 * pair;
                __m256i bytes = per_window == 8
                                    ? both_lanes(values + windows[0])
                                    : load_lanes(values + windows[0], values + windows[1]);
                add_pairs(&totals[c], bytes, picks, &taps, pair, pair_count, i);
            }
        }
#pragma GCC unroll 3
        for (int c = 0; c < channels; c++)
            store_sums(clamps, totals[c], out + c * count + i);
    }
}

/* The usual shapes get loops of their own. */
SPECIALISED void filter_by_shape(int per_window, const ColumnTaps *taps, const uint8_t *planes,
                                 size_t pitch, int channels, Spread *out) {
    int pairs = taps->pair_count;
    bool clamps = taps->clamps;
    if (channels == 1)
        filter_near(per_window, 1, pairs, clamps, *taps, planes, pitch, out);
    else if (pairs == 1 && !clamps)
        filter_near(per_window, 3, 1, false, *taps, planes, pitch, out);
    else if (pairs == 2 && !clamps)
        filter_near(per_window, 3, 2, false, *taps, planes, pitch, out);
    else if (pairs == 2)
        filter_near(per_window, 3, 2, true, *taps, planes, pitch, out);
    else if (pairs == 3)
        filter_near(per_window, 3, 3, clamps, *taps, planes, pitch, out);
    else if (pairs == 4)
        filter_near(per_window, 3, 4, clamps, *taps, planes, pitch, out);
    else
        filter_near(per_window, 3, pairs, clamps, *taps, planes, pitch, out);
}

static void filter_far(ColumnTaps taps, const uint8_t *plane, Spread *out) {
    size_t count = taps.count;
    for (size_t i = 0; i < count; i += 8) {
        Sums total = sums_start();
        __m256i quads[4];
        for (int pair = 0; pair < taps.pair_count;) {
            const uint8_t *values = plane + 2 * pair;
            for (int k = 0; k < 4; k++)
                quads[k] = load_lanes(values + taps.first[i + k], values + taps.first[i + k + 4]);
            transpose_lanes(quads);
#pragma GCC unroll 4
            for (int q = 0; q < 4; q++, pair += 2) {
                if (pair < taps.pair_count)
                    add_pairs(&total, quads[q], quad_picks(), &taps, pair, taps.pair_count, i);
            }
        }
        store_sums(taps.clamps, total, out + i);
    }
}

void filter_far_columns_avx2(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                             int channels, Spread *out) {
    for (int c = 0; c < channels; c++)
        filter_far(*taps, planes + c * pitch, out + (size_t)c * taps->count);
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, Spread *out) {
    if (taps->pixels_per_window == 8)
        filter_by_shape(8, taps, planes, pitch, channels, out);
    else if (taps->pixels_per_window == 4)
        filter_by_shape(4, taps, planes, pitch, channels, out);
    else
        filter_far_columns_avx2(taps, planes, pitch, channels, out);
}

typedef struct {
    __m256i halves[2];
} Sixteen;

static inline Sixteen sixteen_of(uint32_t value) {
    return (Sixteen){{_mm256_set1_epi32((int)value), _mm256_set1_epi32((int)value)}};
}

static inline void add_row(Sixteen *totals, const Spread *row, Sixteen weight) {
    for (int k = 0; k < 2; k++)
        totals->halves[k] = _mm256_add_epi32(
            totals->halves[k], _mm256_madd_epi16(load_32(row + 8 * k), weight.halves[0]));
}

SPECIALISED void store_totals(DType dtype, bool clamps, Sixteen totals,
                              const Conversion *conversion, uint8_t *out) {
    __m256i values[2] = {_mm256_srai_epi32(totals.halves[0], WEIGHT_SHIFT),
                         _mm256_srai_epi32(totals.halves[1], WEIGHT_SHIFT)};
    if (dtype == DTYPE_U8) {
        store_16(out, pack_bytes(values[0], values[1]));
        return;
    }
    for (int k = 0; k < 2; k++) {
        if (clamps)
            values[k] = _mm256_min_epi32(_mm256_max_epi32(values[k], _mm256_setzero_si256()),
                                         _mm256_set1_epi32(255));
        __m256 floats =
            _mm256_mul_ps(_mm256_cvtepi32_ps(values[k]), _mm256_set1_ps(conversion->gain));
        floats = _mm256_fmadd_ps(floats, _mm256_set1_ps(conversion->scale[0]),
                                 _mm256_set1_ps(conversion->bias[0]));
        store_floats(dtype, true, floats, out + k * (dtype == DTYPE_F32 ? 32 : 16));
    }
}

#include "kernel/loops/row_sums.h"

void add_resize_kernels_avx2(Kernels *kernels) {
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->spread = spread;
    kernels->sum_rows = sum_rows;
    kernels->stream_rows = stream_rows;
}
