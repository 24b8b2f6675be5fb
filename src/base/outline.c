/* An outline is a series of parts: a kind, the size of the rest, and the rest, all in varints. A
 * polygon has the steps from corner to corner, and runs follow their image's width and height. */
#include "base/outline.h"

#include <math.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/varint.h"

typedef enum { PART_FIFTHS, PART_BILLIONTHS, PART_RUNS } PartKind;

/* pycocotools rounds corners to fifths of a pixel, so nothing finer shows in a mask. */
enum { FIFTHS = 5, MIDDLE_FIFTH = 2 };
static const double BILLION = 1e9, FARTHEST = 1e8;

static int32_t to_fifths(double pixels) {
    return (int32_t)(FIFTHS * pixels + 0.5);
}

/* The part's numbers are written behind room for its head, and then moved up to it. */
static uint8_t *begin_part(Buffer *outline, size_t number_count) {
    buffer_reserve(outline, outline->size + (number_count + 2) * VARINT_MAX_SIZE);
    return outline->data + outline->size + 2 * (size_t)VARINT_MAX_SIZE;
}

static void end_part(Buffer *outline, PartKind kind, const uint8_t *start, const uint8_t *end) {
    uint8_t *at = varint_store(varint_store(outline->data + outline->size, kind), end - start);
    memmove(at, start, end - start);
    outline->size = at + (end - start) - outline->data;
}

bool outline_add_polygon(Buffer *outline, const double *xy, size_t corner_count,
                         bool in_fractions) {
    uint8_t *start = begin_part(outline, 2 * corner_count), *end = start;
    int64_t before[2] = {0};
    for (size_t i = 0; i < 2 * corner_count; i++) {
        if (!(fabs(xy[i]) <= FARTHEST))
            return false;
        int64_t number = in_fractions ? llrint(xy[i] * BILLION) : to_fifths(xy[i]);
        end = varint_store(end, zigzag_fold(number - before[i % 2]));
        before[i % 2] = number;
    }
    end_part(outline, in_fractions ? PART_BILLIONTHS : PART_FIFTHS, start, end);
    return true;
}

bool outline_add_runs(Buffer *outline, Size size, const uint32_t *runs, size_t count) {
    uint8_t *start = begin_part(outline, count + 2);
    uint8_t *end = varint_store(varint_store(start, size.width), size.height);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        end = varint_store(end, runs[i]);
        total += runs[i];
    }
    if (total > (uint64_t)size.width * size.height)
        return false;
    end_part(outline, PART_RUNS, start, end);
    return true;
}

static void bars_reserve(Bars *bars, size_t more, Arena *arena) {
    if (bars->count + more <= bars->capacity)
        return;
    bars->capacity = 2 * bars->count + more;
    Bar *items = arena_alloc(arena, bars->capacity * sizeof *items);
    bars->items = bars->count ? memcpy(items, bars->items, bars->count * sizeof *items) : items;
}

void bars_add(Bars *bars, Bar bar, Arena *arena) {
    if (bar.left >= bar.right || bar.top >= bar.bottom)
        return;
    bars_reserve(bars, 1, arena);
    bars->items[bars->count++] = bar;
}

typedef struct {
    Size size;
    Arena *arena;
    Bars bars;
    Error *error;
} Tracing;

static bool fail_as_damaged(const Tracing *tracing) {
    return FAIL(tracing->error, ERROR_DATA, "an outline is damaged");
}

bool outline_fail_too_fine(Error *error) {
    return FAIL(error, ERROR_DATA, "they have over %d runs of pixels, which is the limit",
                LIMIT_MASK_RUNS);
}

static bool make_room(Tracing *tracing, uint64_t more) {
    if (tracing->bars.count + more > LIMIT_MASK_RUNS)
        return outline_fail_too_fine(tracing->error);
    bars_reserve(&tracing->bars, more, tracing->arena);
    return true;
}

static void add_bar(Tracing *tracing, Bar bar) {
    bars_add(&tracing->bars, bar, tracing->arena);
}

