#include "gpu/double.h"

#include <stdlib.h>

#include "base/memory.h"
#include "core/cuda/group.h"
#include "core/decode/stages.h"

enum { INJECTED_FAILURE = 719, POLLS_BEFORE_PROGRESS = 3, ALIGNMENT = 256 };
enum { MOST_POISONED = 1 << 20 }; /* of new memory: the rest may never be touched */

typedef enum { ON_DEVICE, ALLOCATED_ON_HOST, REGISTERED } RegionKind;

/* Kept after it is freed, so that a late use is seen. */
typedef struct Region {
    struct Region *next;
    RegionKind kind;
    uint8_t *start;
    size_t size;
    bool is_live;
} Region;

/* The place in a stream behind so many tasks. */
typedef struct {
    GpuStream stream;
    uint64_t tasks;
} Mark;

typedef struct Task {
    struct Task *next;
    void (*run)(const struct Task *task);
    Mark mark;
    Region *regions[3]; /* that it uses, if known */
    void *to;
    const void *from;
    const CoreJob *job;
    size_t size;
    int rows;
    DType dtype;
    uint8_t *scratch;
    uint32_t blocks[DECODE_STAGES];
} Task;

struct CUstream_st {
    GpuStream next;
    int number;
    uint64_t queued, done;
    Task *first, *last;
};

struct CUevent_st {
    Mark mark;
    int polls;
};

static struct {
    DoubleScript script;
    DoubleRecord record;
    GpuContext context;
    bool is_counting, has_failed;
    struct CUstream_st default_stream; /* heads the list */
    int stream_count;
    Region *regions;
} gpu;

static void fault(const char *what) {
    if (gpu.record.faults++ == 0)
        gpu.record.fault = what;
}

/* A call that fails does nothing, unless it only waits or frees: that is done all the same. */
static GpuStatus outcome(void) {
    if (!gpu.context && !gpu.has_failed)
        fault("a call without a context");
    if (!gpu.is_counting)
        return GPU_OK;
    bool fails = ++gpu.record.calls == gpu.script.failing_call ||
                 (gpu.has_failed && gpu.script.keeps_failing);
    gpu.has_failed |= fails;
    return fails ? INJECTED_FAILURE : GPU_OK;
}

static GpuStream resolve(GpuStream stream) {
    return (uintptr_t)stream <= 2 ? &gpu.default_stream : stream;
}

static Mark end_of(GpuStream stream) {
    return (Mark){resolve(stream), resolve(stream)->queued};
}

static bool has_passed(Mark mark) {
    return !mark.stream || mark.stream->done >= mark.tasks;
}

static void run_until(Mark mark) {
    while (!has_passed(mark)) {
        Task *task = mark.stream->first;
        bool can_run = true;
        for (size_t i = 0; i < COUNT_OF(task->regions); i++)
            can_run &= !task->regions[i] || task->regions[i]->is_live;
        if (can_run)
            task->run(task);
        else
            fault("a use of memory that is freed, unlocked or not yet allocated");
        mark.stream->first = task->next;
        mark.stream->done++;
        free(task);
    }
}

static GpuStatus queue(GpuStream handle, Task task) {
    GpuStatus status = outcome();
    if (status != GPU_OK)
        return status;
    GpuStream stream = resolve(handle);
    Task *queued = NEW(Task);
    *queued = task;
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    stream->queued++;
    return GPU_OK;
}

/* The newest that holds these bytes; NULL for pageable memory. */
static Region *find_region(const void *memory, size_t size) {
    for (Region *region = gpu.regions; region; region = region->next) {
        size_t at = (uintptr_t)memory - (uintptr_t)region->start;
        if (at >= region->size || (region->kind == REGISTERED && !region->is_live))
            continue;
        if (size > region->size - at)
            fault("a use that runs past the end of its memory");
        return region;
    }
    return NULL;
}

