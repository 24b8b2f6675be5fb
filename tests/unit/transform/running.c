#include <criterion/criterion.h>

#include "fixture.h"
#include "support/pictures.h"

static Arena arena;
static Result first, second;

static void free_results(void) {
    arena_free(&first.arena);
    arena_free(&second.arena);
}

static void free_all(void) {
    free_results();
    arena_free(&arena);
}

TestSuite(running, .fini = free_all);

/* Keeping all 8 bits changes nothing, but needs the pixels, so no geometry can wait past it. */
Test(running, waiting_geometry_gives_the_pixels_of_doing_each_step_at_once) {
    static const char *const STEPS[] = {
        "RandomHorizontalFlip(1)",    "RandomVerticalFlip(1)",
        "Resize((31, 17))",           "Resize(40, 'bicubic')",
        "Resize((14, 22), 0)",        "CenterCrop((12, 45))",
        "Pad((3, 0, -2, 5), 99)",     "Pad((1, 7, 0, -1), padding_mode='reflect')",
        "CropResize(1, 2, 7, 5, 20)", "Pad((-1, 4), padding_mode='edge')",
    };
    Image image = noise_image(&arena, 44, 28, 3);
    Random random = {0};
    for (int trial = 0; trial < 400; trial++) {
        const char *lazy = "", *eager = "";
        for (int i = 0; i < 4; i++) {
            const char *step = STEPS[random_below(&random, COUNT_OF(STEPS))];
            lazy = arena_format(&arena, "%s%s, ", lazy, step);
            eager = arena_format(&arena, "%s%s, RandomPosterize(8, 1), ", eager, step);
        }
        run_transform(lazy, &image, 0, &first);
        run_transform(eager, &image, 0, &second);
        cr_assert_eq(image_distance(&first.views[0], &second.views[0]), 0, "%s", lazy);
        free_results();
    }
}

Test(running, crop_says_where_the_first_crop_lies_in_the_decoded_image) {
    static const struct {
        const char *transform;
        int32_t crop[5];
    } CASES[] = {
        {"Resize(10), RandomVerticalFlip(1)", {0, 0, 40, 60, 0}},
        {"CropResize(5, 7, 20, 10), CenterCrop(2), RandomHorizontalFlip(1)", {7, 5, 10, 20, 1}},
        {"RandomHorizontalFlip(1), CropResize(5, 7, 20, 10)", {7, 35, 10, 20, 1}},
        {"[RandomHorizontalFlip(1)] * 2, Resize(20), CenterCrop(10)", {10, 20, 20, 20, 0}},
        {"Pad(4), CropResize(1, 2, 60, 40)", {-2, -3, 40, 60, 0}},
        {"CenterCrop((45, 57))", {-2, 2, 45, 57, 0}},
    };
    Image image = noise_image(&arena, 60, 40, 3);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        run_transform(CASES[i].transform, &image, 0, &first);
        cr_expect_arr_eq(first.output.crops[0], CASES[i].crop, sizeof CASES[i].crop, "%s",
                         CASES[i].transform);
        free_results();
    }
}

Test(running, casts_and_wrappers_leave_the_draws_alone) {
    Image image = noise_image(&arena, 60, 40, 3);
    for (int seed = 0; seed < 8; seed++) {
        run_transform("RandomResizedCrop(16), RandomHorizontalFlip()", &image, seed, &first);
        run_transform("v2.Compose([v2.ToImage(), [v2.RandomResizedCrop(size=(16, 16))], "
                      "Identity(), v2.RandomHorizontalFlip(p=.5)])",
                      &image, seed, &second);
        cr_expect_eq(image_distance(&first.views[0], &second.views[0]), 0);
        free_results();
    }
}

Test(running, no_view_changes_the_source_or_another_view) {
    Image image = noise_image(&arena, 30, 20, 3), untouched = noise_image(&arena, 30, 20, 3);
    run_transform("Views([RandomInvert(1), Identity(), RandomCrop(9), RandomCrop(9)])", &image, 0,
                  &first);
    cr_expect_eq(image_distance(&image, &untouched), 0);
    cr_expect_eq(image_distance(&first.views[1], &image), 0);
    cr_expect_arr_neq(first.output.crops[2], first.output.crops[3], sizeof first.output.crops[2]);

    run_transform("RandomInvert(1), Views([RandomInvert(1), Identity()])", &image, 0, &second);
    cr_expect_eq(image_distance(&second.views[0], &image), 0);
    cr_expect_eq(image_distance(&second.views[1], &first.views[0]), 0);
}

