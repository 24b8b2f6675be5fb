/* Plans any text as a transform, and runs what is accepted on a small image. */
#include <stdlib.h>

#include "support/plans.h"
#include "transform/known_operators.h"

static void run(const Plan *plan, const SampleSpec *spec, uint64_t seed, Arena *arena) {
    enum { WIDTH = 9, HEIGHT = 6 };
    static const float CORNERS[] = {1, 2, 7, 5};
    uint8_t *zeros = arena_calloc(arena, WIDTH * HEIGHT, 3);
    Datum data[SAMPLE_MAX_FIELDS];
    for (int i = 0; i < spec->count; i++) {
        const FieldSpec *field = &spec->fields[i];
        data[i] = (Datum){.bytes = {(const uint8_t *)CORNERS, sizeof CORNERS}};
        if (field_is_pixels(field))
            data[i].pixels = (Image){zeros, WIDTH, HEIGHT, field->channels, WIDTH * 3, DTYPE_U8};
    }
    PlanRunResult result;
    if (!run_plan(plan, data, spec->count, (Random){.key = seed}, &result) &&
        result.error.kind != ERROR_DATA)
        abort();
    arena_free(&result.arena);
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
    SampleSpec spec = test_spec(size & 1 ? 3 : 1, size % 3 == 0, size % 8 >= 6);
    PlanRequest request = {.transform = arena_text(&arena, (Bytes){data, size}),
                           .sample = &spec,
                           .dtype = SETTING_AUTO,
                           .simd = machine_simd_level()};
    Plan *plan = plan_compile(registry, &request, &error);
    if (plan && asks_for_small_sizes(request.transform))
        run(plan, &spec, size, &arena);
    plan_destroy(plan);
    registry_destroy(registry);
    arena_free(&arena);
    return 0;
}
