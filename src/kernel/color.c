#include "kernel/color.h"

#include <math.h>

#include "kernel/kernels.h"

/* Images are handled in runs of at most this many pixels, whose planes fit on the stack. */
enum { RUN = 1024 };

typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t count; /* of pixels */
    /* The walk. */
    const Image *source, *target;
    size_t width, x;
    int height, y;
} PixelRun;

static bool has_gaps(const Image *image) {
    return image->stride != (ptrdiff_t)image->width * image->channels;
}

/* Images without gaps are walked as one long row. */
static PixelRun start_runs(const Image *source, const Image *target) {
    PixelRun run = {
        .source = source, .target = target, .width = source->width, .height = source->height};
    if (!has_gaps(source) && !has_gaps(target)) {
        run.width *= run.height;
        run.height = 1;
    }
    return run;
}

static bool next_run(PixelRun *run) {
    run->x += run->count;
    if (run->x == run->width) {
        run->x = 0;
        run->y++;
    }
    if (run->y == run->height)
        return false;
    run->count = MIN(run->width - run->x, RUN);
    run->in = image_row(run->source, run->y) + run->x * run->source->channels;
    run->out = image_row(run->target, run->y) + run->x * run->target->channels;
    return true;
}

static void copy_image(const Image *source, const Image *target) {
    for (int y = 0; y < source->height && source->pixels != target->pixels; y++)
        memcpy(image_row(target, y), image_row(source, y),
               (size_t)source->width * source->channels);
}

/* Planes, and behind them room for their grays and for what loads reach past those. */
typedef struct {
    _Alignas(64) uint8_t values[3 * RUN];
    uint8_t grays[RUN + ARENA_SLACK];
} Planes;

static const uint8_t *grays_of(const Kernels *kernels, const PixelRun *run, Planes *planes) {
    if (run->source->channels == 1)
        return run->in;
    kernels->split(run->in, run->count, planes->values, RUN);
    kernels->gray(planes->values, RUN, run->count, planes->grays);
    return planes->grays;
}

void color_gray(SimdLevel simd, const Image *source, const Image *target) {
    Kernels kernels = kernels_for(simd);
    Planes planes;
    for (PixelRun run = start_runs(source, target); next_run(&run);) {
        const uint8_t *grays = grays_of(&kernels, &run, &planes);
        if (target->channels == 1)
            memmove(run.out, grays, run.count);
        else
            kernels.join(grays, 0, run.count, run.out);
    }
}

/* Any larger factor gives the same bytes, and this one keeps the products within an int. */
static float blend_factor(double factor) {
    return (float)CLAMP(factor, -256, 256);
}

static void blend_from_level(const Kernels *kernels, const Image *source, uint8_t level,
                             double factor, const Image *target) {
    uint8_t base[3 * RUN];
    memset(base, level, sizeof base);
    for (PixelRun run = start_runs(source, target); next_run(&run);)
        kernels->blend(base, run.in, run.count * source->channels, blend_factor(factor), run.out);
}

void color_brightness(SimdLevel simd, const Image *source, double factor, const Image *target) {
    Kernels kernels = kernels_for(simd);
    blend_from_level(&kernels, source, 0, factor, target);
}

static uint8_t mean_gray(const Kernels *kernels, const Image *image) {
    Planes planes;
    uint64_t total = 0;
    for (PixelRun run = start_runs(image, image); next_run(&run);) {
        const uint8_t *grays = grays_of(kernels, &run, &planes);
        uint32_t sum = 0;
        for (size_t i = 0; i < run.count; i++)
            sum += grays[i];
        total += sum;
    }
    return (uint8_t)floor((double)total / ((double)image->width * image->height) + 0.5);
}

void color_contrast(SimdLevel simd, const Image *source, double factor, const Image *target) {
    Kernels kernels = kernels_for(simd);
    blend_from_level(&kernels, source, mean_gray(&kernels, source), factor, target);
}

/* Makes a run's output from its planes, which it may change. */
typedef void Recolor(const Kernels *kernels, const PixelRun *run, Planes *planes, double amount);

