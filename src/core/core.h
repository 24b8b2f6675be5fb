/* The compute core as the engine sees it: the host draws a job for each photo of a batch, and
 * workers, or the consumer's device, carry it out. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "base/machine.h"
#include "base/random.h"
#include "core/job.h"

typedef struct {
    const ViewFinish *finish;
    const Mixing *mixing; /* or NULL */
    Layout layout;        /* of input and output alike */
    int rows, channels, height, width;
    Random batch_random;       /* the same for every photo, so that they mix alike */
    const Random *row_randoms; /* for this view */
    const int32_t (*sizes)[2]; /* the image's height and width before padding; NULL if unpadded */
    int scale; /* the sides over those of the image that the draws are made for; 0 is 1 */
} CoreRequest;

/* Fills core_job_size(rows) bytes. Padding comes out as 0 whatever the input holds there, as it
 * does without the core. */
void core_job_draw(CoreJob *job, const CoreRequest *request);

/* Row `row` of the mixed labels, `width` floats: from `classes` (I64 [N], each below `width`), or
 * where that is NULL from `labels` (F32 [N, width]), which `mixed` must not overlap. */
void core_mix_label(const CoreJob *job, int row, const int64_t *classes, const float *labels,
                    int width, float *mixed);

/* A worker's oneDNN primitives and scratch memory, for one thread at a time. oneDNN is loaded by
 * the first call that needs it, which must come after any fork. */
typedef struct CpuCore CpuCore;

CpuCore *cpu_core_create(SimdLevel simd) __attribute__((returns_nonnull));
/* Takes NULL. */
void cpu_core_destroy(CpuCore *core);

/* Writes `count` rows of `output` from `input`; both point at the batch's first row, and they don't
 * overlap. With mixing it reads each one's partner too. The bytes are those of core/element.h,
 * however rows are split and at every SimdLevel. Unless it is of photos, `input` is followed by
 * ARENA_SLACK readable bytes. */
bool cpu_core_run(CpuCore *core, const CoreJob *job, const uint8_t *input, void *output, int first,
                  int count, Error *error);

/* Exact totals of 8-bit values, by channel. */
typedef struct {
    uint64_t pixels, sums[3], squares[3];
} ChannelTotals;

/* Adds the image, which has no gaps between its rows, to `totals`. */
bool cpu_core_total(CpuCore *core, const Image *image, ChannelTotals *totals, Error *error);

/* Holds any OpenMP runtime that is loaded by now, a plug-in's say, to one thread for work begun on
 * the calling thread. A CpuCore sees to its own. */
void core_hold_openmp(void);
