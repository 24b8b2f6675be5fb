/* The drills on a real GPU. Without one it says why, and exits with CTest's status for a skip. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/drill.h"

enum { SKIPPED = 77, BALLAST = 1 << 28 };

static const struct {
    const char *name;
    int seeds;
    Drill drill;
} CASES[] = {
    {"kernel", 40, {DEVICE_FINISHES, 14, .slots = 3, .copies_back = true}},
    {"slow consumer",
     1,
     {DEVICE_FINISHES, 40, .slots = 3, .same_shapes = true, .ballast = BALLAST}},
    {"changing shapes", 3, {DEVICE_FINISHES, 20, .slots = 3, .held = 1, .ballast = BALLAST}},
    {"held and dropped", 3, {DEVICE_FINISHES, 20, .slots = 3, .held = 8, .discard_every = 3}},
    {"stop", 3, {DEVICE_FINISHES, 20, .slots = 3, .stop_after = 5, .ballast = BALLAST}},
    {"decoder", 40, {DEVICE_FINISHES, 14, .slots = 3, .copies_back = true, .decodes = true}},
    {"decoder and slow consumer",
     3,
     {DEVICE_FINISHES, 20, .slots = 8, .held = 1, .ballast = BALLAST, .decodes = true}},
    {"pinned", 1, {DEVICE_PINS, 40, .slots = 3, .ballast = BALLAST}},
};

int main(void) {
    Error error;
    const GpuRuntime *gpu = device_count(false, &error) ? device_load_runtime(&error) : NULL;
    if (!gpu) {
        printf("skipped: %s\n", error.message);
        return SKIPPED;
    }
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        for (Drill drill = CASES[i].drill; drill.seed < (uint64_t)CASES[i].seeds; drill.seed++) {
            DrillResult result = drill_run(gpu, drill);
            if (result.error.kind == ERROR_NONE && result.wrong == 0 && result.right > 0)
                continue;
            printf("FAILED %s, seed %d: %d right, %d wrong. %s\n", CASES[i].name, (int)drill.seed,
                   result.right, result.wrong, result.error.message);
            failures++;
        }
    printf("%zu kinds of drill, %d failures\n", COUNT_OF(CASES), failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