static bool trace_runs(Tracing *tracing, Bytes rest) {
    uint64_t width, height, run;
    if (!varint_take(&rest, &width) || !varint_take(&rest, &height))
        return fail_as_damaged(tracing);
    if (width != (uint64_t)tracing->size.width || height != (uint64_t)tracing->size.height)
        return FAIL(tracing->error, ERROR_DATA, "a mask is %dx%d, but the image is %dx%d",
                    (int)width, (int)height, tracing->size.width, tracing->size.height);
    int32_t rows = (int32_t)height;
    bool is_set = false;
    for (uint64_t at = 0; rest.size; at += run, is_set = !is_set) {
        if (!varint_take(&rest, &run) || run > width * height - at)
            return fail_as_damaged(tracing);
        if (!is_set)
            continue;
        if (!make_room(tracing, 3))
            return false;
        int32_t first = (int32_t)at / rows, last = (int32_t)(at + run) / rows;
        int32_t top = (int32_t)at % rows, bottom = (int32_t)(at + run) % rows;
        add_bar(tracing, (Bar){first, top, first + 1, first == last ? bottom : rows});
        add_bar(tracing, (Bar){first + 1, 0, last, rows});
        add_bar(tracing, (Bar){last, 0, last + 1, first == last ? 0 : bottom});
    }
    return true;
}

/* In fifths of a pixel. */
typedef struct {
    int32_t x, y;
} Corner;

/* The columns from `begin` up to `end`. */
typedef struct {
    int32_t begin, end;
} ColumnRange;

/* How many of the image's `count` columns or rows have their middle before `fifths`. */
static int32_t middles_before(int32_t fifths, int32_t count) {
    return CLAMP((fifths + FIFTHS - 1 - MIDDLE_FIFTH) / FIFTHS, 0, count);
}

static ColumnRange columns_between(int32_t a, int32_t b, int32_t width) {
    return (ColumnRange){middles_before(MIN(a, b), width), middles_before(MAX(a, b), width)};
}

/* An edge as pycocotools walks it: upwards along its longer axis, a fifth at a time. */
typedef struct {
    bool is_steep;
    int32_t along, across, length; /* where it starts on the two axes */
    double slope;
} Edge;

static Edge edge_between(Corner a, Corner b) {
    bool is_steep = abs(b.y - a.y) > abs(b.x - a.x);
    if (is_steep) {
        a = (Corner){a.y, a.x};
        b = (Corner){b.y, b.x};
    }
    Corner low = a.x < b.x ? a : b, high = a.x < b.x ? b : a;
    return (Edge){is_steep, low.x, low.y, high.x - low.x,
                  (double)(high.y - low.y) / (high.x - low.x)};
}

static int32_t across_at(const Edge *edge, int32_t step) {
    return (int32_t)(edge->across + edge->slope * step + 0.5);
}

/* The lesser y of the step that goes between x and x + 1. */
static int32_t crossing_of(const Edge *edge, int32_t x) {
    if (!edge->is_steep)
        return MIN(across_at(edge, x - edge->along), across_at(edge, x + 1 - edge->along));
    /* Rounding decides near a tie, so the estimate is checked against the walk itself. */
    bool rises = edge->slope > 0;
    int32_t step = (int32_t)((x + 0.5 - edge->across) / edge->slope);
    while (step > 0 && (across_at(edge, step) > x) == rises)
        step--;
    while (step < edge->length && (across_at(edge, step + 1) > x) != rises)
        step++;
    return edge->along + step;
}

static int compare_rows(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Each crossing of a column's middle turns the pixels below it on or off. */
static void add_column(Tracing *tracing, int32_t x, int32_t *rows, size_t count) {
    if (count > 2)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i + 1 < count; i += 2)
        add_bar(tracing, (Bar){x, MIN(rows[i], rows[i + 1]), x + 1, MAX(rows[i], rows[i + 1])});
}

