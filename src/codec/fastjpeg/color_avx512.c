#include "codec/fastjpeg/color.h"

INLINE void store_halves(uint8_t *out, Vector low, Vector high) {
    store(out, _mm512_permutex2var_epi64(low, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), high));
    store(out + SAMPLES,
          _mm512_permutex2var_epi64(low, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), high));
}

/* For each byte of RGB: its pixel, plus 64 where it is green. */
#define PIXEL(n) n, (n) + 64, n
#define FOUR_PIXELS(n) PIXEL(n), PIXEL((n) + 1), PIXEL((n) + 2), PIXEL((n) + 3)
#define SIXTEEN_PIXELS(n)                                                                          \
    FOUR_PIXELS(n), FOUR_PIXELS((n) + 4), FOUR_PIXELS((n) + 8), FOUR_PIXELS((n) + 12)
static const uint8_t SOURCES[3 * SAMPLES] = {SIXTEEN_PIXELS(0), SIXTEEN_PIXELS(16),
                                             SIXTEEN_PIXELS(32), SIXTEEN_PIXELS(48)};
static const __mmask64 BLUE_BYTES[3] = {0x4924924924924924, 0x2492492492492492, 0x9249249249249249};

INLINE void store_pixels(uint8_t *out, Colors colors) {
    UNROLLED
    for (int i = 0; i < 3; i++) {
        Vector sources = load(SOURCES + i * SAMPLES);
        Vector red_green = _mm512_permutex2var_epi8(colors.red, sources, colors.green);
        store(out + i * SAMPLES,
              _mm512_mask_permutexvar_epi8(red_green, BLUE_BYTES[i], sources, colors.blue));
    }
}

void planes_to_rgb_avx512(const Plane *planes, const JpegFrame *frame, Rect region,
                          const Image *out, uint8_t *scratch) {
    planes_to_rgb(planes, frame, region, out, scratch);
}
