#include "transform/plan.h"

#include <stdlib.h>

#include "base/memory.h"
#include "transform/compiled.h"
#include "transform/planner.h"

static bool choose_dtype(const PlanRequest *request, const Shape *shape, DType *dtype,
                         Error *error) {
    *dtype = request->dtype == SETTING_AUTO ? shape->dtype : (DType)request->dtype;
    if (*dtype != DTYPE_U8)
        return true;
    if (shape->dtype != DTYPE_U8)
        return FAIL(
            error, ERROR_USAGE,
            "--dtype u8: the transform makes floats; end it before ToTensor() to get bytes");
    for (int i = 0; i < shape->mixing.choice_count; i++)
        if (shape->mixing.choices[i].kind == MIX_UP)
            return FAIL(error, ERROR_USAGE,
                        "--transform: MixUp needs floats; put ToTensor() before it");
    return true;
}

static bool add_view(Plan *plan, const PlanRequest *request, const Chain *chain, Error *error) {
    const Shape *shape = &chain->shape;
    ViewPlan *view = &plan->views[plan->info.view_count];
    ViewInfo *info = &plan->info.views[plan->info.view_count++];
    *info = (ViewInfo){
        .width = shape->size.width,
        .height = shape->size.height,
        .channels = shape->channels,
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
    view->store = (Store){.dtype = info->finish_is_left ? DTYPE_U8 : info->finish.dtype,
                          .layout = request->layout,
                          .is_final = true};
    for (int channel = 0; channel < 3; channel++) {
        view->store.scale[channel] = info->finish.scale[channel] = (float)shape->scale[channel];
        view->store.bias[channel] = info->finish.bias[channel] = (float)shape->bias[channel];
    }
    return true;
}

static bool build(Plan *plan, const PlanRequest *request, Error *error) {
    Planner planner = {.request = request, .operators = &plan->operators, .arena = &plan->arena};
    Chain root = {.shape = {.channels = request->sample->fields[IMAGE_FIELD].channels,
                            .dtype = DTYPE_U8,
                            .scale = {1, 1, 1}}};
    Value *tree = arena_alloc(&plan->arena, sizeof *tree);
    if (!value_parse(request->transform ?: "", &plan->arena, tree, error) ||
        !planner_add(&planner, tree, &root, error))
        return false;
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

Plan *plan_compile(Registry *registry, const PlanRequest *request, Error *error) {
    Plan *plan = NEW(Plan);
    plan->simd = request->simd;
    plan->sample = *request->sample;
    plan->operators = registry_operators(registry);
    if (build(plan, request, error))
        return plan;
    plan_destroy(plan);
    return NULL;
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