Test(running, boxes_and_masks_move_with_the_image) {
    Image image = noise_image(&arena, 40, 20, 3), mask = noise_image(&arena, 40, 20, 1);
    enum { MASK = 1, BOXES, LABELS, COUNT };
    const float boxes[] = {0, 0, 5, 5, 30, 2, 38, 10};
    const int64_t labels[] = {8, 7};
    PlanRequest request =
        request_for("RandomHorizontalFlip(1), Resize(40), CropResize(0, 0, 30, 30),"
                    "Pad(1, {Mask: 255}), SanitizeBoundingBoxes()");
    SampleSpec spec = test_spec(3, true, true);
    request.sample = &spec;
    Plan *plan = try_plan(&request, &first.error);
    Datum data[COUNT] = {{.pixels = image},
                         {.pixels = mask},
                         {.bytes = {(const uint8_t *)boxes, sizeof boxes}},
                         {.bytes = {(const uint8_t *)labels, sizeof labels}}};
    cr_assert(run_plan(plan, data, COUNT, (Random){0}, &first));
    cr_assert(first.fields[BOXES].width == 1 && first.fields[LABELS].width == 1);
    cr_expect_arr_eq(first.fields[BOXES].pixels, ((float[]){5, 5, 21, 21}), 4 * sizeof(float));
    cr_expect_eq(*(int64_t *)first.fields[LABELS].pixels, 7);
    const int64_t *moved = (const int64_t *)first.fields[MASK].pixels;
    cr_assert(first.fields[MASK].width == 32 && first.fields[MASK].height == 32);
    cr_expect_eq(moved[0], 255);
    cr_expect_eq(moved[3 * 32 + 1], image_row(&mask, 1)[39]);

    data[BOXES].bytes.size = data[LABELS].bytes.size = 0;
    cr_assert(run_plan(plan, data, COUNT, (Random){0}, &second));
    cr_expect_eq(second.fields[BOXES].width, 0);
    plan_destroy(plan);
}

Test(running, a_sample_that_does_not_fit_is_a_data_error) {
    static const char *const CASES[][2] = {
        {"RandomCrop(9)", "9x9 pixels don't fit in an image of 5000x1"},
        {"CropResize(0, 1, 1, 1)", "CropResize reaches past"},
        {"TenCrop(2)", "TenCrop: 2x2 pixels don't fit in an image of 5000x1"},
        {"Resize((1, 65501)), JPEG(50)", "65500"},
        {"Pad(-1)", "leaves nothing"},
        {"Resize(256)", "1280000x256 pixels, which is too many"},
        {"Resize(60000)", "too many"},
    };
    Image image = noise_image(&arena, 5000, 1, 3);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        PlanRequest request = request_for(CASES[i][0]);
        Plan *plan = try_plan(&request, &first.error);
        cr_expect_not(try_run(plan, &image, (Random){0}, &first));
        cr_expect_eq(first.error.kind, ERROR_DATA);
        cr_expect_not_null(strstr(first.error.message, CASES[i][1]), "%s", first.error.message);
        plan_destroy(plan);
        free_results();
    }
    run_transform("Resize(256), CenterCrop(224)", &image, 0, &first); /* only the crop is made */
}

Test(running, every_kind_of_step_takes_the_smallest_images) {
    PlanRequest request = request_for(
        "RandomOrder([RandomResizedCrop((2, 1)), RandomPerspective(1, 1), GaussianBlur(5),"
        "  RandomRotation(180, 'bicubic', True), RandomAffine(9, (1, 1), (.1, 9), 80, 'bilinear'),"
        "  Resize(2, max_size=3), RandomCrop(3, 9, padding_mode='reflect'), RandomZoomOut(),"
        "  ColorJitter(1, 1, 1, .5), RandomPhotometricDistort(), RandomLighting(1), RandAugment(4),"
        "  AutoAugment(), TrivialAugmentWide(), rand_augment_transform('rand-n4-mmax30-m30-inc1'),"
        "  ScaleJitter((2, 2)), RandomShortestSize(1, 1), RandomAdjustSharpness(2), AugMix(),"
        "  GaussianNoise(), JPEG((1, 100))])");
    for (int channels = 1; channels <= 3; channels += 2) {
        SampleSpec spec = test_spec(channels, false, false);
        request.sample = &spec;
        Plan *plan = try_plan(&request, &first.error);
        cr_assert_not_null(plan, "%s", first.error.message);
        for (int seed = 0; seed < 300; seed++) {
            Image image = noise_image(&arena, 1 + seed % 3, 1 + seed % 2, channels);
            bool is_done = try_run(plan, &image, (Random){.key = seed}, &first);
            cr_assert(is_done, "%s", first.error.message);
            free_results();
        }
        plan_destroy(plan);
    }
}
