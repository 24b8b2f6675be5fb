#include <criterion/criterion.h>

#include "support/core_jobs.h"

enum { DRAWS = 20000 };

static const ViewFinish ERASING = {
    DTYPE_F32, {1, 1, 1}, .erasing = {0.5, {0.02, 0.33}, .ratio = {0.3, 3.3}}};

typedef struct {
    CoreJob job;
    CoreRow row;
} OneRow;

static OneRow draw(const ViewFinish *finish, const Mixing *mixing, int height, int width,
                   uint64_t seed) {
    OneRow drawn;
    Random random = random_for(seed, RANDOM_SAMPLE, 0);
    core_job_draw(&drawn.job, &(CoreRequest){finish, mixing, LAYOUT_NCHW, 1, 3, height, width,
                                             random_for(seed, RANDOM_BATCH, 0), &random, NULL, 1});
    return drawn;
}

static int area_of(CoreBox box) {
    return (box.right - box.left) * (box.bottom - box.top);
}

Test(job, an_erased_box_is_inside_and_smaller_on_both_sides) {
    int erased = 0;
    for (int seed = 0; seed < DRAWS; seed++) {
        CoreBox box = draw(&ERASING, NULL, 20, 50, seed).row.erased[0];
        cr_assert(box.left >= 0 && box.top >= 0 && box.right <= 50 && box.bottom <= 20);
        cr_assert(box.right - box.left < 50 && box.bottom - box.top < 20);
        erased += area_of(box) > 0;
    }
    cr_assert_float_eq(erased, DRAWS * 0.5, DRAWS * 0.015);
}

Test(job, nothing_is_erased_when_no_box_fits) {
    ViewFinish whole = {DTYPE_F32, .erasing = {1, {1, 1}, .ratio = {1, 1}}};
    cr_assert_eq(area_of(draw(&whole, NULL, 16, 16, 0).row.erased[0]), 0);
}

Test(job, choices_are_drawn_by_their_probabilities) {
    Mixing mixing = {3, .choices = {{MIX_NONE, 0, 0.2}, {MIX_UP, 0.2, 0.5}, {MIX_CUT, 1, 0.3}}};
    int counts[3] = {0};
    for (int seed = 0; seed < DRAWS; seed++) {
        CoreJob job = draw(&ERASING, &mixing, 30, 40, seed).job;
        counts[job.mix]++;
        cr_assert_float_eq(job.own_weight + job.partner_weight, 1, 1e-6);
        if (job.mix != MIX_UP)
            cr_assert_float_eq(job.partner_weight, area_of(job.cut) / 1200.0, 1e-6);
    }
    for (int i = 0; i < 3; i++)
        cr_assert_float_eq(counts[i], DRAWS * mixing.choices[i].probability, DRAWS * 0.015);
}

Test(job, views_of_different_sizes_are_cut_alike) {
    Mixing mixing = {1, .choices = {{MIX_CUT, 1, 1}}};
    for (int seed = 0; seed < 200; seed++) {
        CoreBox small = draw(&ERASING, &mixing, 100, 100, seed).job.cut;
        CoreBox large = draw(&ERASING, &mixing, 200, 200, seed).job.cut;
        cr_assert(abs(2 * small.left - large.left) <= 2 &&
                  abs(2 * small.bottom - large.bottom) <= 2);
    }
}

Test(job, labels_mix_with_the_row_before) {
    CoreJob job = {.rows = 3, .mix = MIX_UP, .own_weight = 0.75f, .partner_weight = 0.25f};
    const int64_t classes[] = {2, 2, 0};
    const float expected[3][3] = {{0.25f, 0, 0.75f}, {0, 0, 1}, {0.75f, 0, 0.25f}};
    const float one_hot[] = {0, 0, 1, 0, 0, 1, 1, 0, 0};
    for (int row = 0; row < 3; row++) {
        float mixed[3] = {9, 9, 9};
        core_mix_label(&job, row, classes, NULL, 3, mixed);
        cr_assert_arr_eq(mixed, expected[row], sizeof mixed);
        core_mix_label(&job, row, NULL, one_hot, 3, mixed);
        cr_assert_arr_eq(mixed, expected[row], sizeof mixed);
    }
}

Test(job, noise_is_normal_and_independent) {
    enum { COUNT = 2000000 };
    static const double LIMITS[] = {-4, -3, -2, -1, -0.3, 0, 0.5, 1.5, 2.5, 3.5};
    double below[COUNT_OF(LIMITS)] = {0}, squares = 0, with_next = 0, with_other_key = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        double value = core_noise(12345, 678, i);
        for (size_t k = 0; k < COUNT_OF(LIMITS); k++)
            below[k] += value < LIMITS[k];
        squares += value * value;
        with_next += value * core_noise(12345, 678, i + 1);
        with_other_key += value * core_noise(12345, 0x5bd1e995, i);
    }
    for (size_t k = 0; k < COUNT_OF(LIMITS); k++) {
        double share = erfc(-LIMITS[k] / M_SQRT2) / 2;
        cr_assert_float_eq(below[k], COUNT * share, 4 * sqrt(COUNT * share * (1 - share)));
    }
    cr_assert_float_eq(squares / COUNT, 1, 0.004);
    cr_assert_float_eq(with_next / COUNT, 0, 0.003);
    cr_assert_float_eq(with_other_key / COUNT, 0, 0.003);
}
