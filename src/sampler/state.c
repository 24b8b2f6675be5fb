#include "sampler/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"

enum { VERSION = 1 };
enum { EPOCH, POSITION, BATCH, SHUFFLE, SEED, SOURCE, ORDER, PART_COUNT };

static void to_parts(Place place, const StateGuard *guard, uint64_t parts[PART_COUNT]) {
    parts[EPOCH] = place.epoch;
    parts[POSITION] = place.position;
    parts[BATCH] = place.batch;
    parts[SHUFFLE] = guard->shuffle;
    parts[SEED] = (uint32_t)random_mix(guard->seed);
    parts[SOURCE] = (uint32_t)guard->source;
    parts[ORDER] = (uint32_t)guard->order;
}

static void write_parts(const uint64_t parts[PART_COUNT], char text[STATE_SIZE]) {
    char whole[2 * STATE_SIZE];
    int length = snprintf(whole, sizeof whole, "s%d", VERSION);
    for (int i = 0; i < PART_COUNT; i++)
        length += snprintf(whole + length, sizeof whole - length, "-%" PRIx64, parts[i]);
    snprintf(text, STATE_SIZE, "%.88s-%04x", whole, (uint16_t)hash_bytes(whole, length, 0));
}

void state_write(Place place, const StateGuard *guard, char text[STATE_SIZE]) {
    uint64_t parts[PART_COUNT];
    to_parts(place, guard, parts);
    write_parts(parts, text);
}

static bool read_parts(const char *text, uint64_t parts[PART_COUNT], Error *error) {
    char *at = (char *)text;
    long version = *at == 's' ? strtol(at + 1, &at, 10) : 0;
    if (version > VERSION && *at == '-')
        return FAIL(error, ERROR_USAGE, "the state is from a newer Stoker; upgrade to read it");
    for (int i = 0; i < PART_COUNT; i++)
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
        [ORDER] = "another --sampler, --repeats, --epoch-size or --shuffle-buffer",
    };
    uint64_t parts[PART_COUNT], expected[PART_COUNT];
    if (!read_parts(text, parts, error))
        return false;
    to_parts((Place){0}, guard, expected);
    for (int i = SHUFFLE; i < PART_COUNT; i++) {
        if (parts[i] != expected[i])
            return FAIL(error, ERROR_USAGE,
                        "the state was saved with %s; restore that, or start afresh",
                        DIFFERENCES[i]);
    }
    *place = (Place){parts[EPOCH], parts[POSITION], parts[BATCH]};
    return true;
}
