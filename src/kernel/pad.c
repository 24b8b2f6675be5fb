#include "kernel/pad.h"

#include "base/macros.h"

/* Which of `size` pixels shows at a position outside them. Not for PAD_CONSTANT. */
static int mirrored(PadMode mode, int position, int size) {
    if (mode == PAD_EDGE || size == 1)
        return CLAMP(position, 0, size - 1);
    int repeats_edge = mode == PAD_SYMMETRIC;
    int period = 2 * (size - 1 + repeats_edge);
    int phase = (position % period + period) % period;
    return phase < size ? phase : period - repeats_edge - phase;
}

static void fill_pixels(const Padding *padding, const Image *image, uint8_t *pixels, int count) {
    const uint8_t *color = padding->fill;
    size_t values = (size_t)count * image->channels;
    if (image->dtype == DTYPE_F32 && !padding->plain_fill) {
        memset(pixels, 0, values * sizeof(float));
    } else if (image->dtype == DTYPE_F32) {
        for (size_t i = 0; i < values; i += image->channels)
            for (int band = 0; band < image->channels; band++)
                ((float *)pixels)[i + band] = padding->plain_fill[band];
    } else if (image->channels == 1 || (color[0] == color[1] && color[1] == color[2])) {
        memset(pixels, color[0], values);
    } else {
        for (int x = 0; x < count; x++)
            memcpy(pixels + 3 * x, color, 3);
    }
}

/* Fills the target's columns from `begin` to `end`, which lie beside the source's row. */
static void pad_span(const Padding *padding, const Image *source, const uint8_t *row, int begin,
                     int end, uint8_t *out) {
    size_t size = image_pixel_size(source);
    if (padding->mode == PAD_CONSTANT) {
        fill_pixels(padding, source, out + begin * size, end - begin);
        return;
    }
    for (int x = begin; x < end; x++) {
        int shown = mirrored(padding->mode, x - padding->left, source->width);
        for (size_t i = 0; i < size; i++)
            out[x * size + i] = row[shown * size + i];
    }
}

void pad_image(const Padding *padding, const Image *source, const Image *target) {
    size_t size = image_pixel_size(source);
    int begin = CLAMP(padding->left, 0, target->width);
    int end = CLAMP(padding->left + source->width, 0, target->width);
    for (int y = 0; y < target->height; y++) {
        uint8_t *out = image_row(target, y);
        int shown = y - padding->top;
        if (shown < 0 || shown >= source->height) {
            if (padding->mode == PAD_CONSTANT) {
                fill_pixels(padding, source, out, target->width);
                continue;
            }
            shown = mirrored(padding->mode, shown, source->height);
        }
        const uint8_t *row = image_row(source, shown);
        if (begin > 0)
            pad_span(padding, source, row, 0, begin, out);
        if (begin < end)
            memcpy(out + begin * size, row + (begin - padding->left) * size, (end - begin) * size);
        if (end < target->width)
            pad_span(padding, source, row, end, target->width, out);
    }
}
