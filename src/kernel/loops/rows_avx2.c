#include "kernel/loops/avx2.h"

/* Sixteen RGB pixels fill three lanes, and at each byte position those hold three different
 * channels. So blends gather a channel into one lane, and one shuffle puts it in order. */
static const int8_t EVERY_THIRD[18] = {0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1};
static const uint8_t PLACE_OF_PIXEL[3][16] = {
    {0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14, 1, 4, 7, 10, 13},
    {1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14},
    {2, 5, 8, 11, 14, 1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15},
};
static const uint8_t PIXEL_AT_PLACE[3][16] = {
    {0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
    {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
    {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15},
};

/* Byte i comes from the argument numbered i % 3. */
static inline __m256i weave(__m256i first, __m256i second, __m256i third) {
    __m256i woven = _mm256_blendv_epi8(first, second, both_lanes(EVERY_THIRD + 1));
    return _mm256_blendv_epi8(woven, third, both_lanes(EVERY_THIRD));
}

static inline __m256i shuffle(__m256i bytes, const uint8_t order[16]) {
    return _mm256_shuffle_epi8(bytes, both_lanes(order));
}

static void split(const uint8_t *pixels, size_t count, uint8_t *planes, size_t pitch) {
    for (size_t i = 0; i < count; i += 32) {
        const uint8_t *low = pixels + 3 * i, *high = i + 16 < count ? low + 48 : low;
        __m256i a = load_lanes(low, high), b = load_lanes(low + 16, high + 16);
        __m256i c = load_lanes(low + 32, high + 32);
        store_32(planes + i, shuffle(weave(a, c, b), PLACE_OF_PIXEL[0]));
        store_32(planes + pitch + i, shuffle(weave(b, a, c), PLACE_OF_PIXEL[1]));
        store_32(planes + 2 * pitch + i, shuffle(weave(c, b, a), PLACE_OF_PIXEL[2]));
    }
}

static inline void join_32(const uint8_t *planes, size_t pitch, uint8_t *pixels) {
    __m256i red = shuffle(load_32(planes), PIXEL_AT_PLACE[0]);
    __m256i green = shuffle(load_32(planes + pitch), PIXEL_AT_PLACE[1]);
    __m256i blue = shuffle(load_32(planes + 2 * pitch), PIXEL_AT_PLACE[2]);
    __m256i a = weave(red, green, blue), b = weave(green, blue, red), c = weave(blue, red, green);
    store_32(pixels, _mm256_permute2x128_si256(a, b, 0x20));
    store_32(pixels + 32, _mm256_permute2x128_si256(c, a, 0x30));
    store_32(pixels + 64, _mm256_permute2x128_si256(b, c, 0x31));
}

static void join(const uint8_t *planes, size_t pitch, size_t count, uint8_t *pixels) {
    if (count < 32) {
        uint8_t whole[3 * 32];
        join_32(planes, pitch, whole);
        memcpy(pixels, whole, 3 * count);
        return;
    }
    for (size_t next = 0; next < count; next += 32) {
        size_t i = MIN(next, count - 32);
        join_32(planes + i, pitch, pixels + 3 * i);
    }
}

static void mirror(const uint8_t *pixels, size_t count, int channels, uint8_t *mirrored) {
    static const uint8_t GRAY_ORDER[16] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
    static const uint8_t RGB_ORDER[16] = {12, 13, 14, 9, 10, 11, 6, 7, 8, 3, 4, 5, 0, 1, 2, 0};
    __m128i order = load_16(channels == 1 ? GRAY_ORDER : RGB_ORDER);
    size_t step = channels == 1 ? 16 : 15, left = count * channels;
    for (; left >= step; left -= step, mirrored += step)
        store_16(mirrored, _mm_shuffle_epi8(load_16(pixels + left - step), order));
    order = _mm_sub_epi8(order, _mm_set1_epi8((char)(step - left)));
    store_16(mirrored, _mm_shuffle_epi8(load_16(pixels), order));
}

/* The three numbers over and over, starting from the one numbered `phase`. */
static inline __m256 repeated(const float numbers[3], int phase) {
    static const int32_t ORDER[10] = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0};
    __m128 three = _mm_setr_ps(numbers[0], numbers[1], numbers[2], 0);
    return _mm256_permutevar8x32_ps(_mm256_castps128_ps256(three), load_32(ORDER + phase));
}

SPECIALISED void convert_to(DType dtype, bool streams, const Conversion *conversion,
                            const uint8_t *values, size_t count, uint8_t *out) {
    size_t size = dtype == DTYPE_F32 ? 4 : 2;
    __m256 gain = _mm256_set1_ps(conversion->gain), scales[3], biases[3];
    for (int k = 0; k < 3; k++) {
        scales[k] = repeated(conversion->scale, 8 * k % 3);
        biases[k] = repeated(conversion->bias, 8 * k % 3);
    }
    for (size_t i = 0; i < count;) {
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++, i += 8) {
            __m256 floats = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(load_16(values + i)));
            floats = _mm256_fmadd_ps(_mm256_mul_ps(floats, gain), scales[k], biases[k]);
            if (i + 8 > count) {
                uint8_t whole[32];
                store_floats(dtype, false, floats, whole);
                if (i < count)
                    memcpy(out + i * size, whole, (count - i) * size);
                return;
            }
            store_floats(dtype, streams, floats, out + i * size);
        }
    }
}

SPECIALISED void convert_by_type(bool streams, const Conversion *conversion, const uint8_t *values,
                                 size_t count, void *out) {
    if (conversion->dtype == DTYPE_F32)
        convert_to(DTYPE_F32, streams, conversion, values, count, out);
    else if (conversion->dtype == DTYPE_F16)
        convert_to(DTYPE_F16, streams, conversion, values, count, out);
    else
        convert_to(DTYPE_BF16, streams, conversion, values, count, out);
}

static void convert(const Conversion *conversion, const uint8_t *values, size_t count, void *out) {
    if (conversion->streams)
        convert_by_type(true, conversion, values, count, out);
    else
        convert_by_type(false, conversion, values, count, out);
}

static void fence(void) {
    _mm_sfence();
}

void add_row_kernels_avx2(Kernels *kernels) {
    kernels->split = split;
    kernels->join = join;
    kernels->mirror = mirror;
    kernels->convert = convert;
    kernels->fence = fence;
}
