/* From a transform list to a Plan. */
#include <stdlib.h>

#include "base/memory.h"
#include "transform/compiled.h"
#include "transform/planner.h"

static bool choose_dtype(const PlanRequest *request, const Shape *shape, DType *dtype,
                         Error *error) {
    *dtype = request->dtype == SETTING_AUTO ? shape->dtype : (DType)request->dtype;
    if (!dtype_largest_pixel(*dtype))
        return true;
    if (*dtype != shape->dtype && shape->stored != DTYPE_U8)
        return FAIL(error, ERROR_USAGE,
                    "--dtype u8: these images are %s, and don't fit in bytes; leave it out",
                    dtype_name(shape->stored));
    if (*dtype != shape->dtype)
        return FAIL(
            error, ERROR_USAGE,
            "--dtype u8: the transform makes floats; end it before ToTensor() to get bytes");
    for (int i = 0; i < shape->mixing.choice_count; i++)
        if (shape->mixing.choices[i].kind == MIX_UP)
            return FAIL(error, ERROR_USAGE,
                        "--transform: MixUp needs floats; put ToTensor() before it");
    return true;
}

static void set_finish(ViewFinish *finish, const Shape *shape) {
    double largest = dtype_largest_pixel(shape->stored);
    if (largest && shape_scales_by(shape, 1 / largest))
        finish->remainder = (float)(1 / largest - (float)(1 / largest));
    finish->pixel_type = shape->has_fractions ? DTYPE_F32 : shape->stored;
    for (int channel = 0; channel < LIMIT_BANDS; channel++) {
        finish->scale[channel] = (float)shape->scale[channel];
        /* Adding this zero changes no float, not even the other zero. */
        finish->bias[channel] = (float)shape->bias[channel]
                                    ?: shape->stored == DTYPE_F32 ? -0.0F
                                                                  : 0;
    }
}

static Store store_for(const ViewInfo *info, Layout layout) {
    const ViewFinish *finish = &info->finish;
    Store store = {.dtype = info->finish_is_left ? finish->pixel_type : finish->dtype,
                   .layout = layout,
                   .is_final = !info->finish_is_left,
                   .largest = dtype_largest_pixel(finish->pixel_type),
                   .band_scales = info->finish_is_left ? NULL : finish->scale,
                   .band_biases = finish->bias,
                   .remainder = finish->remainder};
    memcpy(store.scale, finish->scale, sizeof store.scale);
    memcpy(store.bias, finish->bias, sizeof store.bias);
    return store;
}

static bool add_view(Plan *plan, const PlanRequest *request, const Chain *chain, Error *error) {
    const Shape *shape = &chain->shape;
    ViewPlan *view = &plan->views[plan->info.view_count];
    ViewInfo *info = &plan->info.views[plan->info.view_count++];
    *info = (ViewInfo){
        .width = shape->size.width,
        .height = shape->size.height,
        .channels = shape->channels,
        .normalises = !shape_scales_by(shape, 1) &&
                      !shape_scales_by(shape, 1.0 / (dtype_largest_pixel(shape->stored) ?: 1)),
        .finish.erasing = shape->erasing,
        .finish_is_left = request->leave_finish || shape->erasing.probability > 0 ||
                          shape->mixing.choice_count > 0,
    };
    if (!choose_dtype(request, shape, &info->finish.dtype, error))
        return false;
    if (!canvas_check_size(info->width, info->height, error))
        return FAIL(error, ERROR_USAGE, "--transform: %dx%d pixels are too many for one image",
                    info->width, info->height);
    view->steps = chain->first;
    view->boxes = request->keeps_corners ? (BoxFormat){0} : shape->boxes;
    set_finish(&info->finish, shape);
    view->store = store_for(info, request->layout);
    return true;
}

typedef struct {
    const char *prefix; /* operators that come before the request's */
    Size bucket;        /* as in Planner */
} Variant;

static bool add_text(Planner *planner, const char *text, Chain *chain, Error *error) {
    Value *tree = arena_alloc(planner->arena, sizeof *tree);
    return value_parse(text ?: "", planner->arena, tree, error) &&
           planner_add(planner, tree, chain, error);
}

static bool build(Plan *plan, const PlanRequest *request, Variant variant, Error *error) {
    Planner planner = {.request = request,
                       .operators = &plan->operators,
                       .arena = &plan->arena,
                       .bucket = variant.bucket};
    Chain root = {.shape = shape_of_field(&request->sample->fields[IMAGE_FIELD])};
    if ((variant.prefix && !add_text(&planner, variant.prefix, &root, error)) ||
        !add_text(&planner, request->transform, &root, error))
        return false;
    plan->resizes_to_bucket = planner.resizes_to_bucket;
    plan->info.pixel_work = planner.pixel_work;
    plan->info.partner_count = planner.partner_count;
    plan->info.partner_use = planner.partner_use;
    plan->info.mixing = root.shape.mixing;
    plan->info.has_views = root.view_count > 0;
    if (!plan->info.has_views)
        return add_view(plan, request, &root, error);
    plan->shared_steps = root.first;
    for (int i = 0; i < root.view_count; i++) {
        if (root.views[i].shape.mixing.choice_count > 0)
            return FAIL(error, ERROR_USAGE,
                        "--transform: MixUp and CutMix need one view; leave them or the views out");
        if (!add_view(plan, request, &root.views[i], error))
            return false;
    }
    return true;
}

static Plan *compile(Registry *registry, const PlanRequest *request, Variant variant,
                     Error *error) {
    Plan *plan = NEW(Plan);
    plan->simd = request->simd;
    plan->sample = *request->sample;
    plan->operators = registry_operators(registry);
    plan->buckets = request->buckets;
    if (build(plan, request, variant, error))
        return plan;
    plan_destroy(plan);
    return NULL;
}

/* Operators follow a known size as they are planned, so a trial with a bucket that no argument
 * would name shows which views keep their bucket's size. */
static void find_bucket_views(Plan *plan, Registry *registry, const PlanRequest *request,
                              Variant variant) {
    variant.bucket = (Size){8191, 8179};
    Plan *trial = compile(registry, request, variant, &(Error){0});
    for (int i = 0; trial && i < plan->info.view_count; i++) {
        ViewInfo *view = &plan->info.views[i], *tried = &trial->info.views[i];
        view->follows_bucket = !view->width && tried->width == variant.bucket.width &&
                               tried->height == variant.bucket.height;
    }
    plan_destroy(trial);
}

Plan *plan_compile(Registry *registry, const PlanRequest *request, Error *error) {
    Variant variant = {0};
    Plan *plan = compile(registry, request, variant, error);
    if (plan && request->buckets.count && !plan->resizes_to_bucket) {
        plan_destroy(plan);
        variant.prefix = BUCKET_TRANSFORM;
        plan = compile(registry, request, variant, error);
    }
    if (plan && request->buckets.count)
        find_bucket_views(plan, registry, request, variant);
    return plan;
}

void plan_destroy(Plan *plan) {
    if (!plan)
        return;
    operator_table_release(&plan->operators);
    arena_free(&plan->arena);
    free(plan);
}

const PlanInfo *plan_info(const Plan *plan) {
    return &plan->info;
}

const Store *plan_store(const Plan *plan, int view) {
    return &plan->views[view].store;
}
