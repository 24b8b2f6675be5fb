/* A row is taken in strips of lines of one plane. The plain path scales a strip, what is erased or
 * padding is written over that, and the plain path casts it. */
#include "core/bands.h"

#include "core/element.h"
#include "kernel/plain.h"

enum { STRIP_ELEMENTS = 16384 };

typedef struct {
    SimdLevel simd;
    const CoreJob *job;
    const uint8_t *input;
    Arena *scratch;
    int plane, depth; /* the first of its channels, and how many it has */
    CoreBox area;     /* whole lines */
} Strip;

static size_t line_length(const Strip *strip) {
    return (size_t)strip->job->width * strip->depth;
}

/* Its first element in that row of the batch. */
static size_t strip_start(const Strip *strip, int row) {
    size_t line = (size_t)strip->plane * strip->job->height + strip->area.top;
    return core_row_elements(strip->job) * row + line * line_length(strip);
}

static Image strip_image(const Strip *strip, const void *pixels, DType dtype) {
    return (Image){(uint8_t *)pixels,
                   strip->job->width,
                   strip->area.bottom - strip->area.top,
                   strip->depth,
                   (ptrdiff_t)(line_length(strip) * dtype_size(dtype)),
                   dtype};
}

static float *line_of(const Strip *strip, float *values, int y, int x) {
    return values + (y - strip->area.top) * line_length(strip) + (size_t)x * strip->depth;
}

/* For a box in which no pixel shows. */
static void cover(const Strip *strip, const CoreRow *row, CoreBox box, float *values) {
    box = core_overlap(box, strip->area);
    for (int y = box.top; y < box.bottom; y++) {
        float *out = line_of(strip, values, y, box.left);
        for (int x = box.left; x < box.right; x++)
            for (int channel = strip->plane; channel < strip->plane + strip->depth; channel++)
                *out++ = core_unmixed(strip->job, row, (CorePlace){channel, y, x}, 0);
    }
}

static float *paint(const Strip *strip, int number) {
    const CoreJob *job = strip->job;
    const CoreRow *row = core_row(job, number);
    float scales[LIMIT_BANDS], biases[LIMIT_BANDS];
    for (int i = 0; i < strip->depth; i++) {
        scales[i] = job->scales[strip->plane + i].scale;
        biases[i] = job->scales[strip->plane + i].bias;
    }
    const uint8_t *first = strip->input + strip_start(strip, number) * dtype_size(job->pixel_type);
    Image pixels = strip_image(strip, first, job->pixel_type);
    float *values = arena_alloc(strip->scratch, pixels.height * line_length(strip) * sizeof(float));
    Store store = {values,
                   DTYPE_F32,
                   LAYOUT_NHWC,
                   .band_scales = scales,
                   .band_biases = biases,
                   .remainder = job->scales->remainder};
    plain_store(strip->simd, &pixels, &store, strip->scratch);
    for (int box = 0; box < row->erased_count; box++)
        cover(strip, row, row->erased[box], values);
    cover(strip, row, (CoreBox){row->width, 0, job->width, row->height}, values);
    cover(strip, row, (CoreBox){0, row->height, job->width, job->height}, values);
    return values;
}

static void mix(const Strip *strip, int row, float *restrict values) {
    const CoreJob *job = strip->job;
    CoreBox box = job->mix == MIX_CUT ? core_overlap(job->cut, strip->area) : strip->area;
    if (job->mix == MIX_NONE || box.top >= box.bottom || box.left >= box.right)
        return;
    float *partner = paint(strip, core_partner(job, row));
    float own_weight = job->own_weight, partner_weight = job->partner_weight;
    size_t count = (size_t)(box.right - box.left) * strip->depth;
    for (int y = box.top; y < box.bottom; y++) {
        float *own = line_of(strip, values, y, box.left);
        const float *other = line_of(strip, partner, y, box.left);
        if (job->mix == MIX_CUT)
            memcpy(own, other, count * sizeof *own);
        else
            for (size_t i = 0; i < count; i++)
                own[i] = core_blend(own[i], own_weight, other[i], partner_weight);
    }
}

void bands_finish_row(SimdLevel simd, const CoreJob *job, const uint8_t *input, void *output,
                      int row, Arena *scratch) {
    Strip strip = {simd, job, input, scratch,
                   .depth = job->layout == LAYOUT_NHWC ? job->channels : 1};
    int lines = (int)MAX(STRIP_ELEMENTS / line_length(&strip), 1);
    for (; strip.plane < job->channels; strip.plane += strip.depth) {
        for (int top = 0; top < job->height; top += lines) {
            arena_reset(scratch);
            strip.area = (CoreBox){0, top, job->width, MIN(top + lines, job->height)};
            float *values = paint(&strip, row);
            mix(&strip, row, values);
            Image finished = strip_image(&strip, values, DTYPE_F32);
            Store store = {(uint8_t *)output + strip_start(&strip, row) * dtype_size(job->dtype),
                           job->dtype, LAYOUT_NHWC, .largest = dtype_largest_pixel(job->dtype)};
            plain_store(simd, &finished, &store, scratch);
        }
    }
}
