#include <immintrin.h>

#include "codec/fastjpeg/planes.h"

static __m256i load(const uint8_t *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

/* A pair of neighbours in each of two rows, weighed 9:3:3:1. */
static __m256i blend(const uint8_t *near, const uint8_t *far, int weights, int rounding) {
    __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(load(near), _mm256_set1_epi16(3 * weights)),
                                   _mm256_maddubs_epi16(load(far), _mm256_set1_epi16(weights)));
    return _mm256_srli_epi16(_mm256_add_epi16(sum, _mm256_set1_epi16(rounding)), 4);
}

/* Doubles `count` samples. libjpeg rounds left and right halves differently, and differently again
 * where there is one row, which comes here as both `near` and `far`. */
static void upsample_row(const uint8_t *near, const uint8_t *far, int count, bool two_rows,
                         uint8_t *out) {
    enum { MOSTLY_SECOND = 0x0301, MOSTLY_FIRST = 0x0103 };
    int left = two_rows ? 8 : 4, right = two_rows ? 7 : 8;
    for (int i = 0; i < count; i += 32, near += 32, far += 32, out += 64) {
        __m256i even = blend(near - 1, far - 1, MOSTLY_SECOND, left) |
                       _mm256_slli_epi16(blend(near, far, MOSTLY_FIRST, right), 8);
        __m256i odd = blend(near, far, MOSTLY_SECOND, left) |
                      _mm256_slli_epi16(blend(near + 1, far + 1, MOSTLY_FIRST, right), 8);
        __m256i low = _mm256_unpacklo_epi16(even, odd), high = _mm256_unpackhi_epi16(even, odd);
        _mm256_storeu_si256((__m256i *)out, _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((__m256i *)out + 1, _mm256_permute2x128_si256(low, high, 0x31));
    }
}

/* The chroma for row `y` of the region. At the image's edges the last sample stands for the next.
 */
static const uint8_t *chroma_row(const Plane *plane, const Frame *frame, Rect region, int y,
                                 uint8_t *scratch) {
    const Component *luma = &frame->components[0];
    if (luma->across == 1)
        return plane_at(plane, region.left, y);
    int first = region.left / 2, last = (region.left + region.width - 1) / 2;
    bool two_rows = luma->down == 2;
    int near = two_rows ? y / 2 : y;
    int far = two_rows ? CLAMP(near + y % 2 * 2 - 1, 0, (frame->height - 1) / 2) : y;
    upsample_row(plane_at(plane, first, near), plane_at(plane, first, far), last - first + 1,
                 two_rows, scratch);
    return scratch + region.left % 2;
}

static void repeat_edges(const Plane *plane, const Frame *frame) {
    int last = (frame->width - 1) / 2;
    bool has_last = last / plane->block_width < plane->blocks.left + plane->blocks.width;
    for (int y = 0; y < plane->blocks.height * plane->block_height; y++) {
        uint8_t *row = plane->samples + y * plane->stride;
        row[-1] = row[0];
        if (has_last) {
            uint8_t *edge = row + last - plane->blocks.left * plane->block_width;
            edge[1] = edge[0];
        }
    }
}

typedef struct {
    __m256i red, green, blue;
} Colors;

/* libjpeg's 16-bit fractions, halved; for all 8-bit inputs they round to the same. */
static Colors convert(__m256i luma, __m256i blue, __m256i red) {
    const __m256i green_weights = _mm256_set1_epi32(-23401 * 65536 + (-11277 & 0xffff));
    const __m256i half = _mm256_set1_epi32(1 << 14);
    __m256i low = _mm256_madd_epi16(_mm256_unpacklo_epi16(blue, red), green_weights);
    __m256i high = _mm256_madd_epi16(_mm256_unpackhi_epi16(blue, red), green_weights);
    __m256i green = _mm256_packs_epi32(_mm256_srai_epi32(_mm256_add_epi32(low, half), 15),
                                       _mm256_srai_epi32(_mm256_add_epi32(high, half), 15));
    red = _mm256_add_epi16(red, _mm256_mulhrs_epi16(red, _mm256_set1_epi16(13173)));
    blue = _mm256_mulhrs_epi16(_mm256_add_epi16(blue, blue), _mm256_set1_epi16(29033));
    return (Colors){_mm256_add_epi16(luma, red), _mm256_add_epi16(luma, green),
                    _mm256_add_epi16(luma, blue)};
}

/* In each 16 bytes of RGB, byte i belongs to a different channel. So each channel is shuffled once,
 * to where its bytes go in any of three such stores, and each store picks from all three. */
static void store_pixels(uint8_t *out, Colors colors) {
#define TWICE(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)
    __m256i red = _mm256_shuffle_epi8(colors.red,
                                      TWICE(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5));
    __m256i green = _mm256_shuffle_epi8(
        colors.green, TWICE(5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10));
    __m256i blue = _mm256_shuffle_epi8(colors.blue,
                                       TWICE(10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15));
    const __m256i second = TWICE(0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0);
    const __m256i third = TWICE(0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0);
#undef TWICE
    __m256i a = _mm256_blendv_epi8(_mm256_blendv_epi8(red, green, second), blue, third);
    __m256i b = _mm256_blendv_epi8(_mm256_blendv_epi8(green, blue, second), red, third);
    __m256i c = _mm256_blendv_epi8(_mm256_blendv_epi8(blue, red, second), green, third);
    _mm256_storeu_si256((__m256i *)out, _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_blend_epi32(c, a, 0xf0));
    _mm256_storeu_si256((__m256i *)out + 2, _mm256_permute2x128_si256(b, c, 0x31));
}

static void convert_row(const uint8_t *luma, const uint8_t *blue, const uint8_t *red, int width,
                        uint8_t *out) {
    const __m256i zero = _mm256_setzero_si256(), centre = _mm256_set1_epi16(128);
    for (int x = 0; x < width; x += 32, out += 96) {
        __m256i y = load(luma + x), cb = load(blue + x), cr = load(red + x);
        Colors low = convert(_mm256_unpacklo_epi8(y, zero),
                             _mm256_sub_epi16(_mm256_unpacklo_epi8(cb, zero), centre),
                             _mm256_sub_epi16(_mm256_unpacklo_epi8(cr, zero), centre));
        Colors high = convert(_mm256_unpackhi_epi8(y, zero),
                              _mm256_sub_epi16(_mm256_unpackhi_epi8(cb, zero), centre),
                              _mm256_sub_epi16(_mm256_unpackhi_epi8(cr, zero), centre));
        store_pixels(out, (Colors){_mm256_packus_epi16(low.red, high.red),
                                   _mm256_packus_epi16(low.green, high.green),
                                   _mm256_packus_epi16(low.blue, high.blue)});
    }
}

void planes_to_rgb(const Plane *planes, const Frame *frame, Rect region, const Image *out,
                   uint8_t *scratch) {
    if (frame->components[0].across == 2) {
        repeat_edges(&planes[1], frame);
        repeat_edges(&planes[2], frame);
    }
    uint8_t *more_scratch = scratch + region.width + 2 * PLANE_MARGIN;
    for (int y = region.top; y < region.top + region.height; y++)
        convert_row(plane_at(&planes[0], region.left, y),
                    chroma_row(&planes[1], frame, region, y, scratch),
                    chroma_row(&planes[2], frame, region, y, more_scratch), region.width,
                    image_row(out, y - region.top));
}
