/* The Order contract as properties, over seeded random sizes, ranks, rules and resume points. */
#include <criterion/criterion.h>

#include "base/random.h"
#include "sampler/steps.h"

enum { TRIALS = 4000, EPOCHS = 3, MOST_SAMPLES = 60 };

typedef int Visits[EPOCHS][MOST_SAMPLES];

static StepRules draw_rules(Random *random, uint64_t epoch_size, LastBatch last_batch) {
    Error unused;
    for (;;) {
        StepRules rules = {.epoch_size = epoch_size,
                           .batch_size = 1 + random_below(random, 9),
                           .world_size = 1 + random_below(random, 5),
                           .last_batch = last_batch};
        if (steps_check(&rules, &unused))
            return rules;
    }
}

/* Takes one step on every rank, which must all agree. False past the last epoch. */
static bool take_step(StepRules rules, Place *place, GlobalStep *step, Visits visits) {
    *step = step_at(&rules, *place);
    if (step->epoch >= EPOCHS)
        return false;
    for (rules.rank = 0; rules.rank < rules.world_size; rules.rank++) {
        GlobalStep mine = step_at(&rules, *place);
        cr_assert(mine.rows == step->rows && mine.epoch == step->epoch &&
                  mine.number == step->number);
        cr_assert_arr_eq(&mine.after, &step->after, sizeof(Place));
        for (uint32_t row = 0; row < mine.rows; row++) {
            Position at = step_position(&rules, &mine, row);
            cr_assert(at.position < rules.epoch_size && at.epoch <= mine.epoch);
            visits[at.epoch][at.position] += at.valid;
        }
    }
    cr_assert(step->rows == rules.batch_size ||
              (rules.last_batch == LAST_KEEP && step->ends_epoch));
    *place = step->after;
    return true;
}

static void check_visits(const StepRules *rules, Visits visits) {
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        bool may_drop_tail = rules->last_batch == LAST_DISCARD ||
                             (rules->last_batch == LAST_ROLLOVER && epoch == EPOCHS - 1);
        uint64_t taken = 0;
        while (taken < rules->epoch_size && visits[epoch][taken] == 1)
            taken++;
        for (uint64_t position = taken; position < rules->epoch_size; position++)
            cr_assert(may_drop_tail && visits[epoch][position] == 0);
        cr_assert(taken > 0);
    }
}

Test(steps, every_position_comes_once_however_the_job_is_resized) {
    Random random = {.key = 1};
    for (int trial = 0; trial < TRIALS; trial++) {
        StepRules rules = draw_rules(&random, 1 + random_below(&random, MOST_SAMPLES), trial % 4);
        Visits visits = {0};
        Place place = {0};
        for (GlobalStep step; take_step(rules, &place, &step, visits);) {
            if (random_below(&random, 4) == 0)
                rules = draw_rules(&random, rules.epoch_size, rules.last_batch);
        }
        check_visits(&rules, visits);
    }
}

Test(steps, counting_and_seeking_agree_with_walking) {
    Random random = {.key = 2};
    for (int trial = 0; trial < TRIALS; trial++) {
        StepRules rules = draw_rules(&random, 1 + random_below(&random, MOST_SAMPLES), trial % 4);
        Visits visits = {0};
        Place place = {0};
        for (uint64_t epoch = 0; epoch < EPOCHS; epoch++) {
            GlobalStep sought = step_at(&rules, steps_epoch_start(&rules, epoch));
            uint64_t count = steps_in_epoch(&rules, epoch);
            for (uint64_t number = 0; number < count; number++) {
                GlobalStep step;
                cr_assert(take_step(rules, &place, &step, visits));
                cr_assert(step.epoch == epoch && step.number == number);
                cr_assert_eq(step.ends_epoch, number == count - 1);
                cr_assert(number > 0 || (step.first == sought.first && sought.number == 0));
            }
        }
    }
}
