#include "kernel/loops/avx2.h"

static void split(const uint8_t *pixels, size_t count, uint8_t *planes, size_t pitch) {
#define FOUR(i) 3 * (i), 3 * (i) + 3, 3 * (i) + 6, 3 * (i) + 9
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
    static const uint8_t PLACE_OF_RED[64] = {SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)};
    __m512i places[3];
    for (int c = 0; c < 3; c++)
        places[c] = _mm512_add_epi8(_mm512_loadu_si512(PLACE_OF_RED), _mm512_set1_epi8((char)c));
    for (size_t i = 0; i < count; i += 64) {
        /* No load starts past the end. */
        __m512i first = _mm512_loadu_si512(pixels + 3 * i);
        __m512i second = _mm512_loadu_si512(pixels + MIN(3 * i + 64, 3 * count));
        __m512i third = _mm512_loadu_si512(pixels + MIN(3 * i + 128, 3 * count));
        for (int c = 0; c < 3; c++) {
            __m512i plane = _mm512_permutex2var_epi8(first, places[c], second);
            plane = _mm512_mask_permutexvar_epi8(plane, _mm512_movepi8_mask(places[c]), places[c],
                                                 third);
            _mm512_storeu_si512(planes + c * pitch + i, plane);
        }
    }
}

/* Sixteen pixels take their taps from one window, unless the image shrinks more than 4 times. */
static void plan_columns(ColumnTaps *taps, Arena *arena) {
    share_windows(taps, 16, 64, arena);
}

/* The products with the high and the low parts of the weights. */
typedef struct {
    __m512i high, low;
} Sums;

static inline void add_pair(Sums *sums, __m512i bytes, __m512i picks, const ColumnTaps *taps,
                            size_t at) {
    __m512i pair = _mm512_maskz_permutexvar_epi8(0x5555555555555555, picks, bytes);
    sums->high = _mm512_dpwssd_epi32(sums->high, pair, _mm512_load_si512(taps->high + at));
    sums->low = _mm512_dpwssd_epi32(sums->low, pair, _mm512_load_si512(taps->low + at));
}

static inline void store_spread(__m512i bytes, __m512i picks, Spread *out) {
    bytes = _mm512_shuffle_epi8(bytes, picks);
    _mm512_store_si512(out, _mm512_xor_si512(bytes, _mm512_set1_epi32(SPREAD_SIGN)));
}

SPECIALISED void store_sums(bool clamps, Sums sums, Spread *out) {
    __m512i sum = _mm512_slli_epi32(sums.high, clamps ? LOW_BITS : LOW_BITS + SPARE_BITS);
    sum = _mm512_add_epi32(sum, sums.low);
    if (clamps) {
        sum = _mm512_max_epi32(sum, _mm512_setzero_si512());
        sum = _mm512_min_epi32(sum, _mm512_set1_epi32(255 << WEIGHT_SHIFT));
        sum = _mm512_slli_epi32(sum, SPARE_BITS);
    }
    store_spread(sum, _mm512_broadcast_i32x4(top_byte_picks()), out);
}

SPECIALISED void filter_near(int channels, int pair_count, bool clamps, ColumnTaps taps,
                             const uint8_t *planes, size_t pitch, Spread *out) {
    size_t count = taps.count;
    Sums start = {_mm512_set1_epi32(SUM_START >> LOW_BITS), _mm512_setzero_si512()};
    for (size_t i = 0; i < count; i += 16) {
        __m512i picks = _mm512_load_si512(taps.picks + i);
        __m512i next_picks = _mm512_add_epi16(picks, _mm512_set1_epi16(2));
        Sums totals[3] = {start, start, start};
        for (int pair = 0; pair < pair_count; pair += 2) {
            size_t at = 2 * (pair * count + i);
            for (int c = 0; c < channels; c++) {
                __m512i bytes =
                    _mm512_loadu_si512(planes + c * pitch + taps.windows[i / 16] + 2 * pair);
                add_pair(&totals[c], bytes, picks, &taps, at);
                if (pair + 1 < pair_count)
                    add_pair(&totals[c], bytes, next_picks, &taps, at + 2 * count);
            }
        }
        for (int c = 0; c < channels; c++)
            store_sums(clamps, totals[c], out + c * count + i);
    }
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, Spread *out) {
    int pairs = taps->pair_count;
    bool clamps = taps->clamps;
    if (!taps->pixels_per_window)
        filter_far_columns_avx2(taps, planes, pitch, channels, out);
    else if (channels == 1)
        filter_near(1, pairs, clamps, *taps, planes, pitch, out);
    else if (pairs == 1 && !clamps)
        filter_near(3, 1, false, *taps, planes, pitch, out);
    else if (pairs == 2 && !clamps)
        filter_near(3, 2, false, *taps, planes, pitch, out);
    else if (pairs == 2)
        filter_near(3, 2, true, *taps, planes, pitch, out);
    else if (pairs == 3)
        filter_near(3, 3, clamps, *taps, planes, pitch, out);
    else if (pairs == 4)
        filter_near(3, 4, clamps, *taps, planes, pitch, out);
    else
        filter_near(3, pairs, clamps, *taps, planes, pitch, out);
}

static void spread(const uint8_t *bytes, size_t count, Spread *values) {
    __m512i places = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i picks = _mm512_add_epi32(_mm512_mullo_epi32(places, _mm512_set1_epi32(0x01000001)),
                                     _mm512_set1_epi32(0x00808000));
    for (size_t i = 0; i < count; i += 16)
        store_spread(_mm512_broadcast_i32x4(load_16(bytes + i)), picks, values + i);
}

typedef __m512i Sixteen;

static inline Sixteen sixteen_of(uint32_t value) {
    return _mm512_set1_epi32((int)value);
}

static inline void add_row(Sixteen *totals, const Spread *row, Sixteen weight) {
    *totals = _mm512_dpwssd_epi32(*totals, weight, _mm512_load_si512(row));
}

SPECIALISED void store_totals(DType dtype, bool clamps, Sixteen totals,
                              const Conversion *conversion, uint8_t *out) {
    __m512i values = _mm512_srai_epi32(totals, WEIGHT_SHIFT);
    if (clamps)
        values = _mm512_min_epi32(_mm512_max_epi32(values, _mm512_setzero_si512()),
                                  _mm512_set1_epi32(255));
    if (dtype == DTYPE_U8) {
        __m512i first_bytes = _mm512_zextsi128_si512(
            _mm_setr_epi8(0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60));
        store_16(out, _mm512_castsi512_si128(_mm512_permutexvar_epi8(first_bytes, values)));
        return;
    }
    __m512 floats = _mm512_mul_ps(_mm512_cvtepi32_ps(values), _mm512_set1_ps(conversion->gain));
    floats = _mm512_fmadd_ps(floats, _mm512_set1_ps(conversion->scale[0]),
                             _mm512_set1_ps(conversion->bias[0]));
    if (dtype == DTYPE_F32) {
        _mm512_stream_ps((float *)out, floats);
    } else {
        store_floats(dtype, true, _mm512_castps512_ps256(floats), out);
        store_floats(dtype, true, _mm512_extractf32x8_ps(floats, 1), out + 16);
    }
}

#include "kernel/loops/row_sums.h"

void add_resize_kernels_avx512(Kernels *kernels) {
    kernels->split = split;
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
    kernels->spread = spread;
    kernels->sum_rows = sum_rows;
    kernels->stream_rows = stream_rows;
}
