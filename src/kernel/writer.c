#include "kernel/writer.h"

static bool divides_by_255(const Store *store, int channels) {
    for (int c = 0; c < channels; c++) {
        if (store->scale[c] != 1.0F / 255 || store->bias[c] != 0)
            return false;
    }
    return true;
}

Conversion writer_conversion(const Store *store, int channels, int plane) {
    Conversion conversion = {store->dtype, .gain = 1};
    /* No one float multiplies every byte to exactly its 255th, but 3 and then 1/765 do. */
    bool divides = divides_by_255(store, channels);
    if (divides)
        conversion.gain = 3;
    for (int phase = 0; phase < 3; phase++) {
        int c = store->layout == LAYOUT_NCHW || channels == 1 ? plane : phase;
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
                     .row_pitch = store->row_pitch ?: width,
                     .element_size = dtype_size(store->dtype),
                     .channels = channels,
                     .is_planar = store->layout == LAYOUT_NCHW || channels == 1,
                     .planes = arena_alloc(scratch, 3 * plane_pitch((size_t)width * most_rows)),
                     .pixels = arena_alloc(scratch, 3 * (size_t)width)};
    for (int c = 0; c < channels; c++) {
        writer.conversions[c] = writer_conversion(store, channels, c);
        writer.conversions[c].streams = store_should_stream(store, width, height, channels);
    }
    return writer;
}

static uint8_t *row_at(const Writer *writer, int plane, int y) {
    size_t row = writer->is_planar ? plane * writer->height + y : (size_t)y * writer->channels;
    return writer->destination + row * writer->row_pitch * writer->element_size;
}

static void put_values(const Writer *writer, int plane, int y, const uint8_t *values,
                       size_t count) {
    const Conversion *conversion = &writer->conversions[plane];
    if (conversion->dtype == DTYPE_U8)
        memcpy(row_at(writer, plane, y), values, count);
    else
        writer->kernels->convert(conversion, values, count, row_at(writer, plane, y));
}

static void put_planes(const Writer *writer, int y, size_t pitch, size_t count) {
    for (int c = 0; c < writer->channels; c++)
        put_values(writer, c, y, writer->planes + c * pitch, count);
}

void writer_put_sum(const Writer *writer, int y, const RowSum *sum, size_t pitch) {
    const Kernels *kernels = writer->kernels;
    const Conversion *conversions = writer->conversions;
    size_t width = writer->width;
    if (writer->is_planar && conversions->streams && kernels->stream_rows) {
        for (int c = 0; c < writer->channels; c++)
            kernels->stream_rows(sum, c * pitch, width, &conversions[c], row_at(writer, c, y));
        return;
    }
    kernels->sum_rows(sum, writer->channels * pitch, writer->planes);
    if (writer->is_planar) {
        put_planes(writer, y, pitch, width);
    } else if (conversions->dtype == DTYPE_U8) {
        kernels->join(writer->planes, pitch, width, row_at(writer, 0, y));
    } else {
        kernels->join(writer->planes, pitch, width, writer->pixels);
        put_values(writer, 0, y, writer->pixels, 3 * width);
    }
}

void writer_put_pixels(const Writer *writer, int y, int rows, const uint8_t *pixels) {
    size_t count = writer->width * rows;
    if (writer->is_planar && writer->channels == 3) {
        writer->kernels->split(pixels, count, writer->planes, plane_pitch(count));
        put_planes(writer, y, plane_pitch(count), count);
    } else {
        put_values(writer, 0, y, pixels, writer->channels * count);
    }
}

void writer_finish(const Writer *writer) {
    if (writer->conversions[0].streams)
        writer->kernels->fence();
}
