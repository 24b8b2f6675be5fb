#include <criterion/criterion.h>
#include <math.h>

#include "kernel/noise.h"
#include "support/pictures.h"

Test(noise, the_table_has_the_mean_and_deviation_asked_for) {
    Arena arena = {0};
    const NoiseTable *table = noise_table_normal(-3.25, 20, NOISE_NEAREST, &arena);
    const size_t count = COUNT_OF(table->shifts);
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++) {
        mean += table->shifts[i] / (double)count;
        variance += pow(table->shifts[i] + 3.25, 2) / (double)count;
    }
    cr_expect_float_eq(mean, -3.25, 0.01);
    cr_expect_float_eq(sqrt(variance), 20, 0.02);
    arena_free(&arena);
}

Test(noise, without_deviation_it_is_one_rounded_and_clamped_shift) {
    static const struct {
        double mean;
        NoiseRounding rounding;
        uint8_t values[3];
    } CASES[] = {
        {2.7, NOISE_NEAREST, {3, 103, 255}},   {2.7, NOISE_TRUNCATED, {2, 102, 255}},
        {-2.7, NOISE_TRUNCATED, {0, 98, 252}}, {-2, NOISE_TRUNCATED, {0, 98, 252}},
        {2, NOISE_TRUNCATED, {2, 102, 255}},   {1e9, NOISE_NEAREST, {255, 255, 255}},
        {-1e9, NOISE_NEAREST, {0, 0, 0}},
    };
    Arena arena = {0};
    Image source = gray_image(3, 1, (uint8_t[]){0, 100, 254}, &arena);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Image target = guarded_image(3, 1, 1, &arena);
        noise_add(noise_table_normal(CASES[i].mean, 0, CASES[i].rounding, &arena), &(Random){0},
                  &source, &target);
        cr_expect_arr_eq(target.pixels, CASES[i].values, 3, "case %zu", i);
        cr_expect(image_guards_hold(&target));
    }
    arena_free(&arena);
}
