/* Ten threads register, deregister and plan with the same few names. Each operator is freed on its
 * release, so a plan that failed to keep one alive would read freed memory. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "support/plans.h"
#include "transform/known_operators.h"
#include "transform/registry.h"

enum { THREADS = 10, ROUNDS = 300 };

static const char *const NAMES[] = {"A", "B", "C"};
static const char *const TRANSFORMS[] = {"A(), Resize(4)", "B(), Resize(4)", "C(), Resize(4)"};

typedef struct {
    Registry *registry;
    pthread_barrier_t start;
    atomic_int started, made, released, planned, wrong;
} Race;

typedef struct {
    Operator op;
    Race *race;
} Owned;

static bool apply_flip(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    view_flip_x(view);
    return true;
}

/* The counts are relaxed, so that they add no ordering which would hide a race. */
static int count(atomic_int *counter) {
    return atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

static void release(void *owner) {
    count(&((Owned *)owner)->race->released);
    free(owner);
}

static bool flips(const Plan *plan) {
    uint8_t pixels[8 * 8 + ARENA_SLACK] = {0};
    PlanRunResult result;
    bool is_flipped = run_plan(plan, &(Datum){.pixels = {pixels, 8, 8, 1, 8, DTYPE_U8}}, 1,
                               (Random){0}, &result) &&
                      result.output.crops[0][4];
    arena_free(&result.arena);
    return is_flipped;
}

static void *compete(void *context) {
    Race *race = context;
    Random random = {.key = count(&race->started)};
    pthread_barrier_wait(&race->start);
    for (int round = 0; round < ROUNDS; round++) {
        size_t which = random_below(&random, COUNT_OF(NAMES));
        Error error;
        Owned *owned = NEW(Owned);
        *owned = (Owned){{.name = NAMES[which], .apply = apply_flip}, race};
        count(&race->made);
        registry_register(race->registry, &owned->op, release, owned, &error);

        SampleSpec spec = test_spec(1, false, false);
        PlanRequest request = {.transform = TRANSFORMS[which], .sample = &spec};
        Plan *plan = plan_compile(race->registry, &request, &error);
        registry_deregister(race->registry, NAMES[which]);
        if (plan)
            count(flips(plan) ? &race->planned : &race->wrong);
        plan_destroy(plan);
    }
    return NULL;
}

int main(void) {
    Error error;
    Race race = {.registry = registry_create((TextList){0}, &error)};
    pthread_barrier_init(&race.start, NULL, THREADS);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, compete, &race) != 0)
            return EXIT_FAILURE;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    registry_destroy(race.registry);
    printf("%d operators made, %d released; %d plans ran, %d of them wrongly\n", race.made,
           race.released, race.planned + race.wrong, race.wrong);
    bool is_right = race.made == race.released && race.planned > 0 && race.wrong == 0;
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
