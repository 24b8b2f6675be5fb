#include "transform/store_objects.h"

#include <math.h>

#include "kernel/masks.h"
#include "transform/compiled.h"
#include "transform/view/objects.h"

static void follow(const Trail *trail, Bars *bars, Arena *arena) {
    if (!trail)
        return;
    follow(trail->before, bars, arena);
    move_bars(trail->move, bars, arena);
}

static bool store_masks(const PlanInput *input, PlanResult result, const View *view, Error *error) {
    Arena *arena = view->image.arena;
    Size size = view_size(view);
    if (view->box_count * size.width * size.height > LIMIT_MASK_BYTES)
        return FAIL(error, ERROR_DATA,
                    "%zu of %dx%d pixels are over %d GiB, which is the limit; crop or resize it",
                    view->box_count, size.width, size.height, (int)(LIMIT_MASK_BYTES >> 30));
    Mask *masks = arena_alloc(arena, view->box_count * sizeof *masks);
    size_t runs = 0;
    for (size_t i = 0; i < view->box_count; i++) {
        const ViewObject *object = view_object(view, i);
        Bars bars;
        if (!outline_trace(object->outline, object->image, arena, &bars, error))
            return false;
        runs += bars.count;
        follow(object->trail, &bars, arena);
        masks[i] = mask_of_bars(bars, size, arena);
        runs += masks[i].count;
        if (runs > LIMIT_MASK_RUNS)
            return outline_fail_too_fine(error);
    }
    result.width = (int)mask_set_size(masks, view->box_count);
    MaskSet *set = input->place(input->context, result, error);
    if (set)
        mask_set_write(set, size, masks, view->box_count);
    return set != NULL;
}

static void format_box(BoxFormat format, Box box, Size image, float numbers[BOX_NUMBERS]) {
    const float starts[] = {box.x1, box.y1}, ends[] = {box.x2, box.y2};
    for (int axis = 0; axis < 2; axis++) {
        float start = starts[axis], end = ends[axis];
        float unit = format.in_fractions ? (float)(axis ? image.height : image.width) : 1;
        numbers[axis] = (format.numbers == BOXES_CXCYWH ? (start + end) / 2 : start) / unit;
        numbers[axis + 2] = (format.numbers == BOXES_XYXY ? end : end - start) / unit;
    }
}

static void write_item(const Plan *plan, PlanResult result, const View *view, size_t box,
                       void *out) {
    const SampleSpec *sample = &plan->sample;
    int field = result.field;
    const ViewObject *object = view_object(view, box);
    Form form = field_traits(&sample->fields[field])->form;
    size_t size = field_item_size(&sample->fields[field]);
    if (form == FORM_BOXES) {
        format_box(plan->views[result.view].boxes, view->boxes[box], view_size(view), out);
    } else if (form == FORM_POINTS) {
        bool exchanges = object->is_mirrored && sample->has_flip_order;
        for (int i = 0; i < view->point_count; i++) {
            KeyPoint point = object->points[exchanges ? sample->flip_order[i] : i];
            ((KeyPoint *)out)[i] = point_is_cut_off(point) ? (KeyPoint){0} : point;
        }
    } else {
        memcpy(out, object->data[field].bytes.data + object->place * size, size);
    }
    if (form == FORM_AREAS && isnan(*(float *)out))
        *(float *)out = object->area;
}

static bool store_field(const Plan *plan, const PlanInput *input, PlanResult result,
                        const View *view, Error *error) {
    const FieldSpec *field = &plan->sample.fields[result.field];
    if (field_traits(field)->form == FORM_OUTLINES)
        return store_masks(input, result, view, error) || FAIL_IN(error, "its %s", field->name);
    uint8_t *out = input->place(input->context, result, error);
    for (size_t i = 0; out && i < view->box_count; i++)
        write_item(plan, result, view, i, out + i * field_item_size(field));
    return out != NULL;
}

bool store_objects(const Plan *plan, const PlanInput *input, int number, const View *view,
                   Error *error) {
    const SampleSpec *sample = &plan->sample;
    for (int i = IMAGE_FIELD + 1; i < sample->count; i++) {
        const FieldSpec *field = &sample->fields[i];
        if (field_is_transformed(field) && !field_is_pixels(field) &&
            !store_field(plan, input, (PlanResult){number, i, (int)view->box_count, 1}, view,
                         error))
            return false;
    }
    return true;
}
