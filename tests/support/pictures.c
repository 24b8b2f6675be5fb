#include "support/pictures.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { GUARD_SIZE = 64, GUARD_BYTE = 0xa5 };

int random_between(Random *random, int low, int high) {
    return low + (int)random_below(random, high - low + 1);
}

int random_size(Random *random, int most) {
    return (int)pow(most + 1, random_unit(random));
}

Image random_image(Random *random, int width, int height, int channels, Arena *arena) {
    int gap = random_below(random, 2) ? random_between(random, 1, 9) : 0;
    Image whole = image_alloc(arena, width + gap, height, channels);
    bool is_stark = random_below(random, 4) == 0;
    for (ptrdiff_t i = 0; i < whole.stride * height; i++)
        whole.pixels[i] = is_stark ? 255 * random_below(random, 2) : random_below(random, 256);
    return image_region(&whole, (Rect){gap, 0, width, height});
}

Image any_image(Random *random, int longest_side, Arena *arena) {
    int width = random_size(random, longest_side), height = random_size(random, longest_side);
    return random_image(random, width, height, random_below(random, 3) ? 3 : 1, arena);
}

Image gray_image(int width, int height, const uint8_t *values, Arena *arena) {
    Image image = image_alloc(arena, width, height, 1);
    memcpy(image.pixels, values, (size_t)width * height);
    return image;
}

Image copy_of(const Image *image, Arena *arena) {
    Image copy = image_alloc(arena, image->width, image->height, image->channels);
    for (int y = 0; y < image->height; y++)
        memcpy(image_row(&copy, y), image_row(image, y), copy.stride);
    return copy;
}

uint8_t *guarded_bytes(size_t size, size_t offset, Arena *arena) {
    size_t whole = offset + GUARD_SIZE + size + GUARD_SIZE;
    return (uint8_t *)memset(arena_alloc(arena, whole), GUARD_BYTE, whole) + offset + GUARD_SIZE;
}

bool guards_hold(const uint8_t *bytes, size_t size) {
    for (int i = 0; i < GUARD_SIZE; i++) {
        if (bytes[-1 - i] != GUARD_BYTE || bytes[size + i] != GUARD_BYTE)
            return false;
    }
    return true;
}

Image guarded_image(int width, int height, int channels, Arena *arena) {
    ptrdiff_t stride = width * channels + GUARD_SIZE;
    return (Image){
        guarded_bytes(stride * height, 0, arena), width, height, channels, stride, DTYPE_U8};
}

bool image_guards_hold(const Image *image) {
    for (int y = 0; y < image->height; y++) {
        if (!guards_hold(image_row(image, y), (size_t)image->width * image->channels))
            return false;
    }
    return true;
}

int image_distance(const Image *a, const Image *b) {
    if (a->width != b->width || a->height != b->height || a->channels != b->channels)
        return INT_MAX;
    int distance = 0;
    for (int y = 0; y < a->height; y++) {
        for (int i = 0; i < a->width * a->channels; i++)
            distance = MAX(distance, abs(image_row(a, y)[i] - image_row(b, y)[i]));
    }
    return distance;
}
