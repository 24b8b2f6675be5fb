/* Random images for the C tests, and checks that catch stray reads and writes. */
#pragma once

#include "base/image.h"
#include "base/machine.h"
#include "base/random.h"

/* From `low` to `high`, both included. */
int random_between(Random *random, int low, int high);
/* From 1 to `most`, small sizes being as common as large ones. */
int random_size(Random *random, int most);

/* Noise, sometimes of black and white alone, and sometimes with gaps between the rows. */
Image random_image(Random *random, int width, int height, int channels, Arena *arena);
/* The same with a random size, and 1 or 3 channels. */
Image any_image(Random *random, int longest_side, Arena *arena);
Image gray_image(int width, int height, const uint8_t *values, Arena *arena);
/* A copy without gaps, in an allocation of its own. */
Image copy_of(const Image *image, Arena *arena);

/* `size` bytes between two runs of guard bytes, at `offset` from a cache line's start. */
uint8_t *guarded_bytes(size_t size, size_t offset, Arena *arena);
bool guards_hold(const uint8_t *bytes, size_t size);
/* The same for an image, with guard bytes around every row. */
Image guarded_image(int width, int height, int channels, Arena *arena);
bool image_guards_hold(const Image *image);

/* The largest difference between two images; INT_MAX if their sizes or channels differ. */
int image_distance(const Image *a, const Image *b);
