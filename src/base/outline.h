/* An object's shape: polygons and runs, whose union is its mask. It is a few bytes for each corner
 * or run, which need no alignment and may be stored. No bytes make an empty mask. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/image.h"

/* Each of the next two appends to an outline that may start anywhere in the buffer. */

/* `xy` has two numbers for each corner: pixels, or fractions of the image's sides. False, with
 * nothing added, if one is no number, or lies over 1e8 pixels or sides away. */
bool outline_add_polygon(Buffer *outline, const double *xy, size_t corner_count, bool in_fractions);
/* COCO's runs: down the columns of an image of `size`, with zeros first. False, with nothing added,
 * if they are more than its pixels. */
bool outline_add_runs(Buffer *outline, Size size, const uint32_t *runs, size_t count);

typedef struct {
    double *xy; /* two for each corner, in pixels */
    size_t corner_count;
} Polygon;

/* Takes the next part off an outline on an image of `size`, into the arena. False where that is
 * runs, or damaged. */
bool outline_take_polygon(Bytes *outline, Size size, Arena *arena, Polygon *polygon);

/* The pixels from `left` and `top` up to, but without, `right` and `bottom`. */
typedef struct {
    int32_t left, top, right, bottom;
} Bar;

/* A mask, as the union of bars, which may overlap. None is empty. */
typedef struct {
    Bar *items;
    size_t count, capacity;
} Bars;

/* Leaves an empty bar out. Growing moves the items into the arena. */
void bars_add(Bars *bars, Bar bar, Arena *arena);

/* The mask that pycocotools makes of it for an image of `size`, in the arena. The outline may be
 * any bytes; errors give the cause alone. */
bool outline_trace(Bytes outline, Size size, Arena *arena, Bars *bars, Error *error);
/* Says that LIMIT_MASK_RUNS is passed, and returns false. */
bool outline_fail_too_fine(Error *error);