/* Leaves a gray image as it is. */
static void recolor_image(SimdLevel simd, Recolor *recolor, const Image *source, double amount,
                          const Image *target) {
    if (source->channels == 1) {
        copy_image(source, target);
        return;
    }
    Kernels kernels = kernels_for(simd);
    Planes planes;
    for (PixelRun run = start_runs(source, target); next_run(&run);) {
        kernels.split(run.in, run.count, planes.values, RUN);
        recolor(&kernels, &run, &planes, amount);
    }
}

static void saturate(const Kernels *kernels, const PixelRun *run, Planes *planes, double factor) {
    kernels->gray(planes->values, RUN, run->count, planes->grays);
    kernels->join(planes->grays, 0, run->count, planes->values);
    kernels->blend(planes->values, run->in, 3 * run->count, blend_factor(factor), run->out);
}

static void turn_hue(const Kernels *kernels, const PixelRun *run, Planes *planes, double turns) {
    kernels->turn_hue(planes->values, RUN, run->count, (uint8_t)(int)(turns * 255));
    kernels->join(planes->values, RUN, run->count, run->out);
}

void color_saturation(SimdLevel simd, const Image *source, double factor, const Image *target) {
    recolor_image(simd, saturate, source, factor, target);
}

void color_hue(SimdLevel simd, const Image *source, double turns, const Image *target) {
    recolor_image(simd, turn_hue, source, turns, target);
}

/* The least fixed-point factor that takes every byte as far as `factor` does. It takes none
 * further, since fractions with a byte below the line lie more than one of its steps apart. */
static int whole_gain(double factor) {
    int gain = 0;
    for (int i = 1; i < 256; i++)
        gain = MAX(gain, DIVIDE_UP((int)(i * factor) << HSV_GAIN_SHIFT, i));
    return gain;
}

void color_hsv(SimdLevel simd, const Image *source, double turns, double saturation, double value,
               const Image *target) {
    if (source->channels == 1) {
        ColorTable table = {0};
        for (int i = 0; i < 256; i++)
            table.values[0][i] = (uint8_t)MIN(i * value, 255);
        color_look_up(simd, source, &table, target);
        return;
    }
    int hue = (int)floor(turns * HSV_HUES) % HSV_HUES;
    HsvChange change = {hue < 0 ? hue + HSV_HUES : hue, whole_gain(saturation), whole_gain(value)};
    Kernels kernels = kernels_for(simd);
    Planes planes;
    for (PixelRun run = start_runs(source, target); next_run(&run);) {
        kernels.split(run.in, run.count, planes.values, RUN);
        kernels.change_hsv(planes.values, RUN, run.count, change);
        kernels.join(planes.values, RUN, run.count, run.out);
    }
}

void color_sharpness(SimdLevel simd, const Image *source, double factor, const Image *target,
                     Arena *scratch) {
    Kernels kernels = kernels_for(simd);
    int channels = source->channels;
    Image smoothed = image_alloc(scratch, source->width, source->height, channels);
    copy_image(source, &smoothed); /* for the border, which stays as it is */
    for (int y = 1; y < source->height - 1 && source->width > 2; y++)
        kernels.smooth(image_row(source, y) + channels, source->stride, channels,
                       smoothed.stride - 2 * channels, image_row(&smoothed, y) + channels);
    for (int y = 0; y < source->height; y++)
        kernels.blend(image_row(&smoothed, y), image_row(source, y), smoothed.stride,
                      blend_factor(factor), image_row(target, y));
}

void color_look_up(SimdLevel simd, const Image *source, const ColorTable *table,
                   const Image *target) {
    Kernels kernels = kernels_for(simd);
    for (PixelRun run = start_runs(source, target); next_run(&run);)
        kernels.look_up(table, run.in, run.count, source->channels, run.out);
}

void color_permute(const Image *source, const int order[3], const Image *target) {
    int red = order[0], green = order[1], blue = order[2];
    for (PixelRun run = start_runs(source, target); next_run(&run);) {
        for (size_t i = 0; i < 3 * run.count; i += 3) {
            const uint8_t pixel[] = {run.in[i + red], run.in[i + green], run.in[i + blue]};
            memcpy(run.out + i, pixel, sizeof pixel);
        }
    }
}
