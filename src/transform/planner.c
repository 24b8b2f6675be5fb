#include "transform/planner.h"

#include "base/bounds.h"
#include "transform/advice.h"

/* Repeated lists share their items, so a short text can stand for very many. */
enum { MOST_VISITS = 10000 };

Shape shape_of_field(const FieldSpec *image) {
    DType dtype = field_is_pixels(image) ? image->dtype : DTYPE_U8;
    Shape shape = {.channels = image->channels,
                   .is_plain = !pixels_are_photo(dtype, image->channels),
                   .stored = dtype,
                   .dtype = dtype};
    for (int channel = 0; channel < LIMIT_BANDS; channel++)
        shape.scale[channel] = 1;
    return shape;
}

bool shape_scales_by(const Shape *shape, double scale) {
    for (int channel = 0; channel < LIMIT_BANDS; channel++)
        if (shape->scale[channel] != scale || shape->bias[channel] != 0)
            return false;
    return true;
}

bool shape_holds_colors(const Shape *shape) {
    return shape->dtype == DTYPE_U8 || shape_scales_by(shape, 1.0 / 255);
}

bool shape_check_channels(const Shape *shape, const Step *step, const char *name, Numbers numbers,
                          Error *error) {
    if (numbers.count <= 1 || numbers.count == shape->channels)
        return true;
    if (shape->channels == 1)
        return REFUSE(step, error, "%s has %d values, but the image is gray; give one", name,
                      numbers.count);
    return REFUSE(step, error,
                  "%s has %d values, but the image has %d channels; give one for each%s", name,
                  numbers.count, shape->channels,
                  numbers.count > 3 && !shape->is_plain ? ", or keep more with --color raw" : "");
}

const FieldSpec *planner_find_field(const Planner *planner, bool (*fits)(const FieldSpec *)) {
    const SampleSpec *sample = planner->request->sample;
    for (int i = 0; i < sample->count; i++)
        if (fits(&sample->fields[i]))
            return &sample->fields[i];
    return NULL;
}

static bool is_categorical(const FieldSpec *field) {
    return field_traits(field)->is_categorical;
}

static bool is_scaled(const FieldSpec *field) {
    return field->scale > 1;
}

bool planner_fill_border(const Planner *planner, const Chain *chain, const Step *step,
                         const Fill *fill, Border *border, Error *error) {
    const Shape *shape = &chain->shape;
    if (!shape_check_channels(shape, step, "fill", fill->image, error))
        return false;
    float *bands =
        shape->is_plain ? arena_calloc(planner->arena, LIMIT_BANDS, sizeof *bands) : NULL;
    border->bands = bands;
    bool is_whole = shape->dtype == shape->stored && shape->stored != DTYPE_F32;
    double largest = dtype_largest_pixel(shape->stored);
    for (int channel = 0; channel < shape->channels; channel++) {
        double value = fill->image.count ? fill->image.at[channel % fill->image.count] : 0;
        double pixel = (value - shape->bias[channel]) / shape->scale[channel];
        pixel = is_whole ? trunc(pixel) : bands ? pixel : rint(pixel);
        if ((is_whole || !bands) && !(pixel >= 0 && pixel <= largest))
            return REFUSE(step, error,
                          "fill %g is outside the image's values, %g to %g; give one of those",
                          value, shape->bias[channel],
                          shape->bias[channel] + largest * shape->scale[channel]);
        if (bands)
            bands[channel] = (float)pixel;
        else if (channel < 3)
            border->image[channel] = (uint8_t)pixel;
    }
    if (!planner_find_field(planner, is_categorical) || fill->mask.count == 0)
        return true;
    if (fill->mask.count > 1 || fill->mask.at[0] < 0 || fill->mask.at[0] > UINT16_MAX)
        return REFUSE(step, error,
                      "a mask takes one fill, from 0 to 65535; write fill={Image: ..., Mask: 255}");
    border->mask = (float)trunc(fill->mask.at[0]);
    return true;
}

