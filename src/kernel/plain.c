#include "kernel/plain.h"

#include "kernel/taps.h"

static float *floats(const Image *image, int y) {
    return (float *)image_row(image, y);
}

static Image alloc_floats(Arena *arena, int width, int height, int channels) {
    return image_alloc_typed(arena, width, height, channels, DTYPE_F32);
}

Image plain_from(const Image *image, Arena *arena) {
    if (image->dtype == DTYPE_F32)
        return *image;
    Image plain = alloc_floats(arena, image->width, image->height, image->channels);
    size_t count = (size_t)image->width * image->channels;
    for (int y = 0; y < image->height; y++) {
        const uint8_t *restrict in = image_row(image, y);
        float *restrict out = floats(&plain, y);
        if (image->dtype == DTYPE_U8) {
            for (size_t i = 0; i < count; i++)
                out[i] = in[i];
        } else {
            for (size_t i = 0; i < count; i++)
                out[i] = ((const uint16_t *)in)[i];
        }
    }
    return plain;
}

static Image pick_nearest(const Axis *across, const Axis *down, const Image *region, Arena *arena) {
    const int32_t *columns = axis_nearest(across, arena), *rows = axis_nearest(down, arena);
    int channels = region->channels;
    Image picked = alloc_floats(arena, across->count, down->count, channels);
    for (int y = 0; y < picked.height; y++) {
        const float *in = floats(region, rows[y]);
        for (int band = 0; band < channels; band++) {
            float *out = floats(&picked, y) + band;
            for (int x = 0; x < picked.width; x++)
                out[(size_t)x * channels] = in[(size_t)columns[x] * channels + band];
        }
    }
    return picked;
}

static Image filter_across(const Axis *axis, const Image *source, Arena *arena) {
    ExactTaps taps = exact_taps(axis, arena);
    size_t channels = source->channels;
    Image result = alloc_floats(arena, axis->count, source->height, source->channels);
    for (int y = 0; y < result.height; y++) {
        float *out = floats(&result, y);
        for (int x = 0; x < result.width; x++) {
            const double *weights = taps.weights + (size_t)x * taps.longest;
            const float *in = floats(source, y) + taps.first[x] * channels;
            for (size_t band = 0; band < channels; band++) {
                double sum = 0;
                for (int tap = 0; tap < taps.length[x]; tap++)
                    sum += in[tap * channels + band] * weights[tap];
                *out++ = (float)sum;
            }
        }
    }
    return result;
}

static Image filter_down(const Axis *axis, const Image *source, Arena *arena) {
    ExactTaps taps = exact_taps(axis, arena);
    size_t count = (size_t)source->width * source->channels;
    Image result = alloc_floats(arena, source->width, axis->count, source->channels);
    double *restrict sums = arena_alloc(arena, count * sizeof *sums);
    for (int y = 0; y < result.height; y++) {
        memset(sums, 0, count * sizeof *sums);
        for (int tap = 0; tap < taps.length[y]; tap++) {
            const float *in = floats(source, taps.first[y] + tap);
            double weight = taps.weights[(size_t)y * taps.longest + tap];
            for (size_t i = 0; i < count; i++)
                sums[i] += in[i] * weight;
        }
        for (size_t i = 0; i < count; i++)
            floats(&result, y)[i] = (float)sums[i];
    }
    return result;
}

Image plain_resize(const Resize *resize, const Image *region, Arena *arena) {
    Axis across = horizontal_axis(resize), down = vertical_axis(resize);
    if (resize->filter == FILTER_NEAREST)
        return pick_nearest(&across, &down, region, arena);
    Image narrow = filter_across(&across, region, arena);
    return filter_down(&down, &narrow, arena);
}

void plain_store(const Image *image, const Store *store) {
    ptrdiff_t width = image->width, height = image->height, channels = image->channels;
    bool is_planar = store->layout == LAYOUT_NCHW;
    ptrdiff_t in_step = store->flip_x ? -channels : channels, out_step = is_planar ? 1 : channels;
    for (int y = 0; y < height; y++) {
        const float *row = floats(image, store->flip_y ? image->height - 1 - y : y);
        for (ptrdiff_t band = 0; band < channels; band++) {
            const float *in = row + (store->flip_x ? (width - 1) * channels : 0) + band;
            ptrdiff_t start = is_planar ? (band * height + y) * width : y * width * channels + band;
            if (store->dtype == DTYPE_I64) {
                for (ptrdiff_t x = 0; x < width; x++)
                    ((int64_t *)store->destination)[start + x * out_step] =
                        (int64_t)in[x * in_step];
            } else {
                for (ptrdiff_t x = 0; x < width; x++)
                    ((float *)store->destination)[start + x * out_step] = in[x * in_step];
            }
        }
    }
}
