/* Each row of the result goes all the way in buffers that stay in the first-level cache: source
 * rows are summed, then its pixels, and the bands are split, scaled and cast. A flip, and the
 * nearest pixel, are sums of one. */
#include "kernel/plain.h"

#include "kernel/kernels.h"

static const float WHOLE_WEIGHT = 1;

Image plain_from(SimdLevel simd, const Image *image, Arena *arena) {
    if (image->dtype == DTYPE_F32)
        return *image;
    Image plain = image_alloc_typed(arena, image->width, image->height, image->channels, DTYPE_F32);
    Store store = store_into(&plain);
    plain_store(simd, image, &store, arena);
    return plain;
}

typedef struct {
    Kernels kernels;
    const Store *store;
    size_t width, height, bands, element_size;
    size_t plane_count, pitch;
    float *planes;
    PlainCast cast; /* of the first plane */
} PlainWriter;

static float *alloc_row(Arena *arena, size_t count) {
    return arena_alloc(arena, (count + PLAIN_RUN) * sizeof(float));
}

/* For planes, a run of each band's number; for pixels, a whole row of them in turn. */
static const float *repeat(const PlainWriter *writer, const float *by_band, Arena *arena) {
    bool is_planar = writer->cast.step == 0;
    size_t times = is_planar ? PLAIN_RUN : writer->width, bands = writer->bands;
    float *repeated = alloc_row(arena, times * bands);
    for (size_t i = 0; i < times; i++)
        for (size_t band = 0; band < bands; band++)
            repeated[is_planar ? band * times + i : i * bands + band] = by_band[band];
    return repeated;
}

static PlainWriter start_writer(SimdLevel simd, const Store *store, size_t width, size_t height,
                                size_t bands, Arena *scratch) {
    bool is_planar = store->layout == LAYOUT_NCHW || bands == 1;
    PlainWriter writer = {kernels_for(simd), store, width, height, bands, dtype_size(store->dtype),
                          .plane_count = is_planar ? bands : 1,
                          /* Off a power of two, so that planes don't share the cache's sets. */
                          .pitch = ROUND_UP(width, PLAIN_RUN) | PLAIN_RUN,
                          .cast = {store->dtype, store->largest, .step = !is_planar}};
    if (writer.plane_count > 1)
        writer.planes = alloc_row(scratch, ROUND_UP(bands, PLAIN_RUN) * writer.pitch);
    writer.cast.streams = store_should_stream(store, width, height, bands);
    if (store->band_scales) {
        writer.cast.scales = repeat(&writer, store->band_scales, scratch);
        writer.cast.biases = repeat(&writer, store->band_biases, scratch);
        writer.cast.remainder = store->remainder;
    }
    return writer;
}

static void put_row(const PlainWriter *writer, size_t y, const float *values) {
    size_t count = writer->width * writer->bands / writer->plane_count;
    if (writer->plane_count > 1) {
        writer->kernels.split_bands(values, count, writer->bands, writer->planes, writer->pitch);
        values = writer->planes;
    }
    y = writer->store->flip_y ? writer->height - 1 - y : y;
    PlainCast cast = writer->cast;
    for (size_t plane = 0; plane < writer->plane_count; plane++) {
        size_t start = (plane * writer->height + y) * count;
        if (plane && cast.scales) {
            cast.scales += PLAIN_RUN;
            cast.biases += PLAIN_RUN;
        }
        writer->kernels.cast_values(&cast, values + plane * writer->pitch, count,
                                    (uint8_t *)writer->store->destination +
                                        start * writer->element_size);
    }
}

/* NULL taps keep that axis as it is. */
static void store_sums(SimdLevel simd, const FloatTaps *across, const FloatTaps *down,
                       const Image *source, const Store *store, Arena *scratch) {
    size_t bands = source->channels, count = source->width * bands;
    PlainWriter writer = start_writer(simd, store, across ? across->count : source->width,
                                      down ? down->count : source->height, bands, scratch);
    float *summed = alloc_row(scratch, count);
    float *narrowed = across ? alloc_row(scratch, writer.width * bands) : NULL;
    for (size_t y = 0; y < writer.height; y++) {
        PlainSum sum = {image_row(source, down ? down->first[y] : (int)y), source->stride,
                        source->dtype, down ? down->weights + y * down->longest : &WHOLE_WEIGHT,
                        down ? down->length[y] : 1};
        writer.kernels.weigh_rows(&sum, count, summed);
        if (across)
            writer.kernels.weigh_pixels(across, summed, bands, narrowed);
        put_row(&writer, y, narrowed ?: summed);
    }
    if (writer.cast.streams)
        writer.kernels.fence();
}

void plain_store(SimdLevel simd, const Image *image, const Store *store, Arena *scratch) {
    Axis unchanged = {image->width, 0, image->width, FILTER_NEAREST, .step = 1};
    FloatTaps mirror = store->flip_x ? float_taps(&unchanged, true, scratch) : (FloatTaps){0};
    store_sums(simd, store->flip_x ? &mirror : NULL, NULL, image, store, scratch);
}

void plain_resize_store(SimdLevel simd, const Resize *resize, const Image *region,
                        const Store *store, Arena *scratch) {
    Axis horizontal = horizontal_axis(resize), vertical = vertical_axis(resize);
    FloatTaps across = float_taps(&horizontal, store->flip_x, scratch);
    FloatTaps down = float_taps(&vertical, false, scratch);
    store_sums(simd, &across, &down, region, store, scratch);
}
