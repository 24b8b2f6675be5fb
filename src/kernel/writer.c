#include "kernel/writer.h"

#include "base/macros.h"

enum {
    CACHE_LINE = 64,
    /* Batches of smaller images tend to fit in the cache, where their reader finds them. */
    LEAST_STREAMED_BYTES = 64 << 10,
};

/* Streaming pays only for whole cache lines. */
static bool should_stream(const Writer *writer, const Store *store) {
    size_t plane_row = writer->width * writer->element_size;
    return store->is_final && store->dtype != DTYPE_U8 &&
           ((uintptr_t)store->destination | plane_row) % CACHE_LINE == 0 &&
           plane_row * writer->height * writer->channels >= LEAST_STREAMED_BYTES;
}

static bool divides_by_255(const Store *store, int channels) {
    for (int c = 0; c < channels; c++) {
        if (store->scale[c] != 1.0F / 255 || store->bias[c] != 0)
            return false;
    }
    return true;
}

static Conversion conversion_for(const Writer *writer, const Store *store, int plane) {
    Conversion conversion = {store->dtype, .gain = 1, .streams = should_stream(writer, store)};
    /* No one float multiplies every byte to exactly its 255th, but 3 and then 1/765 do. */
    bool divides = divides_by_255(store, writer->channels);
    if (divides)
        conversion.gain = 3;
    for (int phase = 0; phase < 3; phase++) {
        int c = writer->is_planar ? plane : phase;
        conversion.scale[phase] = divides ? 1.0F / 765 : store->scale[c];
        conversion.bias[phase] = store->bias[c];
    }
    return conversion;
}

Writer writer_start(const Kernels *kernels, const Store *store, int width, int height, int channels,
                    int most_rows, Arena *scratch) {
    Writer writer = {.kernels = kernels,
                     .destination = store->destination,
                     .width = width,
                     .height = height,
                     .element_size = dtype_size(store->dtype),
                     .channels = channels,
                     .is_planar = store->layout == LAYOUT_NCHW || channels == 1,
                     .spare = arena_alloc(scratch, 3 * plane_pitch((size_t)width * most_rows))};
    for (int c = 0; c < channels; c++)
        writer.conversions[c] = conversion_for(&writer, store, c);
    return writer;
}

static void put_values(const Writer *writer, int plane, size_t at, const uint8_t *values,
                       size_t count) {
    const Conversion *conversion = &writer->conversions[plane];
    uint8_t *out = writer->destination + at * writer->element_size;
    if (conversion->dtype == DTYPE_U8)
        memcpy(out, values, count);
    else
        writer->kernels->convert(conversion, values, count, out);
}

static void put_each_plane(const Writer *writer, int y, const uint8_t *planes, size_t pitch,
                           size_t count) {
    for (int c = 0; c < writer->channels; c++)
        put_values(writer, c, (c * writer->height + y) * writer->width, planes + c * pitch, count);
}

void writer_put_planes(const Writer *writer, int y, const uint8_t *planes, size_t pitch) {
    size_t width = writer->width;
    if (writer->is_planar) {
        put_each_plane(writer, y, planes, pitch, width);
    } else if (writer->conversions[0].dtype == DTYPE_U8) {
        writer->kernels->join(planes, pitch, width, writer->destination + 3 * width * y);
    } else {
        writer->kernels->join(planes, pitch, width, writer->spare);
        writer_put_pixels(writer, y, 1, writer->spare);
    }
}

void writer_put_pixels(const Writer *writer, int y, int rows, const uint8_t *pixels) {
    size_t count = writer->width * rows, channels = writer->channels;
    if (writer->is_planar && channels == 3) {
        writer->kernels->split(pixels, count, writer->spare, plane_pitch(count));
        put_each_plane(writer, y, writer->spare, plane_pitch(count), count);
    } else {
        put_values(writer, 0, channels * writer->width * y, pixels, channels * count);
    }
}

void writer_finish(const Writer *writer) {
    if (writer->conversions[0].streams)
        writer->kernels->fence();
}