static bool check_traits(const Planner *planner, const Step *step, const Shape *shape,
                         Error *error) {
    if (shape->is_plain && (step->op->paint || step->op->traits & NEEDS_COLORS))
        return REFUSE(
            step, error,
            "needs RGB or gray bytes, but --color raw gives %d band%s of %s; leave it out",
            shape->channels, shape->channels == 1 ? "" : "s", dtype_name(shape->stored));
    if (step->op->traits & NEEDS_COLORS && !shape_holds_colors(shape))
        return REFUSE(step, error,
                      "needs bytes or values from 0 to 1; put it before Normalize, and before a "
                      "cast that doesn't scale");
    if (!(step->op->traits & MOVES_ONLY_PHOTOS))
        return true;
    const FieldSpec *left = planner_find_field(planner, field_only_follows_geometry);
    if (!left && step->op->paint) /* it can't know that a photo is a larger copy */
        left = planner_find_field(planner, is_scaled);
    return !left || REFUSE(step, error, "can't move the field '%s' with the image; leave it out",
                           left->name);
}

Chain *planner_branch(const Planner *planner, const Chain *chain, int count) {
    Chain *branches = arena_calloc(planner->arena, count, sizeof *branches);
    for (int i = 0; i < count; i++)
        branches[i] = (Chain){.shape = chain->shape,
                              .parent = chain,
                              .partner_count = chain->partner_count,
                              .is_nested = true};
    return branches;
}

bool planner_append(Planner *planner, Step *step, Chain *chain, Error *error) {
    if (chain->shape.mixing.choice_count > 0)
        return REFUSE(step, error, "must come before MixUp and CutMix, which work on batches");
    if (chain->shape.erasing.probability > 0 && !(step->op->traits & ONLY_BOXES))
        return REFUSE(step, error, "must come before RandomErasing, which is done last");
    unsigned traits = step->op->traits;
    if (traits & RESIZES ? chain->shape.resizes++ > 0
                         : !(traits & (CROPS_OR_FLIPS | ONLY_CHOOSES | ONLY_BOXES)))
        planner->pixel_work = planner->pixel_work ?: step->op->name;
    Shape *shape = &chain->shape;
    shape->has_fractions |= shape->is_plain && shape->dtype != shape->stored &&
                            !(traits & (ONLY_BOXES | ONLY_CHOOSES | KEEPS_VALUES));
    /* Casts take no number, so every spelling of a recipe makes the same draws. */
    step->number = planner->step_count++;
    if (chain->last)
        chain->last->next = step;
    else
        chain->first = step;
    chain->last = step;
    return true;
}

static bool add_call(Planner *planner, const Value *call, Chain *chain, Error *error) {
    const Operator *op = operator_table_find(planner->operators, call->text);
    if (!advice_check_origin(call, error))
        return false;
    if (!op)
        return advice_fail_unknown(planner->operators, call, error);
    if (call->kind != VALUE_CALL)
        return FAIL_AT(call, error, "%s needs its brackets: %s(...)", op->name, op->name);
    Step *step = arena_calloc(planner->arena, 1, MAX(op->step_size, sizeof *step));
    *step = (Step){.op = op, .call = call, .chance = 1};
    int partners_elsewhere = planner->partner_count - chain->partner_count;
    if (!schema_bind(op->parameters, op->name, call, planner->arena, step, error) ||
        !check_traits(planner, step, &chain->shape, error) ||
        (op->prepare && !op->prepare(step, planner, chain, error)))
        return false;
    chain->partner_count = planner->partner_count - partners_elsewhere;
    return (!op->apply && !op->paint) || step->chance == 0 ||
           planner_append(planner, step, chain, error);
}

bool planner_add(Planner *planner, const Value *transform, Chain *chain, Error *error) {
    if (++planner->visits > MOST_VISITS)
        return FAIL_AT(transform, error, "there are more than %d operators in all", MOST_VISITS);
    if (++planner->depth > LIMIT_NESTING) /* variables can nest deeper than the text does */
        return FAIL_AT(transform, error, "nested more than %d deep", LIMIT_NESTING);
    bool is_added = true;
    if (chain->view_count > 0) {
        for (int i = 0; is_added && i < chain->view_count; i++)
            is_added = planner_add(planner, transform, &chain->views[i], error);
    } else if (transform->kind == VALUE_LIST) {
        for (int i = 0; is_added && i < transform->count; i++)
            is_added = planner_add(planner, &transform->items[i], chain, error);
    } else if (transform->kind == VALUE_CALL || transform->kind == VALUE_NAME) {
        is_added = add_call(planner, transform, chain, error);
    } else if (transform->kind == VALUE_DICT) {
        is_added = FAIL_AT(transform, error, "this is a dict; give one of the transforms in it");
    } else {
        is_added = FAIL_AT(transform, error, "expected an operator, such as Resize(256)");
    }
    planner->depth--;
    return is_added;
}