/* The first corner is there again after the last. */
static bool trace_corners(Tracing *tracing, const Corner *corners, size_t count) {
    int32_t width = tracing->size.width;
    ColumnRange all = {width, 0};
    uint64_t crossings = 0;
    for (size_t i = 0; i < count; i++) {
        ColumnRange own = columns_between(corners[i].x, corners[i + 1].x, width);
        all = (ColumnRange){MIN(all.begin, own.begin), MAX(all.end, own.end)};
        crossings += own.end - own.begin;
    }
    if (!crossings || !make_room(tracing, crossings / 2))
        return !crossings;
    /* Where each column's next crossing goes among `rows`. */
    uint32_t *next = arena_calloc(tracing->arena, all.end - all.begin + 1, sizeof *next);
    for (size_t i = 0; i < count; i++) {
        ColumnRange own = columns_between(corners[i].x, corners[i + 1].x, width);
        for (int32_t x = own.begin; x < own.end; x++)
            next[x - all.begin + 1]++;
    }
    for (int32_t i = 0; i < all.end - all.begin; i++)
        next[i + 1] += next[i];
    int32_t *rows = arena_alloc(tracing->arena, crossings * sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        ColumnRange own = columns_between(corners[i].x, corners[i + 1].x, width);
        if (own.begin == own.end)
            continue;
        Edge edge = edge_between(corners[i], corners[i + 1]);
        for (int32_t x = own.begin; x < own.end; x++)
            rows[next[x - all.begin]++] =
                middles_before(crossing_of(&edge, FIFTHS * x + MIDDLE_FIFTH), tracing->size.height);
    }
    for (uint32_t i = 0, start = 0; i < (uint32_t)(all.end - all.begin); start = next[i++])
        add_column(tracing, all.begin + (int32_t)i, rows + start, next[i] - start);
    return true;
}

static bool take_pixels(Bytes *rest, PartKind kind, int side, uint64_t *sum, double *pixels) {
    uint64_t step;
    if (!varint_take(rest, &step))
        return false;
    *sum += (uint64_t)zigzag_unfold(step);
    double number = (double)(int64_t)*sum;
    *pixels = kind == PART_FIFTHS ? number / FIFTHS : number / BILLION * side;
    return fabs(*pixels) <= FARTHEST;
}

static bool take_fifths(Bytes *rest, PartKind kind, int side, uint64_t *sum, int32_t *fifths) {
    double pixels;
    if (!take_pixels(rest, kind, side, sum, &pixels))
        return false;
    *fifths = kind == PART_FIFTHS ? (int32_t)(int64_t)*sum : to_fifths(pixels);
    return true;
}

static bool take_part(Bytes *outline, PartKind *kind, Bytes *part) {
    uint64_t number;
    if (!varint_take(outline, &number) || number > PART_RUNS)
        return false;
    *kind = (PartKind)number;
    return varint_take_bytes(outline, part);
}

bool outline_take_polygon(Bytes *outline, Size size, Arena *arena, Polygon *polygon) {
    PartKind kind;
    Bytes rest;
    if (!take_part(outline, &kind, &rest) || kind == PART_RUNS)
        return false;
    *polygon = (Polygon){arena_alloc(arena, (rest.size + 1) * sizeof *polygon->xy), 0};
    uint64_t sums[2] = {0};
    size_t count = 0;
    for (; rest.size; count++) {
        if (!take_pixels(&rest, kind, count % 2 ? size.height : size.width, &sums[count % 2],
                         &polygon->xy[count]))
            return false;
    }
    polygon->corner_count = count / 2;
    return true;
}

static bool trace_polygon(Tracing *tracing, PartKind kind, Bytes rest) {
    Corner *corners = arena_alloc(tracing->arena, (rest.size / 2 + 1) * sizeof *corners);
    size_t count = 0;
    for (uint64_t x = 0, y = 0; rest.size; count++) {
        if (!take_fifths(&rest, kind, tracing->size.width, &x, &corners[count].x) ||
            !take_fifths(&rest, kind, tracing->size.height, &y, &corners[count].y))
            return fail_as_damaged(tracing);
    }
    if (!count)
        return true;
    corners[count] = corners[0];
    return trace_corners(tracing, corners, count);
}

bool outline_trace(Bytes outline, Size size, Arena *arena, Bars *bars, Error *error) {
    Tracing tracing = {size, arena, .error = error};
    while (outline.size) {
        PartKind kind;
        Bytes part;
        if (!take_part(&outline, &kind, &part))
            return fail_as_damaged(&tracing);
        if (!(kind == PART_RUNS ? trace_runs(&tracing, part) : trace_polygon(&tracing, kind, part)))
            return false;
    }
    *bars = tracing.bars;
    return true;
}
