/* Canvases whose pixels are made only when they are read, and only those: a sheet with other
 * canvases on it, and a warp of that. So a crop that follows decodes only what it shows. */
#pragma once

#include "kernel/warp.h"
#include "transform/view/canvas.h"

typedef struct {
    Canvas canvas;
    int left, top; /* on the sheet, whose edges cut it off */
} CollagePiece;

typedef struct {
    Size size;
    Padding blank;       /* only its fills count */
    CollagePiece *tiles; /* one or more, of one kind of pixel; they last as long as their arena */
    int count;
    /* A bilinear warp that only scales and shifts, with the same fill, may join each tile's pending
     * resize. That moves nothing, but the pixels are interpolated once, not twice. */
    bool resizes_once;
} Sheet;

Canvas canvas_of_sheet(const Sheet *sheet);

/* Makes it `size`. */
bool canvas_warp(Canvas *canvas, const Warp *warp, Size size, Error *error);
