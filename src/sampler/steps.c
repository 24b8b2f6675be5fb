#include "sampler/steps.h"

#include <inttypes.h>

static uint64_t step_size(const StepRules *rules) {
    return rules->batch_size * rules->world_size;
}

static bool takes_only_full_steps(const StepRules *rules) {
    return !rules->batch_count &&
           (rules->last_batch == LAST_DISCARD || rules->last_batch == LAST_ROLLOVER);
}

static bool rolls_over(const StepRules *rules) {
    return !rules->batch_count && rules->last_batch == LAST_ROLLOVER;
}

bool steps_check(const StepRules *rules, Error *error) {
    if (rules->epoch_size == 0)
        return FAIL(error, ERROR_DATA, "an epoch would have no batch: there are no samples");
    if (takes_only_full_steps(rules) && rules->epoch_size < step_size(rules))
        return FAIL(error, ERROR_USAGE,
                    "an epoch would have no batch: its %" PRIu64 " samples don't fill %" PRIu64
                    " rows on %" PRIu64 " rank%s; lower --batch-size, or use --last-batch keep",
                    rules->epoch_size, rules->batch_size, rules->world_size,
                    rules->world_size == 1 ? "" : "s");
    return true;
}

static GlobalStep listed_step(const StepRules *rules, Place place) {
    uint64_t line = 0;
    for (uint64_t high = rules->batch_count - 1; line < high;) {
        uint64_t middle = line + (high - line) / 2;
        if ((uint64_t)rules->batch_ends[middle] > place.position)
            high = middle;
        else
            line = middle + 1;
    }
    uint64_t mine = (line + rules->rank) % rules->batch_count;
    uint64_t last = MIN(line + rules->world_size, rules->batch_count) - 1;
    uint64_t first = mine ? rules->batch_ends[mine - 1] : 0;
    return (GlobalStep){.epoch = place.epoch,
                        .number = place.batch,
                        .rows = rules->batch_ends[mine] - first,
                        .after = {.position = rules->batch_ends[last]},
                        .first = first,
                        .stride = 1,
                        .is_filler = line + rules->rank >= rules->batch_count};
}

static GlobalStep even_step(const StepRules *rules, Place place) {
    uint64_t left = rules->epoch_size - place.position;
    GlobalStep step = {.epoch = place.epoch,
                       .number = place.batch,
                       .rows = rules->batch_size,
                       .after = {.position = place.position + MIN(step_size(rules), left)},
                       .first = place.position + rules->rank,
                       .stride = rules->world_size};
    if (left < step_size(rules) && rules->last_batch == LAST_KEEP)
        step.rows = DIVIDE_UP(left, rules->world_size);
    if (left < step_size(rules) && rolls_over(rules)) {
        step.epoch++;
        step.number = 0;
        step.after.position = step_size(rules) - left;
    }
    return step;
}

/* Whether another batch of the same epoch can begin at `position`. */
static bool has_room(const StepRules *rules, uint64_t position) {
    return position + (takes_only_full_steps(rules) ? step_size(rules) : 1) <= rules->epoch_size;
}

static Place skip_used_up_epoch(const StepRules *rules, Place place) {
    bool used_up =
        rolls_over(rules) ? place.position >= rules->epoch_size : !has_room(rules, place.position);
    return used_up ? (Place){.epoch = place.epoch + 1} : place;
}

GlobalStep step_at(const StepRules *rules, Place place) {
    place = skip_used_up_epoch(rules, place);
    GlobalStep step = rules->batch_count ? listed_step(rules, place) : even_step(rules, place);
    step.first_epoch = place.epoch;
    step.ends_epoch = !has_room(rules, step.after.position);
    step.after =
        skip_used_up_epoch(rules, (Place){step.epoch, step.after.position, step.number + 1});
    return step;
}

Position step_position(const StepRules *rules, const GlobalStep *step, uint32_t row) {
    uint64_t position = step->first + row * step->stride;
    if (position < rules->epoch_size)
        return (Position){step->first_epoch, position, !step->is_filler};
    return (Position){step->epoch, position % rules->epoch_size, rolls_over(rules)};
}

static uint64_t carried_into(const StepRules *rules, uint64_t epoch) {
    if (!rolls_over(rules))
        return 0;
    return (uint64_t)((unsigned __int128)epoch * rules->epoch_size % step_size(rules));
}

Place steps_epoch_start(const StepRules *rules, uint64_t epoch) {
    uint64_t carried = carried_into(rules, epoch);
    return carried ? (Place){epoch - 1, rules->epoch_size - carried, 0} : (Place){.epoch = epoch};
}

uint64_t steps_in_epoch(const StepRules *rules, uint64_t epoch) {
    if (rules->batch_count)
        return DIVIDE_UP(rules->batch_count, rules->world_size);
    if (takes_only_full_steps(rules))
        return (carried_into(rules, epoch) + rules->epoch_size) / step_size(rules);
    return DIVIDE_UP(rules->epoch_size, step_size(rules));
}

uint64_t steps_unused_from(const StepRules *rules, Place place) {
    uint64_t left = rules->epoch_size - MIN(place.position, rules->epoch_size);
    return rules->epoch_size - (takes_only_full_steps(rules) ? left % step_size(rules) : 0);
}
