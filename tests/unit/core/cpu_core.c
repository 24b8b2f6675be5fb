#include <criterion/criterion.h>

#include "support/core_jobs.h"

/* Buffers are exact, so that the sanitizers see any access beyond them. */
static void expect_element_bytes(CpuCore *core, Recipe recipe, uint64_t seed) {
    CoreJob *job = must_calloc(core_job_size(recipe.rows), 1);
    recipe_draw(recipe, seed, job);
    size_t input_size = core_row_elements(job) * job->rows;
    uint8_t *input = must_calloc(input_size, 1);
    fill_randomly(input, input_size, seed);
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
        cpu_core_destroy(core);
    }
}

Test(cpu_core, takes_lines_longer_than_a_tile) {
    CpuCore *core = cpu_core_create(machine_simd_level());
    for (uint64_t seed = 0; seed < 24; seed++) {
        Recipe recipe = recipe_from_seed(seed);
        recipe.height = 5;
        recipe.width = 13001;
        expect_element_bytes(core, recipe, seed);
    }
    cpu_core_destroy(core);
}
