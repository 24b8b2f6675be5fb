/* Source rows enter a small ring, one by one, and each row of the result comes from a weighted sum
 * of ring rows, and goes straight out. So all but the source and the destination stays in the
 * first-level cache.
 *
 * Each pass rounds to bytes, so their order shows, and it is Pillow's. The horizontal pass runs on
 * rows as they enter the ring, or else on their sums. */
#include "kernel/resize.h"

#include "kernel/image_store.h"
#include "kernel/writer.h"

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

/* The horizontal pass. */
typedef struct {
    const Kernels *kernels;
    ColumnTaps taps;
    int width, channels; /* of the rows that it takes */
    uint8_t *planes;     /* of the row at hand */
} ColumnPass;

static ColumnPass columns_start(const Kernels *kernels, const Axis *axis, bool reversed,
                                const Image *source, Arena *scratch) {
    ColumnPass pass = {kernels, column_taps(axis, reversed, scratch), source->width,
                       source->channels, arena_alloc(scratch, 3 * plane_pitch(source->width))};
    kernels->plan_columns(&pass.taps, scratch);
    return pass;
}

static void columns_filter(const ColumnPass *pass, const uint8_t *pixels, Spread *planes) {
    size_t pitch = plane_pitch(pass->width);
    if (pass->channels == 3) {
        pass->kernels->split(pixels, pass->width, pass->planes, pitch);
        pixels = pass->planes;
    }
    pass->kernels->filter_columns(&pass->taps, pixels, pitch, pass->channels, planes);
}

/* The vertical pass, and the latest source rows. */
typedef struct {
    const Kernels *kernels;
    const Image *source;
    const ColumnPass *columns; /* that rows take as they enter; NULL for none */
    RowTaps taps;
    size_t row_size;
    Spread **rows; /* a ring of `taps.longest`, laid out twice so that any run of it is an array */
    int next_slot, next_row;
} RowRing;

static RowRing ring_start(const Kernels *kernels, const Axis *axis, const Image *source,
                          const ColumnPass *columns, Arena *scratch) {
    RowRing ring = {kernels, source, columns, .taps = row_taps(axis, scratch)};
    size_t capacity = ring.taps.longest, channels = source->channels;
    ring.row_size =
        columns ? columns->taps.count * channels : ROUND_UP(source->width * channels, COLUMN_GROUP);
    ring.rows = arena_alloc(scratch, 2 * sizeof *ring.rows * capacity);
    Spread *values = arena_alloc(scratch, capacity * ring.row_size * sizeof *values);
    for (size_t i = 0; i < capacity; i++)
        ring.rows[i] = ring.rows[capacity + i] = values + i * ring.row_size;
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

static void enter_next_row(RowRing *ring) {
    prefetch_row(ring->source, ring->next_row + ROWS_AHEAD);
    const uint8_t *pixels = image_row(ring->source, ring->next_row++);
    if (ring->columns)
        columns_filter(ring->columns, pixels, ring->rows[ring->next_slot]);
    else
        ring->kernels->spread(pixels, ring->row_size, ring->rows[ring->next_slot]);
    ring->next_slot = ring->next_slot + 1 == ring->taps.longest ? 0 : ring->next_slot + 1;
}

/* What makes row `y`. Rows must be asked for in order. */
static RowSum ring_sum(RowRing *ring, int y) {
    const RowTaps *taps = &ring->taps;
    int length = taps->length[y];
    ring->next_row = MAX(ring->next_row, taps->first[y]);
    while (ring->next_row < taps->first[y] + length)
        enter_next_row(ring);
    return (RowSum){.rows = (const Spread **)ring->rows + ring->next_slot + taps->longest - length,
                    .weights = taps->weights + (size_t)y * taps->longest,
                    .length = length,
                    .start = taps->starts[y],
                    .clamps = taps->clamps};
}

static void store_columns_first(RowRing *ring, const Writer *writer, bool flip_y) {
    int height = ring->taps.count;
    for (int y = 0; y < height; y++) {
        RowSum sum = ring_sum(ring, y);
        writer_put_sum(writer, flip_y ? height - 1 - y : y, &sum, ring->columns->taps.count);
    }
}

static void store_rows_first(RowRing *ring, const ColumnPass *columns, const Writer *writer,
                             bool flip_y, Arena *scratch) {
    int height = ring->taps.count;
    size_t pitch = columns->taps.count;
    uint8_t *pixels = arena_alloc(scratch, ring->row_size);
    Spread *planes = arena_alloc(scratch, pitch * columns->channels * sizeof *planes);
    RowSum copy = {.rows = (const Spread *[]){planes},
                   .weights = (uint32_t[]){spread_weight(1 << WEIGHT_SHIFT)},
                   .length = 1,
                   .start = spread_shortfall(1 << WEIGHT_SHIFT)};
    for (int y = 0; y < height; y++) {
        RowSum sum = ring_sum(ring, y);
        ring->kernels->sum_rows(&sum, ring->row_size, pixels);
        columns_filter(columns, pixels, planes);
        writer_put_sum(writer, flip_y ? height - 1 - y : y, &copy, pitch);
    }
}

static void filter_and_store(SimdLevel simd, Axis horizontal, Axis vertical, bool is_rows_first,
                             const Image *region, const Store *store, Arena *scratch) {
    Kernels kernels = kernels_for(simd);
    for (int y = 0; y < ROWS_AHEAD; y++)
        prefetch_row(region, y);
    ColumnPass columns = columns_start(&kernels, &horizontal, store->flip_x, region, scratch);
    RowRing ring =
        ring_start(&kernels, &vertical, region, is_rows_first ? NULL : &columns, scratch);
    Writer writer = writer_start(&kernels, store, horizontal.count, vertical.count,
                                 region->channels, 1, scratch);
    if (is_rows_first)
        store_rows_first(&ring, &columns, &writer, store->flip_y, scratch);
    else
        store_columns_first(&ring, &writer, store->flip_y);
    writer_finish(&writer);
}

void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch) {
    if (resize->width == resize->source_width && resize->height == resize->source_height &&
        !resize->x.step) {
        image_store(simd, region, store, scratch);
    } else if (resize->filter == FILTER_NEAREST) {
        Image picked = pick_nearest(resize, region, scratch);
        image_store(simd, &picked, store, scratch);
    } else {
        filter_and_store(simd, horizontal_axis(resize), vertical_axis(resize),
                         runs_rows_first(resize), region, store, scratch);
    }
}

static Axis shrunk_axis(Axis axis, int size, int corner, int divisor) {
    axis.source_size = size;
    axis.origin = (axis.origin - corner) / divisor;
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
    Image region = image_region(pixels, axes_source_region(horizontal, vertical));
    filter_and_store(simd, horizontal, vertical, false, &region, store, scratch);
}
