#include "sampler/split.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"

enum { MOST_RANGES = 16 };

typedef struct {
    int count;
    struct {
        double from, to;
    } items[MOST_RANGES];
} Ranges;

static bool read_range(Bytes text, double *from, double *to) {
    const uint8_t *dash = memchr(text.data, '-', text.size);
    if (!dash)
        return false;
    size_t before = dash - text.data;
    if (!text_to_real(text_trim((Bytes){text.data, before}), from) ||
        !text_to_real(text_trim(bytes_after(text, before + 1)), to))
        return false;
    bool looks_like_fractions = *to < 1 || (*to == 1 && *from > 0);
    return *from < *to && *to <= 100 && !looks_like_fractions;
}

static bool read_ranges(const char *text, Ranges *ranges) {
    for (ranges->count = 0; ranges->count < MOST_RANGES; text++) {
        Bytes range = {(const uint8_t *)text, strcspn(text, ",")};
        int at = ranges->count++;
        if (!read_range(range, &ranges->items[at].from, &ranges->items[at].to))
            return false;
        text += range.size;
        if (!*text)
            return true;
    }
    return false;
}

/* Users' splits depend on this function, so it never changes. */
static double point_of(Bytes name) {
    return (double)(hash_bytes(name.data, name.size, 0) >> 32) * (100 / 0x1p32);
}

static bool ranges_hold(const Ranges *ranges, double point) {
    for (int i = 0; i < ranges->count; i++) {
        if (ranges->items[i].from <= point && point < ranges->items[i].to)
            return true;
    }
    return false;
}

bool split_choose(IndexList *list, const Source *source, const char *text, Error *error) {
    Ranges ranges;
    if (!read_ranges(text, &ranges))
        return FAIL(error, ERROR_USAGE,
                    "give a range of percent, as in split:0-80 to train and split:80-100 to "
                    "validate, or up to %d of them with commas",
                    MOST_RANGES);
    uint64_t count = source_info(source)->count;
    Arena arena = {0};
    for (uint64_t index = 0; index < count; index++) {
        arena_reset(&arena);
        if (ranges_hold(&ranges, point_of(source_listed_key(source, index, &arena))))
            buffer_append(&list->indices, &index, sizeof index);
    }
    arena_free(&arena);
    return index_list_length(list) > 0 ||
           FAIL(error, ERROR_USAGE, "none of the %" PRIu64 " samples falls in it; widen the range",
                count);
}
