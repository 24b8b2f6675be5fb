#include "kernel/box_blur.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"

enum { PASSES = 3, BOX_SHIFT = 24 };

/* The pixels within `reach` of the middle weigh `inner` each, and the next on each side `outer`. */
typedef struct {
    int reach;
    uint32_t inner, outer;
} SoftBox;

/* The extended box of Gwosdek et al. (2011) that has this variance. Pillow computes it in floats.
 */
static SoftBox box_of_variance(float variance) {
    float length = (float)sqrt(12.0 * variance + 1);
    float reach = floorf((length - 1) / 2);
    float end = (2 * reach + 1) * (reach * (reach + 1) - 3 * variance) /
                (6 * (variance - (reach + 1) * (reach + 1)));
    float radius = reach + end;
    SoftBox box = {(int)radius, .inner = (uint32_t)((float)(1 << BOX_SHIFT) / (radius * 2 + 1))};
    box.outer = ((1U << BOX_SHIFT) - (2 * box.reach + 1) * box.inner) / 2;
    return box;
}

/* `lines` are the box's taps in order, each `size` values long. */
static void weigh_lines(SoftBox box, const uint8_t *const *lines, size_t size,
                        uint32_t *restrict sums, uint8_t *restrict out) {
    int last = 2 * box.reach + 2;
    const uint8_t *before = lines[0], *behind = lines[last];
    for (size_t i = 0; i < size; i++)
        sums[i] = (before[i] + behind[i]) * box.outer + (1U << (BOX_SHIFT - 1));
    for (int tap = 1; tap < last; tap++) {
        const uint8_t *line = lines[tap];
        for (size_t i = 0; i < size; i++)
            sums[i] += line[i] * box.inner;
    }
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(sums[i] >> BOX_SHIFT);
}

/* Beyond an edge, its pixel repeats. */
static void copy_with_margins(const uint8_t *row, size_t size, size_t channels, size_t margin,
                              uint8_t *out) {
    memcpy(out + margin, row, size);
    for (size_t i = 0; i < margin; i++) {
        out[i] = row[i % channels];
        out[margin + size + i] = row[size - channels + i % channels];
    }
}

void box_blur_image(float sigma, const Image *source, const Image *target, Arena *scratch) {
    SoftBox box = box_of_variance(sigma * sigma / PASSES);
    int taps = 2 * box.reach + 3, height = source->height;
    size_t channels = source->channels, size = source->width * channels;
    size_t margin = (box.reach + 1) * channels;
    const uint8_t **lines = arena_alloc(scratch, taps * sizeof *lines);
    uint32_t *sums = arena_alloc(scratch, size * sizeof *sums);
    uint8_t *padded = arena_alloc(scratch, size + 2 * margin);
    Image spare = image_alloc(scratch, source->width, height, source->channels);

    for (int tap = 0; tap < taps; tap++)
        lines[tap] = padded + tap * channels;
    for (int y = 0; y < height; y++) {
        for (int pass = 0; pass < PASSES; pass++) {
            copy_with_margins(image_row(pass ? &spare : source, y), size, channels, margin, padded);
            weigh_lines(box, lines, size, sums, image_row(&spare, y));
        }
    }
    /* The passes are odd in number, so the last ends in `target`. */
    for (int pass = 0; pass < PASSES; pass++) {
        const Image *from = pass % 2 ? target : &spare, *to = pass % 2 ? &spare : target;
        for (int y = 0; y < height; y++) {
            for (int tap = 0; tap < taps; tap++)
                lines[tap] = image_row(from, CLAMP(y + tap - box.reach - 1, 0, height - 1));
            weigh_lines(box, lines, size, sums, image_row(to, y));
        }
    }
}
