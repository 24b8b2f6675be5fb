#include "transform/view/objects.h"

#include "base/varint.h"

static void take_boxes(View *view, const Datum *data, int field) {
    const float *corners = (const float *)data[field].bytes.data;
    Size image = view_size(view);
    float x = data[field].in_fractions ? (float)image.width : 1;
    float y = data[field].in_fractions ? (float)image.height : 1;
    view->box_count = data[field].bytes.size / (BOX_NUMBERS * sizeof *corners);
    view->boxes = arena_alloc(view->image.arena, view->box_count * sizeof *view->boxes);
    view->objects = arena_alloc(view->image.arena, view->box_count * sizeof *view->objects);
    for (size_t i = 0; i < view->box_count; i++, corners += BOX_NUMBERS) {
        Box box = {corners[0] * x, corners[1] * y, corners[2] * x, corners[3] * y, (int64_t)i};
        view->boxes[i] = box;
        view->objects[i] =
            (ViewObject){data, i, image, .area = (box.x2 - box.x1) * (box.y2 - box.y1)};
    }
}

static void take_points(View *view, const Datum *datum, int count) {
    const KeyPoint *stored = (const KeyPoint *)datum->bytes.data;
    KeyPoint *points = arena_alloc(view->image.arena, datum->bytes.size);
    float x = datum->in_fractions ? (float)view->image.width : 1;
    float y = datum->in_fractions ? (float)view->image.height : 1;
    for (size_t i = 0; i < view->box_count * count; i++)
        points[i] = (KeyPoint){stored[i].x * x, stored[i].y * y, MAX(stored[i].visibility, 0)};
    for (size_t i = 0; i < view->box_count; i++)
        view->objects[i].points = points + i * count;
    view->point_count = count;
}

static void take_outlines(View *view, Bytes outlines) {
    for (size_t i = 0; outlines.size && i < view->box_count; i++)
        varint_take_bytes(&outlines, &view->objects[i].outline);
}

void view_take_objects(View *view, const SampleSpec *spec, const Datum *data) {
    for (int i = IMAGE_FIELD + 1; i < spec->count; i++) {
        Form form = field_traits(&spec->fields[i])->form;
        if (form == FORM_BOXES) {
            take_boxes(view, data, i);
            take_outlines(view, data[i].outlines);
        } else if (form == FORM_POINTS) {
            take_points(view, &data[i], (int)spec->fields[i].shape[0]);
        }
    }
}

void view_move_objects(View *view, const Move *move) {
    Arena *arena = view->image.arena;
    Trail *trail = NULL; /* shared by neighbours with the same past */
    for (size_t i = 0; i < view->box_count; i++) {
        ViewObject *object = view_object(view, i);
        object->share_lost += (1 - object->share_lost) * move_cut_share(move, view->boxes[i]);
        view->boxes[i] = move_box(move, view->boxes[i]);
        for (int point = 0; point < view->point_count; point++)
            object->points[point] = move_point(move, object->points[point]);
        object->is_mirrored ^= move_mirrors(move);
        if (!object->outline.size)
            continue;
        if (!trail || trail->before != object->trail) {
            const Move *kept =
                trail ? trail->move : memcpy(arena_alloc(arena, sizeof *move), move, sizeof *move);
            trail = arena_alloc(arena, sizeof *trail);
            *trail = (Trail){kept, object->trail};
        }
        object->trail = trail;
    }
}

/* Gives `view` the objects of both, and copies the points of the second's. */
static void join_objects(View *view, const View *first, const View *second) {
    Arena *arena = view->image.arena;
    size_t count = first->box_count + second->box_count;
    size_t points_size = second->point_count * sizeof(KeyPoint);
    Box *boxes = arena_alloc(arena, count * sizeof *boxes);
    ViewObject *objects = arena_alloc(arena, count * sizeof *objects);
    for (size_t i = 0; i < count; i++) {
        bool is_first = i < first->box_count;
        const View *owner = is_first ? first : second;
        size_t place = is_first ? i : i - first->box_count;
        objects[i] = *view_object(owner, place);
        boxes[i] = owner->boxes[place];
        boxes[i].label = (int64_t)i;
        if (!is_first && points_size)
            objects[i].points =
                memcpy(arena_alloc(arena, points_size), objects[i].points, points_size);
    }
    view->point_count = second->point_count;
    view->boxes = boxes;
    view->objects = objects;
    view->box_count = count;
}

void view_copy_objects(View *view) {
    if (view->box_count)
        join_objects(view, &(View){0}, view);
}

void view_add_objects(View *view, const View *other, int left, int top) {
    View pasted = *other;
    view_copy_objects(&pasted);
    view_move_objects(
        &pasted, &(Move){MOVE_FRAME, view_size(other), view_size(view), .origin = {-left, -top}});
    join_objects(view, view, &pasted);
}
