/* The horizontal pass, where wider vectors pay. The vertical one waits for its stores anyway. */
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

static inline __m512i add_pair(__m512i sum, __m512i bytes, __m512i picks, const int16_t *weights) {
    __m512i pair = _mm512_maskz_permutexvar_epi8(0x5555555555555555, picks, bytes);
    return _mm512_add_epi32(sum, _mm512_madd_epi16(pair, _mm512_load_si512(weights)));
}

SPECIALISED void filter_near(int channels, int pair_count, ColumnTaps taps, const uint8_t *planes,
                             size_t pitch, float *sums) {
    size_t count = taps.count;
    for (size_t i = 0; i < count; i += 16) {
        __m512i picks = _mm512_load_si512(taps.picks + i), totals[3] = {0};
        __m512i next_picks = _mm512_add_epi16(picks, _mm512_set1_epi16(2));
        for (int pair = 0; pair < pair_count; pair += 2) {
            const int16_t *weights = taps.weights + 2 * (pair * count + i);
            for (int c = 0; c < channels; c++) {
                __m512i bytes =
                    _mm512_loadu_si512(planes + c * pitch + taps.windows[i / 16] + 2 * pair);
                totals[c] = add_pair(totals[c], bytes, picks, weights);
                if (pair + 1 < pair_count)
                    totals[c] = add_pair(totals[c], bytes, next_picks, weights + 2 * count);
            }
        }
        for (int c = 0; c < channels; c++) {
            if (taps.overshoots) {
                totals[c] = _mm512_max_epi32(totals[c], _mm512_setzero_si512());
                totals[c] = _mm512_min_epi32(totals[c], _mm512_set1_epi32(255 << taps.shift));
            }
            _mm512_store_ps(sums + c * count + i, _mm512_cvtepi32_ps(totals[c]));
        }
    }
}

static void filter_columns(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, float *sums) {
    if (!taps->pixels_per_window)
        filter_far_columns_avx2(taps, planes, pitch, channels, sums);
    else if (channels == 1)
        filter_near(1, taps->pair_count, *taps, planes, pitch, sums);
    else if (taps->pair_count == 1)
        filter_near(3, 1, *taps, planes, pitch, sums);
    else if (taps->pair_count == 2)
        filter_near(3, 2, *taps, planes, pitch, sums);
    else
        filter_near(3, taps->pair_count, *taps, planes, pitch, sums);
}

void add_resize_kernels_avx512(Kernels *kernels) {
    kernels->split = split;
    kernels->plan_columns = plan_columns;
    kernels->filter_columns = filter_columns;
}
