#include "fixture.h"

#include <criterion/criterion.h>

PlanRequest request_for(const char *transform) {
    return (PlanRequest){.transform = transform,
                         .channels = 3,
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

typedef struct {
    const PlanInfo *info;
    Result *result;
} Placing;

static void *place_view(void *context, int view, int width, int height, Error *error) {
    (void)error;
    const Placing *placing = context;
    const ViewInfo *info = &placing->info->views[view];
    if (info->width)
        cr_assert(width == info->width && height == info->height, "the size isn't that planned");
    size_t stride = (size_t)width * info->channels;
    size_t size = stride * height * dtype_size(info->finish.dtype);
    uint8_t *pixels = arena_alloc(&placing->result->arena, size);
    placing->result->views[view] =
        (Image){pixels, width, height, info->channels, (ptrdiff_t)stride, DTYPE_U8};
    return pixels;
}

bool try_run(const Plan *plan, const Image *image, PlanInput input, Result *result) {
    *result = (Result){0};
    input.decoder = decoder_create(&(DecoderSettings){.channels = image->channels});
    decoder_open_pixels(input.decoder, image);
    input.place_view = place_view;
    input.context = &(Placing){plan_info(plan), result};
    bool is_done = plan_run(plan, &input, &result->arena, &result->output, &result->error);
    decoder_destroy(input.decoder);
    return is_done;
}

void run_transform(const char *transform, const Image *image, uint64_t seed, Result *result) {
    Plan *plan = must_plan(transform);
    PlanInput input = {.random = random_for(seed, RANDOM_SAMPLE, 0)};
    bool is_done = try_run(plan, image, input, result);
    cr_assert(is_done, "%s: %s", transform, result->error.message);
    plan_destroy(plan);
}
