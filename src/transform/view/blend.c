#include "transform/view/blend.h"

static void add_share(const Image *image, float share, float *restrict sums) {
    size_t size = (size_t)image->width * image->channels;
    for (int y = 0; y < image->height; y++, sums += size) {
        const uint8_t *row = image_row(image, y);
        for (size_t x = 0; x < size; x++)
            sums[x] += share * (float)row[x];
    }
}

bool sums_add(PhotoSums *sums, View *view, double share, Error *error) {
    Arena *arena = view->image.arena;
    PhotoSums all = *sums = *sums ?: arena_calloc(arena, view->layer_count + 1, sizeof **sums);
    for (int i = 0; i <= view->layer_count; i++) {
        Image pixels;
        if (!canvas_read(view_photo(view, i), &pixels, error))
            return false;
        size_t count = (size_t)pixels.width * pixels.height * pixels.channels;
        all[i] = all[i] ?: arena_calloc(arena, count, sizeof(float));
        add_share(&pixels, (float)share, all[i]);
    }
    return true;
}

static bool renew(Canvas *photo, Image *target, Error *error) {
    return canvas_renew(photo, photo->width, photo->height, photo->channels, target, error);
}

bool sums_show(PhotoSums sums, View *view, Error *error) {
    for (int i = 0; i <= view->layer_count; i++) {
        Image target;
        if (!renew(view_photo(view, i), &target, error))
            return false;
        const float *values = sums[i];
        uint8_t *restrict out = target.pixels;
        for (ptrdiff_t at = 0, count = target.stride * target.height; at < count; at++)
            out[at] = (uint8_t)values[at];
    }
    return true;
}

static void blend_row(const uint8_t *own, const uint8_t *other, float share, size_t size,
                      uint8_t *restrict out) {
    for (size_t x = 0; x < size; x++)
        out[x] = (uint8_t)((float)own[x] + share * (float)(other[x] - own[x]));
}

bool view_blend(View *view, View *other, double share, Error *error) {
    for (int i = 0; i <= view->layer_count; i++) {
        Image from, to, target;
        if (!canvas_read(view_photo(view, i), &from, error) ||
            !canvas_read(view_photo(other, i), &to, error) ||
            !renew(view_photo(view, i), &target, error))
            return false;
        for (int y = 0; y < from.height; y++)
            blend_row(image_row(&from, y), image_row(&to, y), (float)share,
                      (size_t)from.width * from.channels, image_row(&target, y));
    }
    return true;
}
