#include "gpu/drill.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu/made_up_parcels.h"
#include "support/core_jobs.h"

/* Tensors: two views with jobs, labels, a mask, and text that stays on the host. */
enum { VIEWS = 2, MASK = 3, TEXT = 4, TENSORS = 5 };
enum { AREA = 1 << 19, JOB_AT = AREA - 4096, SLOT_SIZE = TENSORS * AREA, MAX_SLOTS = 16 };

typedef struct {
    int slot;
    DeviceBatch *staged;
    bool was_read;
    size_t sizes[TEXT];
    uint8_t *expected[TEXT], *seen[TEXT];
} Parcel;

typedef struct {
    const GpuRuntime *gpu;
    Drill drill;
    uint8_t *ring;
    Batch headers[MAX_SLOTS];
    bool is_busy[MAX_SLOTS];
    Device *device;
    GpuStream stream;
    void *ballast;
    Parcel *parcels;
    DrillResult result;
} Rig;

void drill_require(const GpuRuntime *gpu, GpuStatus status) {
    if (status != GPU_OK) {
        fprintf(stderr, "a CUDA call of the test failed: %s\n", gpu->describe(status));
        exit(1);
    }
}

uint8_t *drill_map_ring(size_t size) {
    int fd = memfd_create("drill", MFD_CLOEXEC);
    void *ring = ftruncate(fd, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    if (ring == MAP_FAILED) {
        perror("mapping a ring");
        exit(1);
    }
    close(fd);
    return ring;
}

static size_t fixed_size(const Rig *rig) {
    return (size_t)rig->drill.slots * SLOT_SIZE;
}

static void fill_tensor(Rig *rig, Parcel *parcel, int index, uint64_t seed) {
    const Drill *drill = &rig->drill;
    BatchTensor *tensor = &rig->headers[parcel->slot].tensors[index];
    bool is_fixed = index != MASK || drill->same_shapes || drill->use == DEVICE_PINS;
    *tensor = (BatchTensor){.offset = (is_fixed ? 0 : fixed_size(rig)) +
                                      (size_t)parcel->slot * SLOT_SIZE + (size_t)index * AREA,
                            .size = drill->same_shapes ? 1000 : random_mix(seed) % 8 * 1000};
    CoreJob *job = NULL;
    if (index < VIEWS && drill->use == DEVICE_FINISHES) {
        tensor->job_offset = tensor->offset + JOB_AT;
        job = (CoreJob *)(rig->ring + tensor->job_offset);
        Recipe fixed = {3, 3, 20, 24, DTYPE_F32, LAYOUT_NCHW, MIX_UP, true, true, .padded = false};
        recipe_draw(drill->same_shapes ? fixed : recipe_from_seed(seed), seed, job);
        tensor->size = core_row_elements(job) * job->rows;
        tensor->shape[0] = job->rows;
    }
    uint8_t *bytes = rig->ring + tensor->offset;
    fill_randomly(bytes, tensor->size, seed);
    if (index == TEXT)
        return;
    parcel->sizes[index] = job ? job_output_size(job) : tensor->size;
    parcel->expected[index] = job ? job_expected_output(job, bytes)
                                  : memcpy(must_calloc(tensor->size, 1), bytes, tensor->size);
}

/* They lie behind the text. The views' pixels are then what the kernels make on the host. */
static void add_parcels(Rig *rig, Parcel *parcel, uint64_t seed) {
    Batch *batch = &rig->headers[parcel->slot];
    uint64_t offset = batch->tensors[TEXT].offset + AREA / 8;
    MadeUpParcels parcels = made_up_parcels_start(rig->ring + offset, AREA / 2);
    uint8_t *pixels = must_calloc(VIEWS, AREA);
    for (size_t i = 0; i < VIEWS; i++) {
        const BatchTensor *tensor = &batch->tensors[i];
        memcpy(pixels + i * AREA, rig->ring + tensor->offset, tensor->size);
        made_up_parcels_add(&parcels, (CoreJob *)(rig->ring + tensor->job_offset), i, i * AREA,
                            seed + i);
    }
    made_up_parcels_decode(&parcels, pixels);
    for (size_t i = 0; i < VIEWS; i++) {
        free(parcel->expected[i]);
        parcel->expected[i] = job_expected_output(
            (CoreJob *)(rig->ring + batch->tensors[i].job_offset), pixels + i * AREA);
    }
    free(pixels);
    batch->parcels_offset = parcels.batch->entry_count ? offset : 0;
}

static int free_slot(const Rig *rig) {
    for (int slot = 0; slot < rig->drill.slots; slot++)
        if (!rig->is_busy[slot])
            return slot;
    return DEVICE_NO_SLOT;
}

static bool submit(Rig *rig, int number) {
    int slot;
    if (!device_reclaim(rig->device, free_slot(rig) == DEVICE_NO_SLOT, &slot, &rig->result.error))
        return false;
    if (slot != DEVICE_NO_SLOT)
        rig->is_busy[slot] = false;
    Parcel *parcel = &rig->parcels[number];
    parcel->slot = free_slot(rig);
    if (parcel->slot == DEVICE_NO_SLOT)
        return FAIL(&rig->result.error, ERROR_SYSTEM, "no slot came back");
    rig->is_busy[parcel->slot] = true;
    rig->headers[parcel->slot].tensor_count = TENSORS;
    for (int i = 0; i < TENSORS; i++)
        fill_tensor(rig, parcel, i, (rig->drill.seed * 1000 + number) * TENSORS + i);
    if (rig->drill.use == DEVICE_PINS)
        return true;
    if (rig->drill.decodes)
        add_parcels(rig, parcel, (rig->drill.seed * 1000 + number) * VIEWS);
    parcel->staged = device_submit(rig->device, parcel->slot, &rig->headers[parcel->slot],
                                   (bool[TENSORS]){[TEXT] = true}, &rig->result.error);
    return parcel->staged && (!rig->drill.copies_back ||
                              device_copy_back(rig->device, parcel->staged, &rig->result.error));
}

static bool read_tensor(Rig *rig, Parcel *parcel, int index) {
    const GpuRuntime *gpu = rig->gpu;
    DeviceBatch *staged = parcel->staged;
    size_t size = parcel->sizes[index];
    if (staged && (staged->header.tensors[index].size != size || staged->data[TEXT]))
        return FAIL(&rig->result.error, ERROR_SYSTEM, "the batch is described wrongly");
    drill_require(gpu, gpu->allocate_host((void **)&parcel->seen[index], size + 1));
    const void *data =
        staged ? staged->data[index] : rig->ring + rig->headers[parcel->slot].tensors[index].offset;
    if (rig->drill.copies_back)
        memcpy(parcel->seen[index], data, size);
    else if (size > 0)
        drill_require(gpu, gpu->copy(parcel->seen[index], data, size, rig->stream));
    return true;
}

static bool consume(Rig *rig, int number) {
    Parcel *parcel = &rig->parcels[number];
    size_t ballast = rig->drill.ballast;
    if (rig->drill.discard_every && (number + 1) % rig->drill.discard_every == 0)
        return true;
    if (parcel->staged && !rig->drill.copies_back &&
        !device_take(rig->device, parcel->staged, (DeviceStream)rig->stream, &rig->result.error))
        return false;
    if (rig->drill.copies_back && !device_await(rig->device, parcel->staged, &rig->result.error))
        return false;
    if (ballast)
        drill_require(rig->gpu, rig->gpu->copy(rig->ballast, (uint8_t *)rig->ballast + ballast,
                                               ballast, rig->stream));
    for (int i = 0; i < TEXT; i++)
        if (!read_tensor(rig, parcel, i))
            return false;
    parcel->was_read = true;
    return true;
}

static void release(Rig *rig, int number) {
    Parcel *parcel = &rig->parcels[number];
    DeviceStream streams[] = {1, (DeviceStream)rig->stream};
    size_t count = parcel->was_read && !rig->drill.copies_back ? COUNT_OF(streams) : 0;
    if (parcel->staged)
        device_release(rig->device, parcel->staged, streams, count);
    else
        device_release_slot(rig->device, parcel->slot, streams, count);
}

static void play(Rig *rig) {
    const Drill *drill = &rig->drill;
    int total = drill->stop_after ? drill->stop_after : drill->batches;
    int ahead = drill->use == DEVICE_FINISHES ? DEVICE_AHEAD : 0;
    int submitted = 0, released = 0, read = 0;
    bool ok = true;
    while (ok && read < total) {
        while (ok && submitted < MIN(read + 1 + ahead, total))
            submitted += ok = submit(rig, submitted);
        if (drill->stop_after && submitted == total)
            device_stop(rig->device);
        ok = ok && consume(rig, read++);
        while (released < read - drill->held)
            release(rig, released++);
    }
    while (released < submitted)
        release(rig, released++);
    DeviceLoad load;
    if (ok)
        device_load(rig->device, &load, &rig->result.error);
}

static void judge(Rig *rig, Parcel *parcel) {
    bool is_right = true;
    for (int i = 0; i < TEXT; i++) {
        if (parcel->was_read)
            is_right &= memcmp(parcel->seen[i], parcel->expected[i], parcel->sizes[i]) == 0;
        if (parcel->seen[i])
            drill_require(rig->gpu, rig->gpu->free_host(parcel->seen[i]));
        free(parcel->expected[i]);
    }
    if (parcel->was_read)
        ++*(is_right ? &rig->result.right : &rig->result.wrong);
}

DrillResult drill_run(const GpuRuntime *gpu, Drill drill) {
    Rig *rig = NEW(Rig);
    rig->gpu = gpu;
    rig->drill = drill;
    rig->parcels = must_calloc(drill.batches, sizeof(Parcel));
    RingShape shape = {2 * fixed_size(rig), fixed_size(rig), drill.slots, drill.slots};
    rig->ring = drill_map_ring(shape.size);
    drill_require(gpu, gpu->use_device(0));
    drill_require(gpu, gpu->create_stream(&rig->stream));
    drill_require(gpu, gpu->allocate(&rig->ballast, 2 * drill.ballast + 1, rig->stream));

    rig->device =
        device_open_on(gpu, (DeviceChoice){drill.use, 0}, rig->ring, shape, &rig->result.error);
    if (rig->device)
        play(rig);
    device_close(rig->device);

    drill_require(gpu, gpu->free(rig->ballast, rig->stream));
    drill_require(gpu, gpu->sync_stream(rig->stream));
    drill_require(gpu, gpu->destroy_stream(rig->stream));
    for (int i = 0; i < drill.batches; i++)
        judge(rig, &rig->parcels[i]);
    DrillResult result = rig->result;
    munmap(rig->ring, shape.size);
    free(rig->parcels);
    free(rig);
    return result;
}
