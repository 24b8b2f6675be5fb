#include "fixture.h"

#include <criterion/criterion.h>

#include "transform/known_operators.h"

static const SampleSpec RGB_IMAGE = {
    1, .fields = {{"image", ROLE_IMAGE, DTYPE_U8, .channels = 3, .scale = 1}}};

PlanRequest request_for(const char *transform) {
    return (PlanRequest){.transform = transform,
                         .sample = &RGB_IMAGE,
                         .dtype = SETTING_AUTO,
                         .layout = LAYOUT_NHWC,
                         .simd = machine_simd_level()};
}

Plan *try_plan(const PlanRequest *request, Error *error) {
    Registry *registry = registry_create((TextList){0}, error);
    cr_assert_not_null(registry, "%s", error->message);
    Plan *plan = plan_compile(registry, request, error);
    registry_destroy(registry);
    return plan;
}

static Plan *must_plan(const char *transform) {
    Error error;
    PlanRequest request = request_for(transform);
    Plan *plan = try_plan(&request, &error);
    cr_assert_not_null(plan, "%s: %s", transform, error.message);
    return plan;
}

PlanInfo info_of(const char *transform) {
    Plan *plan = must_plan(transform);
    PlanInfo info = *plan_info(plan);
    plan_destroy(plan);
    return info;
}

Image noise_image(Arena *arena, int width, int height, int channels) {
    Image image = image_alloc(arena, width, height, channels);
    Random random = {.key = (uint64_t)width << 32 | height};
    for (ptrdiff_t i = 0; i < image.stride * height; i++)
        image.pixels[i] = (uint8_t)random_bits(&random);
    return image;
}

bool try_run(const Plan *plan, const Image *image, Random random, Result *result) {
    return run_plan(plan, &(Datum){.pixels = *image}, 1, random, result);
}

void run_transform(const char *transform, const Image *image, uint64_t seed, Result *result) {
    Plan *plan = must_plan(transform);
    bool is_done = try_run(plan, image, random_for(seed, RANDOM_SAMPLE, 0), result);
    cr_assert(is_done, "%s: %s", transform, result->error.message);
    plan_destroy(plan);
}
