#include <criterion/criterion.h>

#include "kernel/color.h"
#include "support/pictures.h"

/* `amount` is from 0 to 2. */
typedef void Change(SimdLevel simd, const Image *source, double amount, const Image *target);

static void turn_hue(SimdLevel simd, const Image *source, double amount, const Image *target) {
    color_hue(simd, source, (amount - 1) / 2, target);
}

static void change_hsv(SimdLevel simd, const Image *source, double amount, const Image *target) {
    color_hsv(simd, source, amount - 1, 2 - amount, amount, target);
}

static void sharpen(SimdLevel simd, const Image *source, double amount, const Image *target) {
    Arena scratch = {0};
    color_sharpness(simd, source, amount, target, &scratch);
    arena_free(&scratch);
}

static void make_gray(SimdLevel simd, const Image *source, double amount, const Image *target) {
    (void)amount;
    color_gray(simd, source, target);
}

static void equalize(SimdLevel simd, const Image *source, double amount, const Image *target) {
    (void)amount;
    ColorTable table = color_table_equalize(source);
    color_look_up(simd, source, &table, target);
}

Test(color, changes_are_the_same_at_every_level_and_in_place) {
    static Change *const CHANGES[] = {color_brightness, color_contrast, color_saturation,
                                      turn_hue,         sharpen,        make_gray,
                                      equalize,         change_hsv};
    Random random = {4, 0};
    Arena arena = {0};
    for (size_t i = 0; i < 700; i++, arena_reset(&arena)) {
        Change *change = CHANGES[i % COUNT_OF(CHANGES)];
        Image source =
            i % 20 ? any_image(&random, 120, &arena) : random_image(&random, 2500, 3, 3, &arena);
        double amount = random_uniform(&random, 0, 2);
        Image expected = image_alloc(&arena, source.width, source.height, source.channels);
        change(SIMD_NONE, &source, amount, &expected);
        for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
            Image target = guarded_image(source.width, source.height, source.channels, &arena);
            change(simd, &source, amount, &target);
            cr_assert_eq(image_distance(&target, &expected), 0, "level %d, case %zu", simd, i);
            cr_assert(image_guards_hold(&target), "level %d, case %zu", simd, i);
            Image copy = copy_of(&source, &arena);
            change(simd, &copy, amount, &copy);
            cr_assert_eq(image_distance(&copy, &expected), 0, "level %d, case %zu", simd, i);
        }
    }
    arena_free(&arena);
}

Test(color, gray_changes_the_number_of_channels_either_way) {
    Arena arena = {0};
    Image colors = image_alloc(&arena, 3, 1, 3);
    memcpy(colors.pixels, (uint8_t[]){255, 0, 0, 0, 255, 0, 0, 0, 255}, 9);
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        Image one = guarded_image(3, 1, 1, &arena), three = guarded_image(3, 1, 3, &arena);
        color_gray(simd, &colors, &one);
        color_gray(simd, &one, &three);
        cr_assert_arr_eq(three.pixels, ((uint8_t[]){76, 76, 76, 150, 150, 150, 29, 29, 29}), 9);
        cr_assert(image_guards_hold(&one) && image_guards_hold(&three));
    }
    arena_free(&arena);
}

Test(color, channels_are_permuted_in_place) {
    Arena arena = {0};
    Image image = image_alloc(&arena, 2, 1, 3);
    memcpy(image.pixels, (uint8_t[]){1, 2, 3, 4, 5, 6}, 6);
    color_permute(&image, (int[]){2, 0, 1}, &image);
    cr_assert_arr_eq(image.pixels, ((uint8_t[]){3, 1, 2, 6, 4, 5}), 6);
    arena_free(&arena);
}

Test(color, a_huge_factor_saturates) {
    Arena arena = {0};
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        Image image = gray_image(4, 1, (uint8_t[]){0, 99, 100, 201}, &arena);
        color_contrast(simd, &image, 1e300, &image);
        cr_assert_arr_eq(image.pixels, ((uint8_t[]){0, 0, 100, 255}), 4);
    }
    arena_free(&arena);
}

Test(color, posterizing_to_no_bits_gives_black) {
    ColorTable table = color_table_posterize(0), black = {0};
    cr_assert_arr_eq(&table, &black, sizeof table);
}
