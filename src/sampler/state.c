#include "sampler/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"

enum { PLAIN_VERSION = 1, CONTENT_VERSION = 2 };
enum { VERSION, EPOCH, POSITION, BATCH, SHUFFLE, SEED, SOURCE, ORDER, PART_COUNT };

static void to_parts(uint64_t version, Place place, const StateGuard *guard,
                     uint64_t parts[PART_COUNT]) {
    uint64_t with_content = random_mix(guard->source + guard->content);
    parts[VERSION] = version;
    parts[EPOCH] = place.epoch;
    parts[POSITION] = guard->step_size ?: place.position;
    parts[BATCH] = place.batch;
    parts[SHUFFLE] = guard->shuffle;
    parts[SEED] = (uint32_t)random_mix(guard->seed);
    parts[SOURCE] = (uint32_t)(version == CONTENT_VERSION ? with_content : guard->source);
    parts[ORDER] = (uint32_t)(guard->order + guard->buckets);
}

static void write_parts(const uint64_t parts[PART_COUNT], char text[STATE_SIZE]) {
    char whole[2 * STATE_SIZE];
    int length = snprintf(whole, sizeof whole, "s%" PRIu64, parts[VERSION]);
    for (int i = EPOCH; i < PART_COUNT; i++)
        length += snprintf(whole + length, sizeof whole - length, "-%" PRIx64, parts[i]);
    snprintf(text, STATE_SIZE, "%.88s-%04x", whole, (uint16_t)hash_bytes(whole, length, 0));
}

void state_write(Place place, const StateGuard *guard, char text[STATE_SIZE]) {
    uint64_t parts[PART_COUNT];
    to_parts(guard->content ? CONTENT_VERSION : PLAIN_VERSION, place, guard, parts);
    write_parts(parts, text);
}

static bool read_parts(const char *text, uint64_t parts[PART_COUNT], Error *error) {
    char *at = (char *)text;
    long version = *at == 's' ? strtol(at + 1, &at, 10) : 0;
    if (version > CONTENT_VERSION && *at == '-')
        return FAIL(error, ERROR_USAGE, "the state is from a newer Stoker; upgrade to read it");
    parts[VERSION] = MAX(version, PLAIN_VERSION);
    for (int i = EPOCH; i < PART_COUNT; i++)
        parts[i] = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
    char again[STATE_SIZE];
    write_parts(parts, again);
    return strcmp(text, again) == 0 ||
           FAIL(error, ERROR_USAGE, "'%.100s' is not a batch's state, or is damaged", text);
}

bool state_read(const char *text, const StateGuard *guard, Place *place, Error *error) {
    static const char *const DIFFERENCES[PART_COUNT] = {
        [SHUFFLE] = "another --shuffle",
        [SEED] = "another --seed",
        [SOURCE] = "another source, or its samples have changed",
        [ORDER] = ("another --sampler, --weights, --repeats, --epoch-size or --shuffle-buffer, or "
                   "other buckets"),
    };
    uint64_t parts[PART_COUNT], expected[PART_COUNT];
    if (!read_parts(text, parts, error))
        return false;
    to_parts(parts[VERSION], (Place){0}, guard, expected);
    for (int i = SHUFFLE; i < PART_COUNT; i++) {
        if (i == ORDER && guard->step_size && parts[i] != expected[i])
            return FAIL(error, ERROR_USAGE,
                        "the state was saved with another --buckets, --last-batch, --sampler, "
                        "--repeats or --epoch-size, or with images of other sizes; restore that, "
                        "or start afresh");
        if (parts[i] != expected[i])
            return FAIL(error, ERROR_USAGE,
                        "the state was saved with %s; restore that, or start afresh",
                        DIFFERENCES[i]);
    }
    if (guard->step_size && parts[POSITION] != guard->step_size)
        return FAIL(error, ERROR_USAGE,
                    "the state was saved with --batch-size times --world-size at %" PRIu64
                    ", not %" PRIu64 ", and --buckets needs that product unchanged; restore it, "
                    "or start afresh",
                    parts[POSITION], guard->step_size);
    *place = (Place){parts[EPOCH], parts[POSITION], parts[BATCH]};
    return true;
}

static bool take_count(const char **text, char ending, uint64_t *count) {
    size_t digits = strspn(*text, "0123456789");
    char *end;
    *count = strtoull(*text, &end, 10);
    *text = end + 1;
    return digits > 0 && *count <= INT32_MAX && *end == ending;
}

bool state_find(const char *text, const StateGuard *guard, const StepRules *rules, Place *place,
                Error *error) {
    const char *rest = text;
    uint64_t epoch, batch;
    if (!take_count(&rest, ':', &epoch) || !take_count(&rest, '\0', &batch))
        return state_read(text, guard, place, error);
    if (rules->epoch_size == 0)
        return FAIL(error, ERROR_USAGE, "'%s' names no batch until the epoch's order is given",
                    text);
    if (guard->step_size) {
        *place = (Place){.epoch = epoch, .batch = batch};
        return true;
    }
    *place = steps_epoch_start(rules, epoch);
    for (batch = MIN(batch, steps_in_epoch(rules, epoch)); batch > 0; batch--)
        *place = step_at(rules, *place).after;
    return true;
}