static Region *add_region(RegionKind kind, void *start, size_t size) {
    if (!start)
        start = memset(aligned_alloc(ALIGNMENT, ROUND_UP(size, ALIGNMENT)), 0xcd,
                       MIN(size, MOST_POISONED));
    Region *region = NEW(Region);
    *region = (Region){gpu.regions, kind, start, size, kind != ON_DEVICE};
    gpu.record.live_objects++;
    return gpu.regions = region;
}

static const char *describe(GpuStatus status) {
    return status == GPU_OUT_OF_MEMORY ? "out of memory" : "a failure of the double";
}

static GpuStatus count_devices(int *count) {
    if (gpu.script.count_status == GPU_OK)
        *count = gpu.script.device_count;
    return gpu.script.count_status;
}

static GpuStatus get_versions(int *driver, int *runtime) {
    *driver = gpu.script.driver_version;
    *runtime = 13000;
    return GPU_OK;
}

static GpuStatus check_support(int ordinal) {
    (void)ordinal;
    return gpu.script.support_status;
}

static GpuStatus outcome_in_any_context(void) {
    GpuContext context = gpu.context;
    gpu.context = (GpuContext)1;
    GpuStatus status = outcome();
    gpu.context = context;
    return status;
}

static GpuStatus get_context(GpuContext *context) {
    gpu.is_counting = true;
    GpuStatus status = outcome_in_any_context();
    gpu.is_counting = status == GPU_OK;
    if (status == GPU_OK)
        *context = gpu.context;
    return status;
}

static GpuStatus set_context(GpuContext context) {
    GpuStatus status = outcome_in_any_context();
    gpu.is_counting = false;
    gpu.context = context;
    return status;
}

static GpuStatus use_device(int ordinal) {
    GpuStatus status = outcome_in_any_context();
    if (status == GPU_OK)
        gpu.context = (GpuContext)(uintptr_t)(1 + ordinal);
    return status;
}

static GpuStatus register_host(void *memory, size_t size) {
    if (gpu.script.register_status == GPU_OK)
        add_region(REGISTERED, memory, size);
    return gpu.script.register_status;
}

static GpuStatus allocate_host(void **memory, size_t size) {
    GpuStatus status = outcome();
    gpu.record.host_allocations += gpu.is_counting;
    if (status == GPU_OK)
        *memory = add_region(ALLOCATED_ON_HOST, NULL, size)->start;
    return status;
}

static GpuStatus free_host(void *memory) {
    find_region(memory, 0)->is_live = false;
    gpu.record.live_objects--;
    return outcome();
}

static GpuStatus create_stream(GpuStream *stream) {
    GpuStatus status = outcome();
    if (status != GPU_OK)
        return status;
    *stream = NEW(struct CUstream_st);
    **stream = (struct CUstream_st){.next = gpu.default_stream.next, .number = ++gpu.stream_count};
    gpu.default_stream.next = *stream;
    gpu.record.live_objects++;
    return GPU_OK;
}

static GpuStatus wait_on_host(Mark mark) {
    gpu.record.host_waits += gpu.is_counting && !has_passed(mark);
    run_until(mark);
    return outcome();
}

static GpuStatus sync_stream(GpuStream stream) {
    return wait_on_host(end_of(stream));
}

static GpuStatus destroy_stream(GpuStream stream) {
    (void)stream;
    gpu.record.live_objects--;
    return outcome();
}

static GpuStatus create_event(GpuEvent *event) {
    GpuStatus status = outcome();
    if (status == GPU_OK) {
        *event = NEW(struct CUevent_st);
        gpu.record.live_objects++;
    }
    return status;
}

/* Work does get done in the end, for a host that only polls. */
static GpuStatus query_event(GpuEvent event) {
    if (++event->polls > POLLS_BEFORE_PROGRESS && !gpu.script.drops_host_waits)
        run_until(event->mark);
    GpuStatus status = outcome();
    return status || gpu.script.drops_host_waits || has_passed(event->mark) ? status
                                                                            : GPU_NOT_READY;
}

