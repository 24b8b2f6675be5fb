/* Chroma upsampling and conversion to RGB, for any vector width. The file that includes this
 * defines store_halves and store_pixels. */
#pragma once

#include "codec/fastjpeg/planes.h"
#include "codec/fastjpeg/vector.h"

enum { SAMPLES = sizeof(Vector) };

typedef struct {
    Vector red, green, blue;
} Colors;

/* Takes 16 bytes from each in turn. */
INLINE void store_halves(uint8_t *out, Vector low, Vector high);
INLINE void store_pixels(uint8_t *out, Colors colors);

/* A pair of neighbours in each of two rows, weighed 9:3:3:1. */
static inline Vector blend(const uint8_t *near, const uint8_t *far, int weights, int rounding) {
    Vector sum = V(add_epi16)(V(maddubs_epi16)(load(near), V(set1_epi16)(3 * weights)),
                              V(maddubs_epi16)(load(far), V(set1_epi16)(weights)));
    return V(srli_epi16)(V(add_epi16)(sum, V(set1_epi16)(rounding)), 4);
}

/* Doubles `count` samples. libjpeg rounds left and right halves differently, and differently again
 * where there is one row, which comes here as both `near` and `far`. */
static inline void upsample_row(const uint8_t *near, const uint8_t *far, int count, bool two_rows,
                                uint8_t *out) {
    enum { MOSTLY_SECOND = 0x0301, MOSTLY_FIRST = 0x0103 };
    int left = two_rows ? 8 : 4, right = two_rows ? 7 : 8;
    for (int i = 0; i < count; i += SAMPLES, near += SAMPLES, far += SAMPLES, out += 2 * SAMPLES) {
        Vector even = blend(near - 1, far - 1, MOSTLY_SECOND, left) |
                      V(slli_epi16)(blend(near, far, MOSTLY_FIRST, right), 8);
        Vector odd = blend(near, far, MOSTLY_SECOND, left) |
                     V(slli_epi16)(blend(near + 1, far + 1, MOSTLY_FIRST, right), 8);
        store_halves(out, pair_up(even, odd, false), pair_up(even, odd, true));
    }
}

/* The chroma for row `y`. At the image's edges the last sample stands for the next. */
static inline const uint8_t *chroma_row(const Plane *plane, const JpegFrame *frame, Rect region,
                                        int y, uint8_t *scratch) {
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

static inline void repeat_edges(const Plane *plane, const JpegFrame *frame) {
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

/* libjpeg's 16-bit fractions, halved; for all 8-bit inputs they round to the same. */
static inline Colors convert(Vector luma, Vector blue, Vector red) {
    Vector green[2];
    UNROLLED
    for (int high = 0; high < 2; high++)
        green[high] = V(srai_epi32)(
            V(add_epi32)(weigh(pair_up(blue, red, high), -11277, -23401), V(set1_epi32)(1 << 14)),
            15);
    red = V(add_epi16)(red, V(mulhrs_epi16)(red, V(set1_epi16)(13173)));
    blue = V(mulhrs_epi16)(V(add_epi16)(blue, blue), V(set1_epi16)(29033));
    return (Colors){V(add_epi16)(luma, red), V(add_epi16)(luma, V(packs_epi32)(green[0], green[1])),
                    V(add_epi16)(luma, blue)};
}

/* `ahead` leads from `out` to a later row, whose samples lie there. */
static inline void convert_row(const uint8_t *luma, const uint8_t *blue, const uint8_t *red,
                               int width, ptrdiff_t ahead, uint8_t *out) {
    const Vector zero = {0}, centre = V(set1_epi16)(128);
    for (int x = 0; x < width; x += SAMPLES, out += 3 * SAMPLES) {
        __builtin_prefetch(out + ahead);
        __builtin_prefetch(out + ahead + 64);
        Vector y = load(luma + x), cb = load(blue + x), cr = load(red + x);
        Colors low =
            convert(V(unpacklo_epi8)(y, zero), V(sub_epi16)(V(unpacklo_epi8)(cb, zero), centre),
                    V(sub_epi16)(V(unpacklo_epi8)(cr, zero), centre));
        Colors high =
            convert(V(unpackhi_epi8)(y, zero), V(sub_epi16)(V(unpackhi_epi8)(cb, zero), centre),
                    V(sub_epi16)(V(unpackhi_epi8)(cr, zero), centre));
        store_pixels(out, (Colors){V(packus_epi16)(low.red, high.red),
                                   V(packus_epi16)(low.green, high.green),
                                   V(packus_epi16)(low.blue, high.blue)});
    }
}

INLINE void planes_to_rgb(const Plane *planes, const JpegFrame *frame, Rect region,
                          const Image *out, uint8_t *scratch) {
    if (frame->components[0].across == 2) {
        repeat_edges(&planes[1], frame);
        repeat_edges(&planes[2], frame);
    }
    uint8_t *more_scratch = scratch + region.width + 2 * PLANE_MARGIN;
    for (int y = region.top; y < region.top + region.height; y++)
        convert_row(plane_at(&planes[0], region.left, y),
                    chroma_row(&planes[1], frame, region, y, scratch),
                    chroma_row(&planes[2], frame, region, y, more_scratch), region.width,
                    4 * out->stride, image_row(out, y - region.top));
}
