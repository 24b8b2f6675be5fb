#include "sampler/bucket_steps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "sampler/permutation.h"

enum { LARGEST_EPOCH = 1 << 28, COUNTS_KEPT = 32 };

/* What rollover carries into an epoch is known only by going through all before it. */
static const uint64_t LONGEST_REPLAY = UINT64_C(1) << 32;

typedef struct {
    uint32_t epoch, position;
} BucketedSample;

/* One step: `count` members of a bucket, from its `first`. */
typedef struct {
    BucketedSample leader;
    uint32_t bucket, first, count;
} Group;

struct BucketSteps {
    BucketedOrder order;
    bool is_planned;
    uint64_t epoch;
    BucketedSample *members; /* by bucket */
    uint32_t *starts;        /* of each bucket's, then their end */
    Buffer groups;           /* Group */
    Buffer unused;           /* BucketedSample */
    /* A trainer asks for the length of its epoch while the next is being dealt. */
    struct {
        uint64_t epoch, steps;
    } counts[COUNTS_KEPT];
};

BucketSteps *bucket_steps_create(BucketedOrder order) {
    BucketSteps *steps = NEW(BucketSteps);
    steps->order = order;
    steps->starts = must_calloc(order.bucket_count + 1, sizeof *steps->starts);
    return steps;
}

void bucket_steps_destroy(BucketSteps *steps) {
    if (!steps)
        return;
    free(steps->members);
    free(steps->starts);
    buffer_free(&steps->groups);
    buffer_free(&steps->unused);
    free(steps);
}

void bucket_steps_forget(BucketSteps *steps) {
    steps->is_planned = false;
    memset(steps->counts, 0, sizeof steps->counts);
}

static uint64_t step_size(const BucketSteps *steps) {
    return steps->order.rules->batch_size * steps->order.rules->world_size;
}

/* Those that are carried over, which `unused` holds, and then the epoch's own. */
static BucketedSample member_at(const BucketSteps *steps, uint64_t number) {
    uint64_t carried = steps->unused.size / sizeof(BucketedSample);
    return number < carried
               ? ((const BucketedSample *)steps->unused.data)[number]
               : (BucketedSample){(uint32_t)steps->epoch, (uint32_t)(number - carried)};
}

static void sort_into_buckets(BucketSteps *steps) {
    const BucketedOrder *order = &steps->order;
    uint64_t count = steps->unused.size / sizeof(BucketedSample) + order->rules->epoch_size;
    uint16_t *buckets = must_calloc(count, sizeof *buckets);
    uint32_t *next = must_calloc(order->bucket_count, sizeof *next);
    for (uint64_t i = 0; i < count; i++) {
        BucketedSample member = member_at(steps, i);
        buckets[i] = (uint16_t)order->bucket_at(order->context, member.epoch, member.position);
        next[buckets[i]]++;
    }
    for (int bucket = 0; bucket < order->bucket_count; bucket++) {
        steps->starts[bucket + 1] = steps->starts[bucket] + next[bucket];
        next[bucket] = steps->starts[bucket];
    }
    steps->members = must_realloc(steps->members, count, sizeof *steps->members);
    for (uint64_t i = 0; i < count; i++)
        steps->members[next[buckets[i]]++] = member_at(steps, i);
    free(next);
    free(buckets);
}

static void cut_bucket(BucketSteps *steps, uint32_t bucket) {
    LastBatch last_batch = steps->order.rules->last_batch;
    bool keeps_short = last_batch == LAST_KEEP || last_batch == LAST_PAD;
    const BucketedSample *members = steps->members + steps->starts[bucket];
    uint64_t size = steps->starts[bucket + 1] - steps->starts[bucket];
    if (steps->order.settings->one_step_a_bucket)
        size = MIN(size, step_size(steps));
    for (uint64_t first = 0; first < size; first += step_size(steps)) {
        uint64_t count = MIN(size - first, step_size(steps));
        if (count == step_size(steps) || keeps_short)
            buffer_append(&steps->groups, &(Group){members[first], bucket, first, count},
                          sizeof(Group));
        else
            buffer_append(&steps->unused, members + first, count * sizeof *members);
    }
}

static int compare_leaders(const void *left, const void *right) {
    BucketedSample a = ((const Group *)left)->leader, b = ((const Group *)right)->leader;
    if (a.epoch != b.epoch)
        return a.epoch < b.epoch ? -1 : 1;
    return (a.position > b.position) - (a.position < b.position);
}

uint64_t bucket_steps_count(const BucketSteps *steps) {
    return steps->groups.size / sizeof(Group);
}