static GpuStatus sync_event(GpuEvent event) {
    return gpu.script.drops_host_waits ? outcome() : wait_on_host(event->mark);
}

static GpuStatus destroy_event(GpuEvent event) {
    free(event);
    gpu.record.live_objects--;
    return outcome();
}

static GpuStatus record(GpuEvent event, GpuStream stream) {
    GpuStatus status = outcome();
    if (status == GPU_OK)
        *event = (struct CUevent_st){end_of(stream), 0};
    return status;
}

static void run_wait(const Task *task) {
    run_until(task->mark);
}

static GpuStatus wait_on_stream(GpuEvent event, GpuStream stream) {
    Mark mark = event->mark;
    if (gpu.script.drops_wait && mark.stream &&
        resolve(stream)->number == gpu.script.dropped_wait.waiter &&
        mark.stream->number == gpu.script.dropped_wait.awaited)
        mark.stream = NULL;
    return queue(stream, (Task){.run = run_wait, .mark = mark});
}

static void run_toggle_region(const Task *task) {
    ((Region *)task->to)->is_live ^= true;
}

static GpuStatus allocate(void **memory, size_t size, GpuStream stream) {
    GpuStatus status = queue(stream, (Task){.run = run_toggle_region});
    if (status != GPU_OK)
        return status;
    Region *region = add_region(ON_DEVICE, NULL, size);
    resolve(stream)->last->to = region;
    gpu.record.allocations += gpu.is_counting;
    gpu.record.device_bytes += size;
    *memory = region->start;
    return GPU_OK;
}

static GpuStatus free_on_stream(void *memory, GpuStream stream) {
    Region *region = find_region(memory, 0);
    gpu.record.live_objects--;
    return queue(stream, (Task){.run = run_toggle_region, .regions = {region}, .to = region});
}

static void run_copy(const Task *task) {
    if (!gpu.script.is_idle)
        memcpy(task->to, task->from, task->size);
}

static GpuStatus copy(void *to, const void *from, size_t size, GpuStream stream) {
    Task task = {.run = run_copy,
                 .regions = {find_region(from, size), find_region(to, size)},
                 .to = to,
                 .from = from,
                 .size = size};
    if (!task.regions[0])
        fault("a copy from pageable memory");
    else if (task.regions[0]->kind != ON_DEVICE)
        gpu.record.bytes_to_device += size;
    if (!task.regions[1] && gpu.is_counting)
        fault("a copy to pageable memory");
    GpuStatus status = queue(stream, task);
    if (!task.regions[1]) /* to pageable memory, which CUDA does at once */
        run_until(end_of(stream));
    return status;
}

/* The grid is the host's idea of the job; the kernel reads the device's. */
static void run_kernel(const Task *task) {
    if (gpu.script.is_idle)
        return;
    if (task->job->rows != task->rows || task->job->dtype != task->dtype ||
        groups_in_row(task->job) != task->size) {
        fault("a kernel that met another job than it was launched for");
        return;
    }
    for (int row = 0; row < task->rows; row++)
        for (uint32_t group = 0; group < task->size + 2; group++) /* blocks overhang */
            finish_group(task->job, task->dtype, task->from, task->to, row, group);
}

static GpuStatus finish(const CoreJob *job, const CoreJob *device_job, const uint8_t *input,
                        void *output, GpuStream stream) {
    size_t elements = core_row_elements(job) * job->rows;
    if (elements == 0 || ((uintptr_t)input | (uintptr_t)output) % 16)
        fault("an empty or misaligned launch");
    gpu.record.launches++;
    return queue(stream,
                 (Task){.run = run_kernel,
                        .regions = {find_region(device_job, core_job_size(job->rows)),
                                    find_region(input, elements * dtype_size(job->pixel_type)),
                                    find_region(output, elements * dtype_size(job->dtype))},
                        .to = output,
                        .from = input,
                        .job = device_job,
                        .size = groups_in_row(job),
                        .rows = job->rows,
                        .dtype = job->dtype});
}

