/* Source rows are filtered horizontally, one by one, into a small ring; each row of the result is
 * then a weighted sum of ring rows, and goes straight out. So all but the source and the
 * destination stays in the first-level cache.
 *
 * Between the passes values are clamped, as Pillow's are, but not rounded. Pillow's rounding moves
 * a result by less than 1 under every filter, so the two never differ by more than 1; rounding
 * here too, with weights of another precision, would allow 2. */
#include "kernel/resize.h"

#include "kernel/writer.h"

static Rect source_region(Axis horizontal, Axis vertical) {
    Span x = axis_source_span(&horizontal), y = axis_source_span(&vertical);
    return (Rect){x.begin, y.begin, x.end - x.begin, y.end - y.begin};
}

Rect resize_source_region(const Resize *resize) {
    return source_region(horizontal_axis(resize), vertical_axis(resize));
}

static Image pick_nearest(const Resize *resize, const Image *region, Arena *scratch) {
    Axis horizontal = horizontal_axis(resize), vertical = vertical_axis(resize);
    const int32_t *columns = axis_nearest(&horizontal, scratch);
    const int32_t *rows = axis_nearest(&vertical, scratch);
    Image picked = image_alloc(scratch, horizontal.count, vertical.count, region->channels);
    for (int y = 0; y < picked.height; y++) {
        const uint8_t *row = image_row(region, rows[y]);
        uint8_t *out = image_row(&picked, y);
        if (picked.channels == 1) {
            for (int x = 0; x < picked.width; x++)
                out[x] = row[columns[x]];
        } else {
            for (int x = 0; x < picked.width; x++) /* the fourth byte is overwritten, or slack */
                memcpy(out + 3 * x, row + 3 * columns[x], 4);
        }
    }
    return picked;
}

/* The latest source rows after the horizontal pass. */
typedef struct {
    const Kernels *kernels;
    const Image *source;
    ColumnTaps taps;
    uint8_t *planes; /* of the row at hand */
    float **rows;    /* a ring, laid out twice so that any run of it is an array */
    int capacity, next_slot, next_row;
} RowRing;

static RowRing ring_start(const Kernels *kernels, const Image *source, const ColumnTaps *taps,
                          int capacity, Arena *scratch) {
    RowRing ring = {kernels, source, *taps, .capacity = capacity};
    kernels->plan_columns(&ring.taps, scratch);
    ring.planes = arena_alloc(scratch, 3 * plane_pitch(source->width));
    ring.rows = arena_alloc(scratch, 2 * sizeof *ring.rows * capacity);
    size_t row_size = (size_t)taps->count * source->channels;
    float *sums = arena_alloc(scratch, capacity * row_size * sizeof *sums);
    for (int i = 0; i < capacity; i++)
        ring.rows[i] = ring.rows[capacity + i] = sums + i * row_size;
    return ring;
}

/* The rows of a crop are too short for the hardware's prefetcher to get ahead. */
enum { ROWS_AHEAD = 3 };

/* Always inlined: GCC takes a function that only prefetches to do nothing, and drops the call. */
static inline __attribute__((always_inline)) void prefetch_row(const Image *image, int y) {
    if (y >= image->height)
        return;
    const uint8_t *row = image_row(image, y);
    for (int i = 0; i < image->width * image->channels + CACHE_LINE - 1; i += CACHE_LINE)
        __builtin_prefetch(row + i);
}

static void filter_next_row(RowRing *ring) {
    const Image *source = ring->source;
    prefetch_row(source, ring->next_row + ROWS_AHEAD);
    const uint8_t *planes = image_row(source, ring->next_row++);
    size_t pitch = plane_pitch(source->width);
    if (source->channels == 3) {
        ring->kernels->split(planes, source->width, ring->planes, pitch);
        planes = ring->planes;
    }
    ring->kernels->filter_columns(&ring->taps, planes, pitch, source->channels,
                                  ring->rows[ring->next_slot]);
    ring->next_slot = ring->next_slot + 1 == ring->capacity ? 0 : ring->next_slot + 1;
}

/* Neither end of the run may lie before that of the last call. */
static const float **ring_rows(RowRing *ring, int first, int length) {
    while (ring->next_row < first + length)
        filter_next_row(ring);
    return (const float **)ring->rows + ring->next_slot + ring->capacity - length;
}

static void filter_and_store(const Kernels *kernels, Axis horizontal, Axis vertical,
                             const Image *region, const Store *store, Arena *scratch) {
    int height = vertical.count, channels = region->channels;
    for (int y = 0; y < ROWS_AHEAD; y++)
        prefetch_row(region, y);
    ColumnTaps columns = column_taps(&horizontal, store->flip_x, scratch);
    RowTaps taps = row_taps(&vertical, columns.shift, scratch);
    RowRing ring = ring_start(kernels, region, &columns, taps.longest, scratch);
    Writer writer = writer_start(kernels, store, horizontal.count, height, channels, 1, scratch);
    RowSum sum = {.weights = arena_alloc(scratch, taps.longest * sizeof *sum.weights)};
    for (int y = 0; y < height; y++) {
        sum.length = taps.length[y];
        sum.rows = ring_rows(&ring, taps.first[y], sum.length);
        for (int tap = 0; tap < sum.length; tap++)
            sum.weights[tap] = taps.weights[(size_t)tap * height + y];
        writer_put_sum(&writer, store->flip_y ? height - 1 - y : y, &sum, columns.count);
    }
    writer_finish(&writer);
}

void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch) {
    if (resize->width == resize->source_width && resize->height == resize->source_height) {
        image_store(simd, region, store, scratch);
    } else if (resize->filter == FILTER_NEAREST) {
        Image picked = pick_nearest(resize, region, scratch);
        image_store(simd, &picked, store, scratch);
    } else {
        Kernels kernels = kernels_for(simd);
        filter_and_store(&kernels, horizontal_axis(resize), vertical_axis(resize), region, store,
                         scratch);
    }
}

static Axis shrunk_axis(Axis axis, int size, int corner, int divisor) {
    axis.source_size = size;
    axis.origin = -(double)corner / divisor;
    axis.step /= divisor;
    return axis;
}

void resize_store_shrunk(SimdLevel simd, const Resize *resize, const ShrunkImage *shrunk,
                         const Store *store, Arena *scratch) {
    const Image *pixels = &shrunk->pixels;
    Axis horizontal =
        shrunk_axis(horizontal_axis(resize), pixels->width, shrunk->left, shrunk->divisor);
    Axis vertical =
        shrunk_axis(vertical_axis(resize), pixels->height, shrunk->top, shrunk->divisor);
    Image region = image_region(pixels, source_region(horizontal, vertical));
    Kernels kernels = kernels_for(simd);
    filter_and_store(&kernels, horizontal, vertical, &region, store, scratch);
}
