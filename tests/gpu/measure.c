/* gpu_measure [ROWS [ROUNDS]]: the copy and the kernel against the GPU's plain copies, and the rate
 * of the whole leg, on batches of 3 x 224 x 224. */
#include <stdio.h>

#include "base/clock.h"
#include "gpu/drill.h"
#include "support/core_jobs.h"

enum { SLOTS = 4, SIDE = 224, JOB_ROOM = 1 << 16 };

typedef struct {
    const GpuRuntime *gpu;
    GpuStream stream;
    int rows, rounds;
    size_t size; /* of a batch's pixels */
    uint8_t *ring;
} Bench;

#define REQUIRE(bench, call) drill_require((bench)->gpu, (bench)->gpu->call)

static void require(bool ok, const Error *error) {
    if (!ok) {
        notice("%s", error->message);
        exit(EXIT_FAILURE);
    }
}

static Recipe recipe_for(const Bench *bench, DType dtype, MixKind mix) {
    return (Recipe){bench->rows, 3, SIDE, SIDE, dtype, LAYOUT_NCHW, .mix = mix};
}

/* Seconds for one copy; or with a job, for one kernel. The first round warms up. */
static double time_queued(const Bench *bench, void *to, const void *from, size_t size,
                          const CoreJob *job, const CoreJob *device_job) {
    uint64_t start = 0;
    for (int round = 0; round <= bench->rounds; round++) {
        if (job)
            REQUIRE(bench, finish(job, device_job, from, to, bench->stream));
        else
            REQUIRE(bench, copy(to, from, size, bench->stream));
        if (round == 0) {
            REQUIRE(bench, sync_stream(bench->stream));
            start = clock_now();
        }
    }
    REQUIRE(bench, sync_stream(bench->stream));
    return clock_seconds_since(start) / bench->rounds;
}

/* Seconds for one batch from the ring to the consumer's stream. */
static double time_staging(const Bench *bench, bool with_job) {
    size_t slot_size = JOB_ROOM + bench->size;
    RingShape shape = {SLOTS * slot_size, SLOTS * slot_size, SLOTS, SLOTS};
    Error error;
    Device *device = device_open((DeviceChoice){DEVICE_FINISHES, 0}, bench->ring, shape, &error);
    require(device, &error);
    for (int slot = 0; slot < SLOTS; slot++)
        recipe_draw(recipe_for(bench, DTYPE_F32, MIX_NONE), 0,
                    (CoreJob *)(bench->ring + slot * slot_size + bench->size));
    Batch *batch = NEW(Batch);
    batch->tensor_count = 1;
    DeviceStream stream = (DeviceStream)bench->stream;
    uint64_t start = 0;
    for (int round = 0; round < SLOTS + bench->rounds; round++) {
        int slot = round;
        if (round == SLOTS) {
            REQUIRE(bench, sync_stream(bench->stream));
            start = clock_now();
        }
        require(round < SLOTS || device_reclaim(device, true, &slot, &error), &error);
        size_t offset = slot * slot_size;
        batch->tensors[0] = (BatchTensor){.offset = offset,
                                          .size = bench->size,
                                          .job_offset = with_job ? offset + bench->size : 0};
        DeviceBatch *staged = device_submit(device, slot, batch, NULL, &error);
        require(staged && device_take(device, staged, stream, &error), &error);
        device_release(device, staged, &stream, 1);
    }
    REQUIRE(bench, sync_stream(bench->stream));
    double seconds = clock_seconds_since(start) / bench->rounds;
    device_close(device);
    free(batch);
    return seconds;
}

static void compare(const char *what, double rate, const char *against, double plain, int aim) {
    printf("%-22s %8.1f GB/s, %3.0f%% of %s (%.1f GB/s); the aim is %d%%\n", what, rate / 1e9,
           100 * rate / plain, against, plain / 1e9, aim);
}

/* Bandwidth counts bytes read and written. MixUp's second read may hit the cache, and doesn't. */
static void measure_kernels(const Bench *bench, uint8_t *input, uint8_t *output, CoreJob *job,
                            CoreJob *device_job) {
    static const char *const MIXES[] = {"", " MixUp", " CutMix"};
    size_t most = sizeof(float) * bench->size;
    double plain = 2.0 * most / time_queued(bench, output, input, most, NULL, NULL);
    for (DType dtype = DTYPE_F32; dtype <= DTYPE_BF16; dtype++)
        for (MixKind mix = MIX_NONE; mix <= MIX_CUT; mix++) {
            recipe_draw(recipe_for(bench, dtype, mix), 0, job);
            REQUIRE(bench, copy(device_job, job, core_job_size(job->rows), bench->stream));
            double seconds = time_queued(bench, output, input, 0, job, device_job);
            char what[32];
            snprintf(what, sizeof what, "kernel, %s%s", dtype_name(dtype), MIXES[mix]);
            compare(what, (bench->size + job_output_size(job)) / seconds, "a device copy", plain,
                    80);
        }
}

int main(int count, char **words) {
    Bench bench = {.rows = count > 1 ? (int)strtol(words[1], NULL, 10) : RECIPE_MAX_ROWS,
                   .rounds = count > 2 ? (int)strtol(words[2], NULL, 10) : 200};
    Error error = {ERROR_USAGE, .message = "usage: gpu_measure [ROWS (1 to 256) [ROUNDS]]"};
    require(bench.rows > 0 && bench.rows <= RECIPE_MAX_ROWS && bench.rounds > 0 &&
                device_count(false, &error),
            &error);
    bench.gpu = device_load_runtime(&error);
    bench.size = (size_t)bench.rows * 3 * SIDE * SIDE;
    bench.ring = drill_map_ring(SLOTS * (JOB_ROOM + bench.size));
    void *pinned, *input, *output, *device_job;
    REQUIRE(&bench, use_device(0));
    REQUIRE(&bench, create_stream(&bench.stream));
    REQUIRE(&bench, allocate_host(&pinned, bench.size));
    REQUIRE(&bench, allocate(&input, sizeof(float) * bench.size, bench.stream));
    REQUIRE(&bench, allocate(&output, sizeof(float) * bench.size, bench.stream));
    REQUIRE(&bench, allocate(&device_job, JOB_ROOM, bench.stream));
    fill_randomly(pinned, bench.size, 0);

    double plain = bench.size / time_queued(&bench, input, pinned, bench.size, NULL, NULL);
    compare("copy from the ring", bench.size / time_staging(&bench, false),
            "a pinned cudaMemcpyAsync", plain, 90);
    measure_kernels(&bench, input, output, pinned, device_job);
    printf("Stoker, U8 in the ring to normalised F32: %.1f batches of %d a second\n",
           1 / time_staging(&bench, true), bench.rows);
    return EXIT_SUCCESS;
}
