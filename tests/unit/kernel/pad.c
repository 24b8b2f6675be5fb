#include <criterion/criterion.h>

#include "kernel/pad.h"
#include "support/pictures.h"

/* "abc" with 6 more on each side, as NumPy pads it. */
static const char *const PADDED[] = {
    [PAD_CONSTANT] = "......abc......",
    [PAD_EDGE] = "aaaaaaabccccccc",
    [PAD_REFLECT] = "cbabcbabcbabcba",
    [PAD_SYMMETRIC] = "abccbaabccbaabc",
};

Test(pad, every_window_of_every_mode_is_right_along_both_axes) {
    Arena arena = {0};
    Image row = gray_image(3, 1, (const uint8_t *)"abc", &arena);
    Image column = gray_image(1, 3, (const uint8_t *)"abc", &arena);
    for (PadMode mode = 0; mode < COUNT_OF(PADDED); mode++) {
        for (int from = 0; from < 15; from++) {
            for (int size = 1; from + size <= 15; size++) {
                Image wide = guarded_image(size, 1, 1, &arena);
                pad_image(&(Padding){6 - from, 0, mode, {'.'}, 0}, &row, &wide);
                cr_assert_arr_eq(wide.pixels, PADDED[mode] + from, size);
                cr_assert(image_guards_hold(&wide));
                Image tall = image_alloc(&arena, 1, size, 1);
                pad_image(&(Padding){0, 6 - from, mode, {'.'}, 0}, &column, &tall);
                cr_assert_arr_eq(tall.pixels, PADDED[mode] + from, size);
            }
        }
    }
    arena_free(&arena);
}

Test(pad, colours_stay_together) {
    Arena arena = {0};
    Image pixel = image_alloc(&arena, 1, 1, 3), target = image_alloc(&arena, 3, 2, 3);
    memcpy(pixel.pixels, (uint8_t[]){'R', 'G', 'B'}, 3);
    pad_image(&(Padding){1, 1, PAD_CONSTANT, {'x', 'y', 'z'}, 0}, &pixel, &target);
    cr_assert_arr_eq(target.pixels, "xyzxyzxyzxyzRGBxyz", 18);
    pad_image(&(Padding){.left = 1, .top = 1, .mode = PAD_REFLECT}, &pixel, &target);
    cr_assert_arr_eq(target.pixels, "RGBRGBRGBRGBRGBRGB", 18);
    arena_free(&arena);
}
