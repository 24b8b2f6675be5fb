#include "source/columnar/snappy_values.h"

enum { BLOCK_SIZE = 1 << 16, FIRST_LONG_LITERAL = 60 };
enum { LITERAL, SHORT_COPY, COPY, FAR_COPY };

typedef struct {
    bool is_literal;
    size_t size, distance;
} SnappyElement;

/* A literal where decoding may start, at any byte from `start` to `latest`. All but `stored`, which
 * is where its bytes lie, count decoded bytes. */
typedef struct {
    uint32_t start, latest, end, stored;
} EntryPoint;

typedef struct {
    Bytes stored, rest;
    size_t decoded;
    Buffer openings; /* EntryPoint, in rising order */
} SnappyWalk;

/* Leaves a literal's bytes in `rest`. */
static bool take_element(Bytes *rest, SnappyElement *element) {
    if (!rest->size)
        return false;
    size_t kind = *rest->data & 3, high = *rest->data >> 2, number = 0;
    size_t extra = kind == FAR_COPY            ? 4
                   : kind != LITERAL           ? kind
                   : high < FIRST_LONG_LITERAL ? 0
                                               : high - FIRST_LONG_LITERAL + 1;
    if (extra >= rest->size)
        return false;
    for (size_t i = extra; i; i--)
        number = number << 8 | rest->data[i];
    *rest = bytes_after(*rest, 1 + extra);
    *element = kind == LITERAL ? (SnappyElement){true, 1 + (extra ? number : high), 0}
               : kind == SHORT_COPY
                   ? (SnappyElement){false, 4 + (high & 7), number | high >> 3 << 8}
                   : (SnappyElement){false, 1 + high, number};
    return true;
}

static uint32_t stored_so_far(const SnappyWalk *walk) {
    return (uint32_t)(walk->rest.data - walk->stored.data);
}

static EntryPoint *last_opening(const SnappyWalk *walk) {
    return (EntryPoint *)(walk->openings.data + walk->openings.size) - 1;
}

/* The first opening stays, since it starts at 0. */
static void close_openings_after(SnappyWalk *walk, uint32_t source) {
    while (last_opening(walk)->start > source)
        walk->openings.size -= sizeof(EntryPoint);
    last_opening(walk)->latest = MIN(last_opening(walk)->latest, source);
}

static void walk_to(SnappyWalk *walk, size_t goal) {
    for (SnappyElement element; walk->decoded < goal && take_element(&walk->rest, &element);) {
        uint32_t start = (uint32_t)walk->decoded, end = (uint32_t)(walk->decoded += element.size);
        if (!element.is_literal) {
            close_openings_after(walk, (uint32_t)(start - element.distance));
            continue;
        }
        buffer_append(&walk->openings, &(EntryPoint){start, end, end, stored_so_far(walk)},
                      sizeof(EntryPoint));
        walk->rest = bytes_after(walk->rest, element.size);
    }
}

static void narrow(SnappyWalk *walk, uint64_t offset, ValuePlace *place) {
    uint32_t start = place->skip, end = start + place->size;
    walk_to(walk, end);
    const EntryPoint *last = last_opening(walk), *opening = (const EntryPoint *)walk->openings.data;
    for (size_t count = walk->openings.size / sizeof *opening; count > 1; count -= count / 2) {
        if (opening[count / 2].start <= start)
            opening += count / 2;
    }
    bool is_verbatim = opening->end >= end;
    uint32_t first = is_verbatim ? start : MIN(start, opening->latest);
    uint32_t from = opening->stored + (first - opening->start);
    uint32_t to = last->end >= end ? last->stored + (end - last->start) : stored_so_far(walk);
    if (start - first <= BLOCK_SIZE)
        *place = (ValuePlace){offset + from, is_verbatim ? PLACE_PLAIN : PLACE_SNAPPY,
                              to - from,     opening->end - first,
                              start - first, place->size};
}

void snappy_narrow_places(Bytes stored, uint64_t offset, ValuePlace *places, size_t count) {
    size_t header = 1;
    while (stored.data[header - 1] & 0x80)
        header++;
    SnappyWalk walk = {stored, .rest = bytes_after(stored, header)};
    buffer_append(&walk.openings, &(EntryPoint){.stored = (uint32_t)header}, sizeof(EntryPoint));
    for (ValuePlace *place = places; place < places + count; place++) {
        if (place->kind == PLACE_PAGE)
            narrow(&walk, offset, place);
    }
    buffer_free(&walk.openings);
}

/* A copy may overlap what it makes. */
static void repeat(uint8_t *out, size_t distance, size_t size) {
    const uint8_t *source = out - distance;
    for (size_t step; size; size -= step) {
        step = MIN(size, (size_t)(out - source));
        out = mempcpy(out, source, step);
    }
}

bool snappy_decode_value(TableAccess *access, Bytes stored, const ValuePlace *place, Bytes *value) {
    size_t total = (size_t)place->skip + place->size, done = 0;
    uint8_t *out = arena_alloc(access->arena, total);
    *value = (Bytes){out + place->skip, place->size};
    SnappyElement element = {true, place->literal, 0};
    do {
        size_t size = MIN(element.size, total - done);
        if (element.is_literal ? size > stored.size : element.distance - 1 >= done)
            break;
        if (element.is_literal) {
            memcpy(out + done, stored.data, size);
            stored = bytes_after(stored, size);
        } else {
            repeat(out + done, element.distance, size);
        }
        done += size;
    } while (done < total && take_element(&stored, &element));
    return done == total || ACCESS_FAIL(access, "its Snappy data is damaged");
}
