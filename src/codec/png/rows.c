#include "codec/png/rows.h"

#include "codec/png/chunks.h"

/* A pixel of up to 4 bytes. Each depends on the one before, so vectors can't go further. */
typedef int16_t Lanes __attribute__((vector_size(16)));

static inline Lanes load_pixel(const uint8_t *at) {
    typedef uint8_t Wide __attribute__((vector_size(16)));
    typedef uint32_t Words __attribute__((vector_size(16)));
    Wide bytes = (Wide)(Words){load_le32(at)};
#define WITH_ZEROS 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#if __has_builtin(__builtin_shufflevector)
    return (Lanes)__builtin_shufflevector(bytes, (Wide){0}, WITH_ZEROS);
#else /* GCC before 12 */
    return (Lanes)__builtin_shuffle(bytes, (Wide){0}, (Wide){WITH_ZEROS});
#endif
}

static inline Lanes magnitude(Lanes x) {
    Lanes sign = x >> 15;
    return (x ^ sign) - sign;
}

static inline Lanes choose(Lanes mask, Lanes yes, Lanes no) {
    return (mask & yes) | (~mask & no);
}

static inline Lanes predict_left(Lanes left, Lanes up, Lanes corner) {
    (void)up;
    (void)corner;
    return left;
}

static inline Lanes predict_average(Lanes left, Lanes up, Lanes corner) {
    (void)corner;
    return (left + up) >> 1;
}

/* Whichever neighbour is nearest to left + up - corner. */
static inline Lanes predict_paeth(Lanes left, Lanes up, Lanes corner) {
    Lanes to_left = magnitude(up - corner);
    Lanes to_up = magnitude(left - corner);
    Lanes to_corner = magnitude(up - corner + left - corner);
    Lanes other = choose(to_up > to_corner, corner, up);
    return choose((to_left > to_up) | (to_left > to_corner), other, left);
}

typedef Lanes Predictor(Lanes left, Lanes up, Lanes corner);

/* Stores 4 bytes a pixel, so the row needs slack, and `filtered` lies apart from it. */
static inline __attribute__((always_inline)) void unfilter_with(Predictor *predict,
                                                                const uint8_t *filtered,
                                                                const uint8_t *above, uint8_t *row,
                                                                size_t length, int size) {
    typedef uint8_t Narrow __attribute__((vector_size(8)));
    Lanes left = {0};
    Lanes corner = {0};
    for (size_t at = 0; at < length; at += size) {
        Lanes up = load_pixel(above + at);
        left = (load_pixel(filtered + at) + predict(left, up, corner)) & 255;
        corner = up;
        Narrow bytes = __builtin_convertvector(left, Narrow);
        memcpy(row + at, &bytes, 4);
    }
}

enum { FILTER_NONE, FILTER_LEFT, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

static bool unfilter(int filter, const uint8_t *restrict filtered, const uint8_t *above,
                     uint8_t *row, size_t length, int size) {
    if (filter == FILTER_NONE)
        memcpy(row, filtered, length);
    else if (filter == FILTER_LEFT)
        unfilter_with(predict_left, filtered, above, row, length, size);
    else if (filter == FILTER_UP)
        for (size_t at = 0; at < length; at++)
            row[at] = filtered[at] + above[at];
    else if (filter == FILTER_AVERAGE)
        unfilter_with(predict_average, filtered, above, row, length, size);
    else if (filter == FILTER_PAETH)
        unfilter_with(predict_paeth, filtered, above, row, length, size);
    return filter <= FILTER_PAETH;
}

/* The first run of IDAT chunks, joined. */
static Bytes join_data(Bytes file, Arena *arena) {
    uint8_t *joined = arena_alloc(arena, file.size);
    size_t size = 0;
    PngChunk chunk;
    for (size_t at = PNG_FIRST_CHUNK; png_next_chunk(file, &at, &chunk);) {
        if (png_chunk_is(chunk, "IDAT")) {
            memcpy(joined + size, chunk.data.data, chunk.data.size);
            size += chunk.data.size;
        } else if (size) {
            break;
        }
    }
    return (Bytes){joined, size};
}

static void to_host_order(uint8_t *samples, size_t size) {
    for (size_t at = 0; at < size; at += 2)
        memcpy(samples + at, &(uint16_t){load_be16(samples + at)}, 2);
}

bool png_read_plain_rows(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena,
                         Raster *raster) {
    int size = (int)raster_pixel_size(raster);
    size_t length = (size_t)raster->area.width * size;
    size_t filtered_size = (1 + length) * raster->area.height;
    /* One buffer serves both: a row of zeros, then each row is undone into the place of the one
     * before it, with room for a pixel's store to spill. */
    size_t lead = 2 * length + sizeof(uint32_t);
    uint8_t *zeros = memset(arena_alloc(arena, lead + filtered_size), 0, length);
    uint8_t *filtered = zeros + lead;
    Bytes data = join_data(file, arena);
    if (libdeflate_zlib_decompress(inflater, data.data, data.size, filtered, filtered_size, NULL) !=
        LIBDEFLATE_SUCCESS)
        return false;
    raster->pixels = zeros + length;
    raster->stride = (ptrdiff_t)length;
    for (int y = 0; y < raster->area.height; y++, filtered += 1 + length)
        if (!unfilter(filtered[0], filtered + 1, raster_row(raster, y - 1), raster_row(raster, y),
                      length, size))
            return false;
    if (raster->format == PIXEL_BANDS && raster->dtype == DTYPE_U16)
        to_host_order(raster->pixels, length * raster->area.height);
    return true;
}
