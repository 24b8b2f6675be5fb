#include "kernel/store.h"

#include "kernel/writer.h"

/* Rows are handled in strips of about this many pixels: few calls for a small image, and little
 * enough for the first-level cache. */
enum { STRIP_PIXELS = 2048 };

/* Batches of smaller images tend to fit in the cache, where their reader finds them. */
enum { LEAST_STREAMED_BYTES = 64 << 10 };

/* Streaming pays only for whole cache lines. */
bool store_should_stream(const Store *store, size_t width, size_t height, size_t channels) {
    size_t plane_row = width * dtype_size(store->dtype);
    return store->is_final && store->dtype != DTYPE_U8 &&
           ((uintptr_t)store->destination | plane_row) % CACHE_LINE == 0 &&
           plane_row * height * channels >= LEAST_STREAMED_BYTES;
}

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
