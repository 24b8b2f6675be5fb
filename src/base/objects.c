#include "base/objects.h"

#include <ctype.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/varint.h"

const char *const DETAIL_NAMES[DETAIL_COUNT] = {"masks", "keypoints", "iscrowd", "area",
                                                "difficult"};

size_t object_facts_list(ObjectFacts facts, const char *names[DETAIL_COUNT]) {
    size_t count = 0;
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++) {
        if (facts.details & DETAIL_BIT(detail))
            names[count++] = DETAIL_NAMES[detail];
    }
    return count;
}

ObjectFacts object_facts_shared(ObjectFacts a, ObjectFacts b) {
    ObjectFacts shared = {.details = a.details & b.details};
    if (a.point_count != b.point_count) {
        shared.details &= ~DETAIL_BIT(DETAIL_POINTS);
        return shared;
    }
    shared.point_count = a.point_count;
    if (a.flip_order && b.flip_order &&
        memcmp(a.flip_order, b.flip_order, a.point_count * sizeof *a.flip_order) == 0)
        shared.flip_order = a.flip_order;
    return shared;
}

bool flip_order_is_sound(const int32_t *order, int count) {
    bool is_taken[LIMIT_KEY_POINTS] = {0};
    for (int i = 0; i < count; i++) {
        if (count > LIMIT_KEY_POINTS || order[i] < 0 || order[i] >= count || is_taken[order[i]])
            return false;
        is_taken[order[i]] = true;
    }
    return true;
}

/* Words end at anything but a letter, and before a capital that starts another. */
static size_t word_size(const char *text) {
    const unsigned char *at = (const unsigned char *)text;
    size_t size = 1;
    while (isalpha(*at) && isalpha(at[size]) &&
           !(isupper(at[size]) && (islower(at[size - 1]) || islower(at[size + 1]))))
        size++;
    return size;
}

/* In small letters, and with each side spelt out: the other one, if `mirrors`. */
static const char *plain_name(const char *name, bool mirrors, Arena *arena) {
    static const char *const SIDES[] = {"left", "right"};
    char *plain = arena_alloc(arena, strlen(name) * strlen(SIDES[1]) + 1), *end = plain;
    while (*name) {
        size_t size = word_size(name), taken = 0;
        for (int side = 0; !taken && side < 2; side++) {
            size_t length = size == 1 ? 1 : strlen(SIDES[side]);
            if (strncasecmp(name, SIDES[side], length) == 0) {
                end = stpcpy(end, SIDES[side ^ mirrors]);
                taken = length;
            }
        }
        for (; taken < size; taken++)
            *end++ = (char)tolower((unsigned char)name[taken]);
        name += taken;
    }
    *end = '\0';
    return plain;
}

const int32_t *flip_order_of_names(const char *const *names, int count, Arena *arena) {
    const char **plain = arena_alloc(arena, count * sizeof *plain);
    for (int i = 0; i < count; i++)
        plain[i] = plain_name(names[i], false, arena);
    int32_t *order = arena_alloc(arena, count * sizeof *order);
    bool has_sides = false;
    for (int i = 0; i < count; i++) {
        const char *partner = plain_name(names[i], true, arena);
        order[i] = strcmp(partner, plain[i]) == 0 ? i : 0;
        while (order[i] < count && strcmp(partner, plain[order[i]]) != 0)
            order[i]++;
        has_sides |= order[i] != i;
    }
    return has_sides && flip_order_is_sound(order, count) ? order : NULL;
}

/* A packed object is these flags, then the parts that they announce, in this order. */
enum { IS_CROWD = 1, IS_DIFFICULT = 2, HAS_AREA = 4, HAS_POINTS = 8, HAS_OUTLINE = 16 };
enum { IS_SPOILT = 32, ALL_FLAGS = 63 };

void details_pack(Buffer *packed, const ObjectDetails *details) {
    varint_append(
        packed, (details->is_crowd ? IS_CROWD : 0) | (details->is_difficult ? IS_DIFFICULT : 0) |
                    (details->has_area ? HAS_AREA : 0) | (details->point_count ? HAS_POINTS : 0) |
                    (details->outline.size ? HAS_OUTLINE : 0) | (details->spoilt ? IS_SPOILT : 0));
    if (details->has_area)
        buffer_append(packed, &details->area, sizeof details->area);
    if (details->point_count)
        varint_append_bytes(packed,
                            bytes_between(details->points, details->points + details->point_count));
    if (details->outline.size)
        varint_append_bytes(packed, details->outline);
    if (details->spoilt) {
        varint_append(packed, details->spoilt);
        varint_append_bytes(packed, details->fault);
    }
}

static bool take_details(Bytes *rest, Arena *arena, ObjectDetails *details) {
    uint64_t flags, spoilt = 0;
    if (!varint_take(rest, &flags) || flags > ALL_FLAGS)
        return false;
    *details = (ObjectDetails){.is_crowd = flags & IS_CROWD,
                               .is_difficult = flags & IS_DIFFICULT,
                               .has_area = flags & HAS_AREA};
    if (details->has_area) {
        if (rest->size < sizeof details->area)
            return false;
        memcpy(&details->area, rest->data, sizeof details->area);
        *rest = bytes_after(*rest, sizeof details->area);
    }
    Bytes points = {0};
    if (((flags & HAS_POINTS) && !varint_take_bytes(rest, &points)) ||
        points.size > LIMIT_KEY_POINTS * sizeof(KeyPoint) ||
        ((flags & HAS_OUTLINE) && !varint_take_bytes(rest, &details->outline)) ||
        ((flags & IS_SPOILT) &&
         !(varint_take(rest, &spoilt) && varint_take_bytes(rest, &details->fault))))
        return false;
    details->spoilt = (uint8_t)spoilt;
    details->point_count = (int)(points.size / sizeof(KeyPoint));
    if (points.size)
        details->points = memcpy(arena_alloc(arena, points.size), points.data, points.size);
    return true;
}

ObjectDetails *details_unpack(Bytes packed, size_t count, Arena *arena) {
    if (count > packed.size)
        return NULL;
    ObjectDetails *details = arena_alloc(arena, count * sizeof *details);
    for (size_t i = 0; i < count; i++) {
        if (!take_details(&packed, arena, &details[i]))
            return NULL;
    }
    return packed.size ? NULL : details;
}
