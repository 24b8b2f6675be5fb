/* The compute core as the engine sees it: the host draws a job for each view of a batch, and
 * workers, or the consumer's device, carry it out. */
#pragma once

#include "base/error.h"
#include "base/machine.h"
#include "base/random.h"
#include "transform/finish.h"

/* Plain data without pointers, which lies in the slot. See core/job.h. */
typedef struct CoreJob CoreJob;

typedef struct {
    const ViewFinish *finish;
    const Mixing *mixing;
    Layout layout; /* of input and output alike */
    int rows, channels, height, width;
    Random batch_random;       /* the same for every view, so that they mix alike */
    const Random *row_randoms; /* for this view */
    const int32_t (*sizes)[2]; /* each row's height and width before padding; NULL if unpadded */
} CoreRequest;

size_t core_job_size(int rows);
/* Padding comes out as 0, as it does without the core. */
void core_job_draw(CoreJob *job, const CoreRequest *request);

/* Row `row` of the mixed labels, `width` floats: from `classes` (I64 [N], each below `width`), or
 * where that is NULL from `labels` (F32 [N, width]). */
void core_mix_label(const CoreJob *job, int row, const int64_t *classes, const float *labels,
                    int width, float *mixed);

/* A worker's oneDNN primitives and scratch memory. Made and used on one thread, after any fork. */
typedef struct CpuCore CpuCore;

CpuCore *cpu_core_create(SimdLevel simd, Error *error);
void cpu_core_destroy(CpuCore *core);

/* Writes `count` rows of `output` from `input`; both point at the batch's first row. */
bool cpu_core_run(CpuCore *core, const CoreJob *job, const uint8_t *input, void *output, int first,
                  int count, Error *error);

/* Holds OpenMP to one thread for work begun on the calling thread. */
void core_hold_openmp(void);
