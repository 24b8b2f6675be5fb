#include "core/tile.h"

#include "base/macros.h"

typedef struct Brush Brush;

/* Paints the elements from `begin` to `end` of a row, which start in line `y` of `plane`. */
typedef void Stroke(const Brush *brush, int plane, int y, size_t begin, size_t end);

struct Brush {
    const Tile *tile;
    const CoreRow *row;
    const uint8_t *pixels;
    float *values;
    int depth; /* channels in a plane */
    int box;   /* of those that the row has erased, the one being painted */
    SpanScales scales;
};

static void stroke_pixels(const Brush *brush, int plane, int y, size_t begin, size_t end) {
    (void)plane;
    (void)y;
    brush->tile->spans->normalise(brush->values + (begin - brush->tile->begin),
                                  brush->pixels + begin, end - begin, &brush->scales);
}

static void stroke_noise(const Brush *brush, int plane, int y, size_t begin, size_t end) {
    const CoreJob *job = brush->tile->job;
    const CoreRow *row = brush->row;
    size_t count = (end - begin) / brush->depth;
    int x = (int)(begin / brush->depth % job->width);
    float *out = brush->values + (begin - brush->tile->begin);
    for (int lane = 0; lane < brush->depth; lane++) {
        int channel = plane + lane;
        Noise noise = {{row->noise_key[0], core_box_key(row, brush->box)},
                       core_noise_counter(row->erased[brush->box], (CorePlace){channel, y, x}),
                       job->fill[channel],
                       job->noise[channel],
                       brush->scales.weight};
        if (brush->depth == 1) {
            brush->tile->spans->draw_noise(out, count, noise);
            return;
        }
        float draws[TILE_ELEMENTS / 3];
        brush->tile->spans->draw_noise(draws, count, noise);
        for (size_t i = 0; i < count; i++)
            out[3 * i + lane] = draws[i];
    }
}

/* Strokes the part of the box that lies in the tile and the plane. */
static void fill_box(const Brush *brush, int plane, CoreBox box, Stroke *stroke) {
    if (box.left >= box.right || box.top >= box.bottom)
        return;
    const Tile *tile = brush->tile;
    size_t line = (size_t)tile->job->width * brush->depth;
    size_t origin = line * tile->job->height * plane;
    size_t left = (size_t)box.left * brush->depth;
    size_t right = (size_t)box.right * brush->depth;
    /* Lines that touch make one run. Noise keeps to a line, being narrower than its row. */
    int lines = right - left == line ? box.bottom - box.top : 1;
    int y = box.top;
    if (lines == 1 && tile->begin > origin)
        y = MAX(y, (int)((tile->begin - origin) / line));
    for (; y < box.bottom && origin + y * line < tile->end; y += lines) {
        size_t begin = MAX(origin + y * line + left, tile->begin);
        size_t end = MIN(origin + (y + lines - 1) * line + right, tile->end);
        if (begin < end)
            stroke(brush, plane, y, begin, end);
    }
}

static void set_scales(Brush *brush, int plane, const CoreScale by_channel[3]) {
    for (size_t i = 0; i < COUNT_OF(brush->scales.scale); i++) {
        size_t channel = brush->depth == 1 ? (size_t)plane : i % 3;
        brush->scales.scale[i] = by_channel[channel].scale;
        brush->scales.remainder[i] = by_channel[channel].remainder;
        brush->scales.bias[i] = by_channel[channel].bias;
    }
}

/* A constant is painted as pixels with a scale of 0. */
static void paint_plane(Brush *brush, int plane, CoreBox clip) {
    const CoreJob *job = brush->tile->job;
    const CoreRow *row = brush->row;
    set_scales(brush, plane, job->scales);
    fill_box(brush, plane, core_overlap(clip, (CoreBox){0, 0, row->width, row->height}),
             stroke_pixels);
    for (brush->box = 0; brush->box < row->erased_count; brush->box++) {
        CoreScale flat[3] = {0};
        for (int channel = 0; channel < job->channels; channel++)
            flat[channel].bias = core_erased(job, row, brush->box, (CorePlace){.channel = channel});
        set_scales(brush, plane, flat);
        fill_box(brush, plane, core_overlap(clip, row->erased[brush->box]),
                 job->has_noise && !job->is_noise_flat ? stroke_noise : stroke_pixels);
    }
    if (row->width < job->width || row->height < job->height) {
        CoreBox beside = {row->width, 0, job->width, row->height};
        CoreBox below = {0, row->height, job->width, job->height};
        set_scales(brush, plane, (CoreScale[3]){{.bias = 0}});
        fill_box(brush, plane, core_overlap(clip, beside), stroke_pixels);
        fill_box(brush, plane, core_overlap(clip, below), stroke_pixels);
    }
}

void tile_paint(const Tile *tile, int row, CoreBox clip, float weight, float *values) {
    const CoreJob *job = tile->job;
    Brush brush = {.tile = tile,
                   .row = core_row(job, row),
                   .pixels = tile->input + core_row_elements(job) * row,
                   .values = values,
                   .depth = job->layout == LAYOUT_NHWC ? job->channels : 1,
                   .scales.weight = weight};
    size_t plane_size = (size_t)job->width * job->height * brush.depth;
    for (size_t plane = tile->begin / plane_size; plane * plane_size < tile->end; plane++)
        paint_plane(&brush, (int)plane, clip);
}
