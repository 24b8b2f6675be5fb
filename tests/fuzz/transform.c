/* Plans any text as a transform, and runs what is accepted on a small image. */
#include <stdlib.h>

#include "transform/plan.h"

static void *place_view(void *arena, int view, int width, int height, Error *error) {
    (void)view, (void)error;
    return arena_alloc(arena, (size_t)width * height * 3 * sizeof(float));
}

static void run(const Plan *plan, const PlanRequest *request, uint64_t seed, Arena *arena) {
    enum { WIDTH = 9, HEIGHT = 6 };
    Image image = {arena_calloc(arena, WIDTH * HEIGHT, 3), WIDTH, HEIGHT, request->channels,
                   WIDTH * 3};
    Image mask = image;
    mask.channels = 1;
    PlanInput input = {.decoder = decoder_create(&(DecoderSettings){.channels = image.channels}),
                       .random.key = seed,
                       .mask = request->has_masks ? &mask : NULL,
                       .boxes = &(Box){1, 2, 7, 5, 0},
                       .box_count = request->has_boxes,
                       .place_view = place_view,
                       .context = arena};
    decoder_open_pixels(input.decoder, &image);
    PlanOutput output;
    Error error;
    if (!plan_run(plan, &input, arena, &output, &error) && error.kind != ERROR_DATA)
        abort();
    decoder_destroy(input.decoder);
}

/* Large images are legal, and only slow the search down. */
static bool asks_for_small_sizes(const char *text) {
    for (const char *at = text; *at; at++)
        if (strspn(at, "0123456789") > 2 || *at == '*' || (*at >= '0' && *at <= '9' && at[1] > '9'))
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error;
    Registry *registry = registry_create((TextList){0}, &error);
    PlanRequest request = {.transform = arena_text(&arena, (Bytes){data, size}),
                           .channels = size & 1 ? 3 : 1,
                           .dtype = SETTING_AUTO,
                           .simd = machine_simd_level(),
                           .has_boxes = size % 8 >= 6,
                           .has_masks = size % 3 == 0};
    Plan *plan = plan_compile(registry, &request, &error);
    if (plan && asks_for_small_sizes(request.transform))
        run(plan, &request, size, &arena);
    plan_destroy(plan);
    registry_destroy(registry);
    arena_free(&arena);
    return 0;
}
