/* The CPU core takes a row in tiles: runs of elements that stay in the cache while boxes are
 * painted over each other. */
#pragma once

#include "core/spans.h"

/* Whole pixels and cache lines. Shorter tiles pay more for each call of oneDNN. */
enum { TILE_ELEMENTS = 3 * 8192 };

typedef struct {
    const Spans *spans;
    const CoreJob *job;
    const uint8_t *input; /* the batch's first row */
    size_t begin, end;    /* within a row; `begin` is a multiple of TILE_ELEMENTS */
} Tile;

/* Sets those of the tile's `values` that lie inside `clip` to the row's, normalised, erased and
 * padded, times `weight`. */
void tile_paint(const Tile *tile, int row, CoreBox clip, float weight, float *values);
