#include "codec/fastjpeg/color.h"

INLINE void store_halves(uint8_t *out, Vector low, Vector high) {
    store(out, _mm256_permute2x128_si256(low, high, 0x20));
    store(out + SAMPLES, _mm256_permute2x128_si256(low, high, 0x31));
}

/* In each 16 bytes of RGB, byte i belongs to a different channel. So each channel is shuffled once,
 * to where its bytes go in any of three such stores, and each store picks from all three. */
INLINE void store_pixels(uint8_t *out, Colors colors) {
#define TWICE(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)
    Vector red = _mm256_shuffle_epi8(colors.red,
                                     TWICE(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5));
    Vector green = _mm256_shuffle_epi8(colors.green,
                                       TWICE(5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10));
    Vector blue = _mm256_shuffle_epi8(colors.blue,
                                      TWICE(10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15));
    const Vector second = TWICE(0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0);
    const Vector third = TWICE(0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0);
#undef TWICE
    Vector a = _mm256_blendv_epi8(_mm256_blendv_epi8(red, green, second), blue, third);
    Vector b = _mm256_blendv_epi8(_mm256_blendv_epi8(green, blue, second), red, third);
    Vector c = _mm256_blendv_epi8(_mm256_blendv_epi8(blue, red, second), green, third);
    store(out, _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1));
    store(out + SAMPLES, _mm256_blend_epi32(c, a, 0xf0));
    store(out + 2 * SAMPLES, _mm256_permute2x128_si256(b, c, 0x31));
}

void planes_to_rgb_avx2(const Plane *planes, const JpegFrame *frame, Rect region, const Image *out,
                        uint8_t *scratch) {
    planes_to_rgb(planes, frame, region, out, scratch);
}