static void plan_epoch(BucketSteps *steps, uint64_t epoch, bool takes_unused) {
    steps->epoch = epoch;
    steps->unused.size = takes_unused ? steps->unused.size : 0;
    sort_into_buckets(steps);
    steps->groups.size = steps->unused.size = 0;
    for (int bucket = 0; bucket < steps->order.bucket_count; bucket++)
        cut_bucket(steps, bucket);
    if (steps->groups.size && !steps->order.settings->one_step_a_bucket)
        qsort(steps->groups.data, bucket_steps_count(steps), sizeof(Group), compare_leaders);
    steps->counts[epoch % COUNTS_KEPT].epoch = epoch;
    steps->counts[epoch % COUNTS_KEPT].steps = bucket_steps_count(steps);
    steps->is_planned = true;
}

static bool plan_with_rollover(BucketSteps *steps, uint64_t epoch, Error *error) {
    uint64_t next = steps->is_planned && steps->epoch < epoch ? steps->epoch + 1 : 0;
    if (epoch - next > LONGEST_REPLAY / MAX(steps->order.rules->epoch_size, 1024))
        return FAIL(error, ERROR_USAGE,
                    "with --buckets, --last-batch rollover can't reach epoch %" PRIu64
                    " without going through too many before it; use keep, pad or discard",
                    epoch);
    for (; next <= epoch; next++)
        plan_epoch(steps, next, next > 0);
    return true;
}

bool bucket_steps_plan(BucketSteps *steps, uint64_t epoch, Error *error) {
    const StepRules *rules = steps->order.rules;
    if (rules->epoch_size > LARGEST_EPOCH)
        return FAIL(error, ERROR_USAGE,
                    "--buckets sorts each epoch ahead, and takes at most %d samples in one; lower "
                    "--epoch-size, and raise --epochs",
                    LARGEST_EPOCH);
    if (!steps->is_planned || steps->epoch != epoch) {
        if (rules->last_batch != LAST_ROLLOVER)
            plan_epoch(steps, epoch, false);
        else if (!plan_with_rollover(steps, epoch, error))
            return false;
    }
    return steps->groups.size > 0 ||
           FAIL(error, ERROR_USAGE,
                "an epoch would have no batch: no bucket has the %" PRIu64
                " samples of a step over all ranks; lower --batch-size, or use --last-batch keep",
                step_size(steps));
}

int64_t bucket_steps_in_epoch(BucketSteps *steps, uint64_t epoch) {
    uint64_t kept = epoch % COUNTS_KEPT;
    bool is_known = steps->counts[kept].epoch == epoch && steps->counts[kept].steps > 0;
    return is_known || bucket_steps_plan(steps, epoch, &(Error){0})
               ? (int64_t)steps->counts[kept].steps
               : -1;
}

/* Left in the order of their first samples, small buckets would always come early. */
static uint64_t group_number(const BucketSteps *steps, uint64_t number) {
    const OrderSettings *settings = steps->order.settings;
    if (!settings->shuffle || settings->one_step_a_bucket)
        return number;
    return permute(random_for(settings->seed, RANDOM_BUCKETS, steps->epoch), number,
                   bucket_steps_count(steps));
}

GlobalStep bucket_step_at(const BucketSteps *steps, uint64_t number, int *bucket) {
    const StepRules *rules = steps->order.rules;
    GlobalStep step = {.epoch = steps->epoch,
                       .number = number,
                       .ends_epoch = number + 1 == bucket_steps_count(steps),
                       .first = group_number(steps, number)};
    const Group *group = (const Group *)steps->groups.data + step.first;
    step.rows = rules->last_batch == LAST_PAD ? rules->batch_size
                                              : DIVIDE_UP(group->count, rules->world_size);
    step.after = step.ends_epoch ? (Place){.epoch = step.epoch + 1}
                                 : (Place){.epoch = step.epoch, .batch = number + 1};
    *bucket = (int)group->bucket;
    return step;
}

/* Filler rows wrap around to their bucket's start. */
Position bucket_step_position(const BucketSteps *steps, const GlobalStep *step, uint32_t row) {
    const StepRules *rules = steps->order.rules;
    const Group *group = (const Group *)steps->groups.data + step->first;
    uint64_t turn = rules->rank + row * rules->world_size;
    uint32_t start = steps->starts[group->bucket], size = steps->starts[group->bucket + 1] - start;
    BucketedSample member = steps->members[start + (group->first + turn) % size];
    return (Position){member.epoch, member.position, turn < group->count};
}

Position bucket_steps_unused(const BucketSteps *steps, uint64_t number) {
    if (number >= steps->unused.size / sizeof(BucketedSample))
        return (Position){0};
    BucketedSample member = member_at(steps, number);
    return (Position){member.epoch, member.position, true};
}
