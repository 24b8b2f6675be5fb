/* All moves but turning and shearing warps take a bar to a bar, so they touch no pixel. */
#include <math.h>

#include "kernel/masks.h"
#include "transform/view/move.h"

/* PyTorch's nearest: the source pixel that resized pixel `i` shows. */
static int32_t shown_by(int32_t i, float scale) {
    return (int32_t)((float)i * scale);
}

/* The first resized pixel that shows source pixel `edge` or a later one. */
static int32_t resized_edge(int32_t edge, int from, int to) {
    if (edge == from || from == to)
        return edge == from ? to : edge;
    float scale = (float)from / (float)to;
    int32_t i = (int32_t)((int64_t)edge * to / from);
    while (i > 0 && shown_by(i - 1, scale) >= edge)
        i--;
    while (i < to && shown_by(i, scale) < edge)
        i++;
    return i;
}

static int32_t within(double place, int side) {
    return place > 0 ? (int32_t)MIN(place, side) : 0;
}

/* The first pixel whose middle is taken to `edge` or past it. */
static int32_t stretched_edge(int32_t edge, double scale, double shift, int side) {
    return within(ceil((edge - shift) / scale - 0.5), side);
}

static Bar move_bar(const Move *move, Bar bar) {
    Size from = move->from, to = move->to;
    const double *m = move->matrix;
    switch (move->kind) {
    case MOVE_FRAME:
        return (Bar){within(bar.left - move->origin.x, to.width),
                     within(bar.top - move->origin.y, to.height),
                     within(bar.right - move->origin.x, to.width),
                     within(bar.bottom - move->origin.y, to.height)};
    case MOVE_RESIZE:
        return (Bar){resized_edge(bar.left, from.width, to.width),
                     resized_edge(bar.top, from.height, to.height),
                     resized_edge(bar.right, from.width, to.width),
                     resized_edge(bar.bottom, from.height, to.height)};
    case MOVE_FLIP_X:
        return (Bar){to.width - bar.right, bar.top, to.width - bar.left, bar.bottom};
    case MOVE_FLIP_Y:
        return (Bar){bar.left, to.height - bar.bottom, bar.right, to.height - bar.top};
    case MOVE_TRANSPOSE:
        return (Bar){bar.top, bar.left, bar.bottom, bar.right};
    default:
        return (Bar){stretched_edge(bar.left, m[0], m[2], to.width),
                     stretched_edge(bar.top, m[4], m[5], to.height),
                     stretched_edge(bar.right, m[0], m[2], to.width),
                     stretched_edge(bar.bottom, m[4], m[5], to.height)};
    }
}

static Bar bar_around(Bar a, Bar b) {
    return (Bar){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                 MAX(a.bottom, b.bottom)};
}

/* The pixels of just the part of the image that has bars. */
static uint8_t *paint_patch(Bars bars, Arena *arena, Bar *patch) {
    *patch = bars.items[0];
    for (size_t i = 1; i < bars.count; i++)
        *patch = bar_around(*patch, bars.items[i]);
    for (Bar *bar = bars.items; bar < bars.items + bars.count; bar++)
        *bar = (Bar){bar->left - patch->left, bar->top - patch->top, bar->right - patch->left,
                     bar->bottom - patch->top};
    Size size = {patch->right - patch->left, patch->bottom - patch->top};
    uint8_t *pixels = arena_alloc(arena, (size_t)size.width * size.height);
    mask_paint(mask_of_bars(bars, size, arena), size, pixels);
    return pixels;
}

/* Where the patch can show: anywhere, if it reaches the horizon. */
static Bar reach_of(const Move *move, Bar patch) {
    Size to = move->to;
    Bar reach = {to.width, to.height, 0, 0};
    for (int corner = 0; corner < 4; corner++) {
        Point at = projection_reverse(move->matrix, (Point){corner & 1 ? patch.right : patch.left,
                                                            corner & 2 ? patch.bottom : patch.top});
        if (!(move->matrix[6] * at.x + move->matrix[7] * at.y + 1 > 0))
            return (Bar){0, 0, to.width, to.height};
        reach = bar_around(reach, (Bar){within(at.x - 1, to.width), within(at.y - 1, to.height),
                                        within(at.x + 2, to.width), within(at.y + 2, to.height)});
    }
    return reach;
}

static void warp_row(const double m[8], Bar patch, const uint8_t *pixels, Bar row, uint8_t *out) {
    bool is_affine = m[6] == 0 && m[7] == 0;
    size_t width = patch.right - patch.left;
    double y = row.top + 0.5;
    for (int32_t column = row.left; column < row.right; column++) {
        double x = column + 0.5, u = m[0] * x + m[1] * y + m[2], v = m[3] * x + m[4] * y + m[5];
        if (!is_affine) {
            u /= m[6] * x + m[7] * y + 1;
            v /= m[6] * x + m[7] * y + 1;
        }
        bool is_inside = u >= patch.left && u < patch.right && v >= patch.top && v < patch.bottom;
        *out++ =
            is_inside ? pixels[((int32_t)v - patch.top) * width + ((int32_t)u - patch.left)] : 0;
    }
}

static void warp_bars(const Move *move, Bars *bars, Arena *arena) {
    Bar patch;
    const uint8_t *pixels = paint_patch(*bars, arena, &patch);
    Bar reach = reach_of(move, patch);
    size_t width = reach.right - reach.left;
    uint8_t *row = arena_alloc(arena, width + 1);
    row[width] = 0;
    bars->count = 0;
    for (int32_t y = reach.top; y < reach.bottom; y++) {
        warp_row(move->matrix, patch, pixels, (Bar){reach.left, y, reach.right, y + 1}, row);
        for (const uint8_t *on = memchr(row, 1, width); on;) {
            const uint8_t *off = rawmemchr(on, 0);
            bars_add(bars,
                     (Bar){reach.left + (int32_t)(on - row), y, reach.left + (int32_t)(off - row),
                           y + 1},
                     arena);
            on = memchr(off, 1, row + width - off);
        }
    }
}

void move_bars(const Move *move, Bars *bars, Arena *arena) {
    const double *m = move->matrix;
    bool only_stretches = m[0] > 0 && m[4] > 0 && m[1] == 0 && m[3] == 0 && m[6] == 0 && m[7] == 0;
    if (move->kind == MOVE_WARP && !only_stretches && bars->count) {
        warp_bars(move, bars, arena);
        return;
    }
    size_t count = bars->count;
    bars->count = 0;
    for (size_t i = 0; i < count; i++)
        bars_add(bars, move_bar(move, bars->items[i]), arena);
}