static void run_decoder(const Task *task) {
    const DecodeBatch *batch = task->from;
    if (gpu.script.is_idle)
        return;
    if (batch->size != task->size || memcmp(batch->blocks, task->blocks, sizeof task->blocks) != 0)
        fault("a decoder that met another batch than it was launched for");
    else
        decode_on_host(batch, task->scratch, task->to);
}

static GpuStatus decode(const DecodeBatch *batch, const DecodeBatch *device_batch, uint8_t *scratch,
                        uint8_t *memory, GpuStream stream) {
    size_t reach = 0;
    for (uint32_t i = 0; !gpu.script.is_idle && i < batch->entry_count; i++) {
        const DecodeEntry *entry = &decode_entries(batch)[i];
        const DecodeJob *job = (const DecodeJob *)((const uint8_t *)batch + entry->parcel);
        const DecodeTarget *target = &batch->targets[entry->target];
        size_t row_size = (size_t)target->width * target->height * job->channels;
        reach = MAX(reach, target->offset + (entry->row + 1) * row_size);
        if (entry->parcel + job->size > batch->size ||
            job->scratch + job->scratch_size > batch->scratch_size)
            fault("a parcel that lies outside its batch's memory");
        uintptr_t parts = ((uintptr_t)device_batch + entry->parcel) | job->codes | job->points |
                          job->bits | job->axes[0].table | job->axes[1].table |
                          ((uintptr_t)scratch + job->scratch) | job->lookups | job->coefficients |
                          job->planes[0] | job->planes[1] | job->planes[2];
        if (parts % sizeof(Vector128))
            fault("a parcel with a misaligned part");
    }
    gpu.record.decoded_rows += batch->entry_count;
    Task task = {.run = run_decoder,
                 .regions = {find_region(device_batch, batch->size),
                             find_region(scratch, batch->scratch_size), find_region(memory, reach)},
                 .to = memory,
                 .from = device_batch,
                 .size = batch->size,
                 .scratch = scratch};
    memcpy(task.blocks, batch->blocks, sizeof task.blocks);
    return queue(stream, task);
}

static const GpuRuntime RUNTIME = {
    .version = STOKER_BUILD_VERSION,
    .describe = describe,
    .count_devices = count_devices,
    .get_versions = get_versions,
    .check_support = check_support,
    .get_context = get_context,
    .set_context = set_context,
    .use_device = use_device,
    .register_host = register_host,
    .unregister_host = free_host,
    .allocate_host = allocate_host,
    .free_host = free_host,
    .create_stream = create_stream,
    .sync_stream = sync_stream,
    .destroy_stream = destroy_stream,
    .create_event = create_event,
    .query_event = query_event,
    .sync_event = sync_event,
    .destroy_event = destroy_event,
    .record = record,
    .wait = wait_on_stream,
    .allocate = allocate,
    .free = free_on_stream,
    .copy = copy,
    .finish = finish,
    .decode = decode,
};

const GpuRuntime *double_start(DoubleScript script) {
    for (GpuStream stream = &gpu.default_stream, next; stream; stream = next) {
        next = stream->next;
        for (Task *task = stream->first; task; task = stream->first) {
            stream->first = task->next;
            free(task);
        }
        if (stream != &gpu.default_stream)
            free(stream);
    }
    for (Region *region = gpu.regions; region; region = gpu.regions) {
        gpu.regions = region->next;
        if (region->kind != REGISTERED)
            free(region->start);
        free(region);
    }
    memset(&gpu, 0, sizeof gpu);
    gpu.script = script;
    return &RUNTIME;
}

const DoubleRecord *double_record(void) {
    return &gpu.record;
}
