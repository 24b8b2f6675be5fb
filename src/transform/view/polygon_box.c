#include "transform/view/polygon_box.h"

#include <math.h>

static Point follow(const Trail *trail, Point at) {
    return trail ? move_place(trail->move, follow(trail->before, at)) : at;
}

static void include(Box *extent, double x, double y) {
    *extent = (Box){MIN(extent->x1, (float)x), MIN(extent->y1, (float)y), MAX(extent->x2, (float)x),
                    MAX(extent->y2, (float)y), extent->label};
}

/* Narrows `shares` of the way from `start` to `end` to those that lie from `low` to `high`. */
static void narrow(double shares[2], double start, double end, double low, double high) {
    if (MIN(start, end) >= low && MAX(start, end) <= high)
        return;
    if (MAX(start, end) <= low || MIN(start, end) >= high) {
        shares[1] = -1;
        return;
    }
    double first = (low - start) / (end - start), second = (high - start) / (end - start);
    shares[0] = MAX(shares[0], MIN(first, second));
    shares[1] = MIN(shares[1], MAX(first, second));
}

static void include_edge(Box *extent, Box window, Point a, Point b) {
    double shares[2] = {0, 1};
    narrow(shares, a.x, b.x, window.x1, window.x2);
    narrow(shares, a.y, b.y, window.y1, window.y2);
    for (int i = 0; shares[0] <= shares[1] && i < 2; i++)
        include(extent, CLAMP(a.x + shares[i] * (b.x - a.x), window.x1, window.x2),
                CLAMP(a.y + shares[i] * (b.y - a.y), window.y1, window.y2));
}

static bool passes_right_of(Point at, Point a, Point b) {
    return (a.y > at.y) != (b.y > at.y) && at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x);
}

/* What they share reaches farthest at an edge's end, or at one of the window's corners. */
static void include_polygon(Box *extent, Box window, Polygon polygon, const Trail *trail) {
    enum { CORNERS = 4 };
    const Point corners[CORNERS] = {{window.x1, window.y1},
                                    {window.x2, window.y1},
                                    {window.x1, window.y2},
                                    {window.x2, window.y2}};
    bool is_covered[CORNERS] = {0};
    const double *end = polygon.xy + 2 * polygon.corner_count;
    Point a = follow(trail, (Point){end[-2], end[-1]});
    for (const double *xy = polygon.xy; xy < end; xy += 2) {
        Point b = follow(trail, (Point){xy[0], xy[1]});
        include_edge(extent, window, a, b);
        for (int i = 0; i < CORNERS; i++)
            is_covered[i] ^= passes_right_of(corners[i], a, b);
        a = b;
    }
    for (int i = 0; i < CORNERS; i++) {
        if (is_covered[i])
            include(extent, corners[i].x, corners[i].y);
    }
}

bool view_fit_box_to_polygons(View *view, size_t box) {
    enum { FEWEST_CORNERS = 3 };
    ViewObject *object = view_object(view, box);
    Box window = view->boxes[box];
    Box extent = {INFINITY, INFINITY, -INFINITY, -INFINITY, window.label};
    if (!(window.x2 > window.x1 && window.y2 > window.y1))
        return false;
    Box stored = extent;
    for (Bytes rest = object->outline; rest.size;) {
        Polygon polygon;
        if (!outline_take_polygon(&rest, object->image, view->image.arena, &polygon))
            return false;
        if (polygon.corner_count < FEWEST_CORNERS)
            continue;
        for (size_t i = 0; i < polygon.corner_count; i++)
            include(&stored, polygon.xy[2 * i], polygon.xy[2 * i + 1]);
        include_polygon(&extent, window, polygon, object->trail);
    }
    /* Converters write stand-ins, such as six zeros, where they have only a box. */
    if (stored.x1 > stored.x2 || box_area(stored) < object->area / 2)
        return false;
    view->boxes[box] = extent.x1 <= extent.x2 ? extent : (Box){.label = window.label};
    object->share_lost +=
        (1 - object->share_lost) * (1 - box_area(view->boxes[box]) / box_area(window));
    return true;
}
