#include <criterion/criterion.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>

#include "core/onednn.h"
#include "core/tile.h"
#include "support/core_jobs.h"
#include "support/threads.h"

static void need_avx2(void) {
    if (machine_simd_level() < SIMD_AVX2)
        cr_skip_test("oneDNN is used only with AVX2");
}

TestSuite(onednn, .init = need_avx2);

static void expect_vector_code(Onednn *onednn, OnednnStep step) {
    Error error;
    const char *name = onednn_implementation(onednn, step, &error);
    cr_assert(name, "%s", error.message);
    cr_expect(strncmp(name, "jit", 3) == 0, "operation %d on %d x %d gets %s", step.operation,
              (int)step.rows, (int)step.columns, name);
}

static void expect_no_reference_code(void) {
    Onednn *onednn = onednn_create();
    for (int64_t count = 1; count <= TILE_ELEMENTS; count = 3 * count + 1)
        expect_vector_code(onednn, (OnednnStep){ONEDNN_ADD, 1, count});
    for (int channels = 1; channels <= 3; channels += 2)
        for (int64_t pixels = 256; pixels <= TILE_ELEMENTS / 3; pixels *= 2) {
            expect_vector_code(onednn, (OnednnStep){ONEDNN_TO_PLANES, channels, pixels});
            expect_vector_code(onednn, (OnednnStep){ONEDNN_MULTIPLY, 1, channels * pixels});
            expect_vector_code(onednn, (OnednnStep){ONEDNN_SUM_ROWS, channels * pixels / 256, 256});
        }
    onednn_destroy(onednn);
}

Test(onednn, no_step_gets_reference_code) {
    expect_no_reference_code();
}

Test(onednn, no_step_gets_reference_code_without_avx512) {
    setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
    expect_no_reference_code();
}

static void add_counts(Onednn *onednn, int64_t from, int64_t to) {
    static float ones[1 << 20], sums[1 << 20];
    Error error;
    for (int64_t count = from; count < to; count++) {
        ones[count - 1] = 1;
        cr_assert(onednn_run(onednn, (OnednnStep){ONEDNN_ADD, 1, count}, ones, ones, sums, &error));
        cr_assert_eq(sums[count - 1], 2);
    }
}

Test(onednn, changing_shapes_do_not_grow_memory) {
    Onednn *onednn = onednn_create();
    add_counts(onednn, 1, 100);
    size_t warm = mallinfo2().uordblks;
    add_counts(onednn, 100, 700);
    cr_assert_lt(mallinfo2().uordblks, warm + (1 << 19));
    onednn_destroy(onednn);
}

Test(onednn, openmp_settings_neither_start_threads_nor_bind_the_worker) {
    setenv("OMP_NUM_THREADS", "4", 1);
    setenv("OMP_PROC_BIND", "true", 1);
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    int threads = count_threads();
    cr_assert_gt(threads, 0);
    Onednn *onednn = onednn_create();
    add_counts(onednn, 1 << 19, (1 << 19) + 1);
    sched_getaffinity(0, sizeof after, &after);
    cr_assert_leq(count_threads(), threads);
    cr_assert(CPU_EQUAL(&before, &after));
    onednn_destroy(onednn);
}

Test(onednn, a_loaded_openmp_can_be_held) {
    setenv("OMP_NUM_THREADS", "4", 1);
    void *openmp = dlopen("libgomp.so.1", RTLD_NOW);
    if (!openmp)
        cr_skip_test("libgomp is absent");
    int (*threads)(void) = (int (*)(void))dlsym(openmp, "omp_get_max_threads");
    cr_assert_eq(threads(), 4);
    core_hold_openmp();
    cr_assert_eq(threads(), 1);
}

static bool onednn_is_mapped(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    bool found = false;
    for (char line[4096]; fgets(line, sizeof line, maps);)
        found |= strstr(line, "libdnnl") != NULL;
    fclose(maps);
    return found;
}

Test(onednn, it_is_loaded_only_by_work_that_needs_it) {
    CpuCore *core = cpu_core_create(SIMD_AVX2);
    CoreJob *job = must_calloc(core_job_size(1), 1);
    static const MixKind MIXES[] = {MIX_NONE, MIX_CUT, MIX_UP};
    for (size_t i = 0; i < COUNT_OF(MIXES); i++) {
        recipe_draw((Recipe){1, 1, 4, 4, DTYPE_F32, .mix = MIXES[i], .erases = true}, 0, job);
        Error error;
        cr_assert(cpu_core_run(core, job, (uint8_t[16]){0}, (float[16]){0}, 0, 1, &error));
        cr_assert_eq(onednn_is_mapped(), MIXES[i] == MIX_UP);
    }
    free(job);
    cpu_core_destroy(core);
}
