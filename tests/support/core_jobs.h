/* Random work for the compute core, and its result computed element by element. Header only, and
 * free of Criterion, so that the GPU checks can use it on a bare machine. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"
#include "core/core.h"
#include "core/element.h"

enum { RECIPE_MAX_ROWS = 256 };

typedef struct {
    int rows, channels, height, width;
    DType dtype;
    Layout layout;
    MixKind mix;
    bool erases, noisy, padded;
    DType pixel_type;
} Recipe;

/* Over the seeds, every combination of what the core can do. */
static inline Recipe recipe_from_seed(uint64_t seed) {
    static const int SIDES[] = {1, 2, 3, 7, 8, 16, 31, 64, 75, 130};
    Random random = {random_mix(seed), 0};
    Recipe recipe = {0};
    recipe.rows = (int)random_below(&random, 6);
    recipe.channels = random_below(&random, 4) ? 3 : 1;
    recipe.height = SIDES[random_below(&random, COUNT_OF(SIDES))];
    recipe.width = SIDES[random_below(&random, COUNT_OF(SIDES))];
    recipe.dtype = (DType)random_below(&random, DTYPE_BF16 + 1);
    recipe.layout = (Layout)random_below(&random, 2);
    recipe.mix = (MixKind)random_below(&random, 3);
    recipe.erases = random_below(&random, 3);
    recipe.noisy = random_below(&random, 2);
    recipe.padded = !random_below(&random, 3);
    return recipe;
}

/* The same for what --color raw gives, in small images. */
static inline Recipe raw_recipe_from_seed(uint64_t seed) {
    static const int BANDS[] = {1, 2, 3, 4, 13, 64};
    Recipe recipe = recipe_from_seed(seed);
    recipe.channels = BANDS[seed % COUNT_OF(BANDS)];
    recipe.pixel_type = (DType[]){DTYPE_U8, DTYPE_U16, DTYPE_F32}[seed / COUNT_OF(BANDS) % 3];
    recipe.height = MIN(recipe.height, 9);
    recipe.width = MIN(recipe.width, 35);
    if (recipe.dtype == DTYPE_U8) {
        recipe.dtype = recipe.pixel_type;
        recipe.noisy = false;
        recipe.mix = MIX_CUT;
    }
    return recipe;
}

/* Fills core_job_size(recipe.rows) bytes. */
static inline void recipe_draw(Recipe recipe, uint64_t seed, CoreJob *job) {
    ViewFinish finish = {recipe.dtype,
                         .erasing = {recipe.erases ? 0.7 : 0,
                                     {0.02, 0.33},
                                     {0.3, 3.3},
                                     .is_flat = seed % 5 == 1,
                                     .min_count = 1,
                                     .max_count = seed % 3 == 1 ? 3 : 1},
                         .pixel_type = recipe.pixel_type};
    bool is_whole = dtype_largest_pixel(recipe.dtype) > 0;
    for (int i = 0; i < recipe.channels; i++) {
        finish.scale[i] = is_whole ? 1 : 0.0171f + 0.0002f * (float)i;
        finish.bias[i] = is_whole ? 0 : -2.118f + 0.15f * (float)i;
        finish.erasing.value[i] = is_whole ? (float)(9 + i) : 1.5f - (float)i;
        finish.erasing.noise[i] = recipe.noisy ? 1.0f + (float)i : 0;
    }
    Mixing mixing = {.choice_count = 1, .choices = {{recipe.mix, 1, 1}}, .is_timms = seed % 4 == 1};
    Random random = {random_mix(seed), 0};
    Random randoms[RECIPE_MAX_ROWS];
    int32_t sizes[RECIPE_MAX_ROWS][2];
    for (int row = 0; row < recipe.rows; row++) {
        randoms[row] = random_branch(random, row);
        sizes[row][0] = 1 + (int32_t)random_below(&random, recipe.height);
        sizes[row][1] = 1 + (int32_t)random_below(&random, recipe.width);
    }
    core_job_draw(job, &(CoreRequest){&finish, &mixing, recipe.layout, recipe.rows, recipe.channels,
                                      recipe.height, recipe.width, random, randoms,
                                      recipe.padded ? sizes : NULL, 1});
}

static inline void fill_randomly(uint8_t *bytes, size_t size, uint64_t seed) {
    Random random = {random_mix(~seed), 0};
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_bits(&random);
}

static inline size_t job_input_size(const CoreJob *job) {
    return core_row_elements(job) * job->rows * dtype_size(job->pixel_type);
}

static inline size_t job_output_size(const CoreJob *job) {
    return core_row_elements(job) * job->rows * dtype_size(job->dtype);
}

/* The caller frees it. */
static inline uint8_t *job_expected_output(const CoreJob *job, const uint8_t *input) {
    uint8_t *output = must_calloc(job_output_size(job), 1);
    size_t elements = core_row_elements(job);
    for (size_t i = 0; i < elements * job->rows; i++) {
        int row = (int)(i / elements);
        int partner = core_partner(job, row);
        float value = core_element(job, core_row(job, row), core_row(job, partner),
                                   core_place(job, i % elements), core_pixel(job, input, i),
                                   core_pixel(job, input, elements * partner + i % elements));
        uint32_t bits = core_cast(job->dtype, value);
        memcpy(output + i * dtype_size(job->dtype), &bits, dtype_size(job->dtype));
    }
    return output;
}
