#include "kernel/image_store.h"

#include "kernel/writer.h"

/* Rows are handled in strips of about this many pixels: few calls for a small image, and little
 * enough for the first-level cache. */
enum { STRIP_PIXELS = 2048 };

void image_store(SimdLevel simd, const Image *image, const Store *store, Arena *scratch) {
    Kernels kernels = kernels_for(simd);
    int width = image->width, height = image->height, channels = image->channels;
    int strip_rows = store->row_pitch ? 1 : CLAMP(STRIP_PIXELS / width, 1, height);
    Writer writer = writer_start(&kernels, store, width, height, channels, strip_rows, scratch);
    Image strip = image_alloc(scratch, width, strip_rows, channels);
    bool is_ready = !store->flip_x && !store->flip_y && image->stride == strip.stride;
    for (int top = 0; top < height; top += strip_rows) {
        int rows = MIN(strip_rows, height - top);
        for (int y = 0; y < rows && !is_ready; y++) {
            const uint8_t *row = image_row(image, store->flip_y ? height - 1 - top - y : top + y);
            if (store->flip_x)
                kernels.mirror(row, width, channels, image_row(&strip, y));
            else
                memcpy(image_row(&strip, y), row, strip.stride);
        }
        writer_put_pixels(&writer, top, rows, is_ready ? image_row(image, top) : strip.pixels);
    }
    writer_finish(&writer);
}

/* Streams the whole cache lines in its middle. Each part starts at a pixel's first channel. */
static void cast_run(const Kernels *kernels, Conversion conversion, const uint8_t *values,
                     size_t count, uint8_t *out) {
    size_t size = dtype_size(conversion.dtype), line = CACHE_LINE / size;
    size_t head = -(uintptr_t)out % CACHE_LINE / size;
    while (head % 3)
        head += line;
    size_t tail = 0;
    if (conversion.streams && head < count) {
        tail = count - (count - head) % (3 * line);
        kernels->convert(&conversion, values + head, tail - head, out + head * size);
        conversion.streams = false;
        kernels->convert(&conversion, values, head, out);
    }
    conversion.streams = false;
    kernels->convert(&conversion, values + tail, count - tail, out + tail * size);
}

void store_cast(SimdLevel simd, const uint8_t *bytes, Size size, int channels, Size padded,
                const Store *store) {
    Kernels kernels = kernels_for(simd);
    int planes = store->layout == LAYOUT_NCHW ? channels : 1;
    size_t element = dtype_size(store->dtype), count = (size_t)size.width * (channels / planes);
    size_t out_row = element * padded.width * (channels / planes);
    int rows_a_run = size.width == padded.width ? size.height : 1;
    bool streams = out_row * padded.height * planes >= LEAST_STREAMED_BYTES;
    uint8_t *out = store->destination;
    for (int plane = 0; plane < planes; plane++) {
        Conversion conversion = writer_conversion(store, channels, plane);
        conversion.streams = streams;
        for (int y = 0; y < size.height; y += rows_a_run) {
            cast_run(&kernels, conversion, bytes, count * rows_a_run, out);
            memset(out + count * element, 0, out_row - count * element);
            bytes += count * rows_a_run;
            out += out_row * rows_a_run;
        }
        memset(out, 0, out_row * (padded.height - size.height));
        out += out_row * (padded.height - size.height);
    }
    if (streams)
        kernels.fence();
}
