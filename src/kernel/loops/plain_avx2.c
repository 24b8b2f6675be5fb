/* A vector holds eight bands of one pixel, so one loop serves any number of them. The lanes past a
 * pixel's last band hold its neighbour's, and what they store is overwritten next. */
#include "kernel/half.h"
#include "kernel/loops/avx2.h"

SPECIALISED __m256 load_samples(DType dtype, const uint8_t *row, size_t i) {
    if (dtype == DTYPE_F32)
        return _mm256_loadu_ps((const float *)row + i);
    return _mm256_cvtepi32_ps(dtype == DTYPE_U16 ? _mm256_cvtepu16_epi32(load_16(row + 2 * i))
                                                 : _mm256_cvtepu8_epi32(_mm_loadu_si64(row + i)));
}

SPECIALISED void weigh_rows_of(DType dtype, PlainSum sum, size_t count, float *out) {
    for (size_t i = 0; i < count; i += PLAIN_RUN) {
        const uint8_t *row = sum.first;
        __m256 weight = _mm256_broadcast_ss(sum.weights);
        __m256 low = load_samples(dtype, row, i) * weight;
        __m256 high = load_samples(dtype, row, i + 8) * weight;
        for (int tap = 1; tap < sum.length; tap++) {
            row += sum.stride;
            weight = _mm256_broadcast_ss(sum.weights + tap);
            low = _mm256_fmadd_ps(load_samples(dtype, row, i), weight, low);
            high = _mm256_fmadd_ps(load_samples(dtype, row, i + 8), weight, high);
        }
        _mm256_storeu_ps(out + i, low);
        _mm256_storeu_ps(out + i + 8, high);
    }
}

static void weigh_rows(const PlainSum *sum, size_t count, float *out) {
    if (sum->dtype == DTYPE_U8)
        weigh_rows_of(DTYPE_U8, *sum, count, out);
    else if (sum->dtype == DTYPE_U16)
        weigh_rows_of(DTYPE_U16, *sum, count, out);
    else
        weigh_rows_of(DTYPE_F32, *sum, count, out);
}

/* Takes the bands 8 at a time, or 16. */
SPECIALISED void weigh_pixels_by(bool takes_two, FloatTaps taps, const float *pixels, size_t bands,
                                 float *out) {
    for (size_t x = 0; x < (size_t)taps.count; x++, out += bands) {
        const float *weights = taps.weights + x * taps.longest;
        int length = taps.length[x];
        for (size_t band = 0; band < bands; band += 16) {
            const float *in = pixels + taps.first[x] * bands + band;
            __m256 weight = _mm256_broadcast_ss(weights);
            __m256 low = _mm256_loadu_ps(in) * weight;
            __m256 high = _mm256_loadu_ps(in + 8 * takes_two) * weight;
            for (int tap = 1; tap < length; tap++) {
                in += bands;
                weight = _mm256_broadcast_ss(weights + tap);
                low = _mm256_fmadd_ps(_mm256_loadu_ps(in), weight, low);
                if (takes_two)
                    high = _mm256_fmadd_ps(_mm256_loadu_ps(in + 8), weight, high);
            }
            _mm256_storeu_ps(out + band, low);
            if (!takes_two)
                break;
            _mm256_storeu_ps(out + band + 8, high);
        }
    }
}

static void weigh_pixels(const FloatTaps *taps, const float *pixels, size_t bands, float *out) {
    if (bands > 8)
        weigh_pixels_by(true, *taps, pixels, bands, out);
    else
        weigh_pixels_by(false, *taps, pixels, bands, out);
}

/* Four bands of eight pixels at a time. The last eight overlap those before. */
static void split_bands(const float *pixels, size_t count, size_t bands, float *planes,
                        size_t pitch) {
    for (size_t band = 0; count < 8 && band < bands; band++)
        for (size_t x = 0; x < count; x++)
            planes[band * pitch + x] = pixels[x * bands + band];
    for (size_t next = 0; count >= 8 && next < count; next += 8) {
        size_t x = MIN(next, count - 8);
        for (size_t band = 0; band < bands; band += 4) {
            const float *in = pixels + x * bands + band;
            __m256i rows[4];
            for (size_t i = 0; i < 4; i++)
                rows[i] = load_lanes(in + i * bands, in + (i + 4) * bands);
            transpose_lanes(rows);
            for (size_t i = 0; i < 4; i++)
                store_32(planes + (band + i) * pitch + x, rows[i]);
        }
    }
}

SPECIALISED __m256 scaled_values(const PlainCast *cast, const float *values, size_t i) {
    __m256 eight = _mm256_loadu_ps(values + i);
    if (cast->largest > 0) {
        eight =
            _mm256_min_ps(_mm256_max_ps(eight, _mm256_setzero_ps()), _mm256_set1_ps(cast->largest));
        eight = _mm256_round_ps(eight, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    }
    if (!cast->scales)
        return eight;
    __m256 rest = _mm256_loadu_ps(cast->biases + i * cast->step);
    if (cast->remainder != 0)
        rest = _mm256_fmadd_ps(eight, _mm256_set1_ps(cast->remainder), rest);
    return _mm256_fmadd_ps(eight, _mm256_loadu_ps(cast->scales + i * cast->step), rest);
}

SPECIALISED void store_values(DType dtype, bool streams, __m256 values, uint8_t *out) {
    __m256i whole = _mm256_cvttps_epi32(values);
    if (dtype == DTYPE_I64) {
        store_32(out, _mm256_cvtepi32_epi64(_mm256_castsi256_si128(whole)));
        store_32(out + 32, _mm256_cvtepi32_epi64(_mm256_extracti128_si256(whole, 1)));
    } else if (dtype == DTYPE_U16) {
        store_16(out, pack_words(whole));
    } else if (dtype == DTYPE_U8) {
        _mm_storeu_si64(out, _mm_packus_epi16(pack_words(whole), pack_words(whole)));
    } else {
        if (dtype != DTYPE_F32)
            values = _mm256_blendv_ps(values, _mm256_set1_ps(NAN),
                                      _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
        store_floats(dtype, streams, values, out);
    }
}

SPECIALISED void cast_to(DType dtype, size_t size, PlainCast cast, const float *values,
                         size_t count, uint8_t *out) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        store_values(dtype, cast.streams, scaled_values(&cast, values, i), out + i * size);
    if (i < count) {
        uint8_t whole[8 * sizeof(int64_t)];
        store_values(dtype, false, scaled_values(&cast, values, i), whole);
        memcpy(out + i * size, whole, (count - i) * size);
    }
}

static void cast_values(const PlainCast *cast, const float *values, size_t count, void *out) {
    if (cast->dtype == DTYPE_F32)
        cast_to(DTYPE_F32, 4, *cast, values, count, out);
    else if (cast->dtype == DTYPE_F16)
        cast_to(DTYPE_F16, 2, *cast, values, count, out);
    else if (cast->dtype == DTYPE_BF16)
        cast_to(DTYPE_BF16, 2, *cast, values, count, out);
    else if (cast->dtype == DTYPE_U16)
        cast_to(DTYPE_U16, 2, *cast, values, count, out);
    else if (cast->dtype == DTYPE_U8)
        cast_to(DTYPE_U8, 1, *cast, values, count, out);
    else
        cast_to(DTYPE_I64, 8, *cast, values, count, out);
}

void add_plain_kernels_avx2(Kernels *kernels) {
    kernels->weigh_rows = weigh_rows;
    kernels->weigh_pixels = weigh_pixels;
    kernels->split_bands = split_bands;
    kernels->cast_values = cast_values;
}
