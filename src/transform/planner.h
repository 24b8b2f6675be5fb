/* Turns the tree of a transform list into chains of steps, and follows what is known about the
 * image along each. */
#pragma once

#include "transform/operator.h"
#include "transform/plan.h"
#include "transform/registry.h"

/* Steps always work on the pixels as decoded. Casts and Normalize only change this record of what
 * the pixels stand for, which the final store or the compute core carries out. */
typedef struct {
    Size size; /* 0 by 0 where it depends on the sample */
    int channels;
    int resizes;        /* the most that a sample has been through */
    bool is_tensor;     /* in torchvision it would no longer be a Pillow image */
    bool is_plain;      /* the pixels are not gray or RGB bytes */
    bool has_fractions; /* plain pixels were changed as floats, so they aren't rounded at the end */
    DType stored, dtype; /* as decoded, and by now */
    double scale[LIMIT_BANDS], bias[LIMIT_BANDS];
    Erasing erasing;
    Mixing mixing;
    BoxFormat boxes;
} Shape;

struct Chain {
    Shape shape;
    Step *first, *last;
    const Chain *parent; /* that it branched from */
    int partner_count;   /* the most that its steps and those before them ask for */
    bool is_nested;      /* in a view or a random branch */
    Chain *views;        /* once there are any, they take all later steps */
    int view_count;
};

struct Planner {
    const PlanRequest *request;
    const OperatorTable *operators;
    Arena *arena; /* the plan's */
    uint32_t step_count, visits, depth;
    Size bucket; /* what ResizeToBucket is to give: 0 by 0, but in a trial */
    bool resizes_to_bucket;
    const char *pixel_work; /* as in PlanInfo, like the next two */
    int partner_count;
    const char *partner_use;
};

/* Adds a call, or a list of them, to the end of `chain`. */
bool planner_add(Planner *planner, const Value *transform, Chain *chain, Error *error);

/* Adds a step that is prepared, and has something to do for each sample. */
bool planner_append(Planner *planner, Step *step, Chain *chain, Error *error);

/* `count` empty chains that start where `chain` stands. */
Chain *planner_branch(const Planner *planner, const Chain *chain, int count);

/* The first of the sample's fields that `fits`, such as field_is_boxes; or NULL. */
const FieldSpec *planner_find_field(const Planner *planner, bool (*fits)(const FieldSpec *));

/* Before any step. */
Shape shape_of_field(const FieldSpec *image);

/* Whether the values are just the pixels times `scale`. */
bool shape_scales_by(const Shape *shape, double scale);
/* Whether the values are bytes, or those over 255. */
bool shape_holds_colors(const Shape *shape);

/* Fails unless there is one number, or one for each channel. */
bool shape_check_channels(const Shape *shape, const Step *step, const char *name, Numbers numbers,
                          Error *error);

/* Turns `fill`, which is in the units of the chain's values, into the pixels of `border`. */
bool planner_fill_border(const Planner *planner, const Chain *chain, const Step *step,
                         const Fill *fill, Border *border, Error *error);

/* `return REFUSE(step, error, "...")` names the place and the operator. */
#define REFUSE(step, error, format, ...)                                                           \
    FAIL_AT((step)->call, error, "%s: " format, (step)->op->name, ##__VA_ARGS__)
