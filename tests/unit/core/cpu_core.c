#include <criterion/criterion.h>

#include "kernel/image_store.h"
#include "kernel/store.h"
#include "support/core_jobs.h"

/* Buffers are exact, so that the sanitizers see any access beyond them. */
static void expect_element_bytes(CpuCore *core, Recipe recipe, uint64_t seed) {
    CoreJob *job = must_calloc(core_job_size(recipe.rows), 1);
    recipe_draw(recipe, seed, job);
    size_t input_size = job_input_size(job);
    uint8_t *input = must_calloc(input_size + (job->is_photo ? 0 : ARENA_SLACK), 1);
    fill_randomly(input, input_size, seed);
    /* Which of two NaNs a sum keeps is the compiler's choice, so there is only one. */
    for (size_t i = 0; job->pixel_type == DTYPE_F32 && i < input_size / sizeof(float); i++)
        if (isnan(((float *)input)[i]))
            ((float *)input)[i] = NAN;
    uint8_t *expected = job_expected_output(job, input);
    uint8_t *output = must_calloc(job_output_size(job), 1);
    memset(output, 0xee, job_output_size(job));
    Error error;
    int split = (int)(seed % (job->rows + 1));
    cr_assert(cpu_core_run(core, job, input, output, split, job->rows - split, &error) &&
                  cpu_core_run(core, job, input, output, 0, split, &error),
              "%s", error.message);
    cr_assert(memcmp(output, expected, job_output_size(job)) == 0, "seed %d", (int)seed);
    free(job);
    free(input);
    free(expected);
    free(output);
}

Test(cpu_core, gives_the_bytes_of_the_element_code_at_every_level_and_split) {
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        CpuCore *core = cpu_core_create(simd);
        for (uint64_t seed = 0; seed < 1500; seed++)
            expect_element_bytes(core, recipe_from_seed(seed), seed);
        for (uint64_t seed = 0; seed < 200; seed++)
            expect_element_bytes(core, raw_recipe_from_seed(seed), seed);
        cpu_core_destroy(core);
    }
}

Test(cpu_core, takes_lines_longer_than_a_tile) {
    CpuCore *core = cpu_core_create(machine_simd_level());
    for (uint64_t seed = 0; seed < 24; seed++) {
        Recipe recipe = recipe_from_seed(seed);
        recipe.height = 5;
        recipe.width = 13001;
        recipe.channels = seed % 8 ? recipe.channels : 2;
        expect_element_bytes(core, recipe, seed);
    }
    cpu_core_destroy(core);
}

static void expect_bytes_of_image_store(const ViewFinish *finish) {
    enum { WIDTH = 32, HEIGHT = 8, SIZE = 3 * WIDTH * HEIGHT };
    Arena arena = {0};
    Image image = image_alloc(&arena, WIDTH, HEIGHT, 3);
    for (int i = 0; i < SIZE; i++)
        image.pixels[i] = (uint8_t)(i / 3);
    float stored[SIZE] = {0}, finished[SIZE] = {0};
    Store store = {stored, finish->dtype, LAYOUT_NHWC, .is_final = false};
    memcpy(store.scale, finish->scale, sizeof store.scale);
    memcpy(store.bias, finish->bias, sizeof store.bias);
    image_store(machine_simd_level(), &image, &store, &arena);

    CoreJob *job = arena_alloc(&arena, core_job_size(1));
    core_job_draw(job, &(CoreRequest){finish, NULL, LAYOUT_NHWC, 1, 3, HEIGHT, WIDTH,
                                      .row_randoms = &(Random){0}});
    CpuCore *core = cpu_core_create(machine_simd_level());
    Error error;
    cr_assert(cpu_core_run(core, job, image.pixels, finished, 0, 1, &error));
    cr_assert_arr_eq(finished, stored, sizeof stored, "%s", dtype_name(finish->dtype));
    cpu_core_destroy(core);
    arena_free(&arena);
}

Test(cpu_core, untouched_rows_equal_the_fused_store) {
    for (DType dtype = DTYPE_F32; dtype <= DTYPE_BF16; dtype++) {
        float unit = 1.0f / 255;
        expect_bytes_of_image_store(&(ViewFinish){dtype, .scale = {unit, unit, unit},
                                                  .remainder = (float)(1.0 / 255 - unit)});
        expect_bytes_of_image_store(&(ViewFinish){dtype, {unit, unit, unit}, .bias = {0, 0, 1}});
        expect_bytes_of_image_store(&(ViewFinish){dtype, {0.0171f, 1e-7f, 300}, .bias = {-2.118f}});
    }
}

Test(cpu_core, totals_are_exact) {
    static const int WIDTHS[] = {1, 255, 256, 784, 8191, 50001};
    Arena arena = {0};
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        CpuCore *core = cpu_core_create(simd);
        for (size_t i = 0; i < 4 * COUNT_OF(WIDTHS); i++) {
            Image image = image_alloc(&arena, WIDTHS[i / 4], 1, i % 2 ? 3 : 1);
            fill_randomly(image.pixels, image.stride, i);
            if (i & 2)
                memset(image.pixels, 255, image.stride);
            ChannelTotals totals = {0}, expected = {.pixels = image.width};
            for (int k = 0; k < image.stride; k++) {
                expected.sums[k % image.channels] += image.pixels[k];
                expected.squares[k % image.channels] += image.pixels[k] * image.pixels[k];
            }
            Error error;
            cr_assert(cpu_core_total(core, &image, &totals, &error), "%s", error.message);
            cr_assert_arr_eq(&totals, &expected, sizeof totals, "case %zu", i);
        }
        cpu_core_destroy(core);
    }
    arena_free(&arena);
}
