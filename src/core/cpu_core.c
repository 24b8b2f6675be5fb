#include <stdlib.h>

#include "base/memory.h"
#include "core/bands.h"
#include "core/core.h"
#include "core/onednn.h"
#include "core/tile.h"

struct CpuCore {
    SimdLevel simd;
    Spans spans;
    Onednn *onednn; /* NULL below AVX2, where it might have only reference code */
    Arena memory, strips;
    float *scratch[2]; /* a tile each */
};

CpuCore *cpu_core_create(SimdLevel simd) {
    CpuCore *core = NEW(CpuCore);
    core->simd = simd;
    core->spans = spans_for(simd);
    core->onednn = simd >= SIMD_AVX2 ? onednn_create() : NULL;
    for (size_t i = 0; i < COUNT_OF(core->scratch); i++)
        core->scratch[i] = arena_alloc(&core->memory, TILE_ELEMENTS * sizeof(float));
    return core;
}

void cpu_core_destroy(CpuCore *core) {
    if (!core)
        return;
    if (core->onednn)
        onednn_destroy(core->onednn);
    arena_free(&core->memory);
    arena_free(&core->strips);
    free(core);
}

static bool finish_tile(CpuCore *core, const Tile *tile, int row, void *out, Error *error) {
    const CoreJob *job = tile->job;
    CoreBox whole = {0, 0, job->width, job->height};
    size_t count = tile->end - tile->begin;
    /* Painting straight into the batch overlaps the arithmetic with the wait for memory. */
    float *values = job->dtype == DTYPE_F32 ? out : core->scratch[0];
    float *more = job->mix == MIX_UP ? core->scratch[1] : NULL;
    /* The weights are painted in, since oneDNN would compile a primitive for each pair of them. */
    tile_paint(tile, row, whole, more ? job->own_weight : 1, values);
    if (more)
        tile_paint(tile, core_partner(job, row), whole, job->partner_weight, more);
    else if (job->mix == MIX_CUT)
        tile_paint(tile, core_partner(job, row), job->cut, 1, values);

    if (more && values == out && core->onednn)
        return onednn_run(core->onednn, (OnednnStep){ONEDNN_ADD, 1, (int64_t)count}, values, more,
                          values, error);
    if (more || values != out)
        core->spans.store[job->dtype](out, values, more, count);
    return true;
}

bool cpu_core_run(CpuCore *core, const CoreJob *job, const uint8_t *input, void *output, int first,
                  int count, Error *error) {
    size_t elements = core_row_elements(job);
    size_t element_size = dtype_size(job->dtype);
    for (int row = first; !job->is_photo && elements && row < first + count; row++)
        bands_finish_row(core->simd, job, input, output, row, &core->strips);
    for (int row = first; job->is_photo && row < first + count; row++)
        for (size_t begin = 0; begin < elements; begin += TILE_ELEMENTS) {
            Tile tile = {&core->spans, job, input, begin, MIN(begin + TILE_ELEMENTS, elements)};
            void *out = (uint8_t *)output + (elements * row + begin) * element_size;
            if (!finish_tile(core, &tile, row, out, error))
                return false;
        }
    return true;
}

/* So many squares of 8-bit values add up exactly in a float. */
enum { EXACT_RUN = 256, MOST_RUNS = TILE_ELEMENTS / 3 / EXACT_RUN };

static bool add_runs(CpuCore *core, const float *planes, int channels, int runs, uint64_t totals[3],
                     Error *error) {
    float sums[3 * MOST_RUNS];
    OnednnStep step = {ONEDNN_SUM_ROWS, channels * runs, EXACT_RUN};
    if (!onednn_run(core->onednn, step, planes, NULL, sums, error))
        return false;
    for (int i = 0; i < channels * runs; i++)
        totals[i / runs] += (uint64_t)sums[i];
    return true;
}

static bool total_runs(CpuCore *core, const uint8_t *pixels, int channels, int runs,
                       ChannelTotals *totals, Error *error) {
    float *planes = core->scratch[0];
    float *squares = core->scratch[1];
    OnednnStep split = {ONEDNN_TO_PLANES, channels, runs * EXACT_RUN};
    OnednnStep square = {ONEDNN_MULTIPLY, 1, channels * runs * EXACT_RUN};
    return onednn_run(core->onednn, split, pixels, NULL, planes, error) &&
           onednn_run(core->onednn, square, planes, planes, squares, error) &&
           add_runs(core, planes, channels, runs, totals->sums, error) &&
           add_runs(core, squares, channels, runs, totals->squares, error);
}

bool cpu_core_total(CpuCore *core, const Image *image, ChannelTotals *totals, Error *error) {
    int channels = image->channels;
    size_t count = (size_t)image->width * image->height;
    size_t done = 0;
    /* Halving keeps the shapes few enough for the cache. */
    for (size_t runs = MOST_RUNS; core->onednn && runs > 0; runs /= 2)
        for (; count - done >= runs * EXACT_RUN; done += runs * EXACT_RUN)
            if (!total_runs(core, image->pixels + done * channels, channels, (int)runs, totals,
                            error))
                return false;
    for (; done < count; done++)
        for (int channel = 0; channel < channels; channel++) {
            uint64_t value = image->pixels[done * channels + channel];
            totals->sums[channel] += value;
            totals->squares[channel] += value * value;
        }
    totals->pixels += count;
    return true;
}
