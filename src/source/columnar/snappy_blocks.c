#include "source/columnar/snappy_blocks.h"

enum { BLOCK_SIZE = 1 << 16, LONGEST_VARINT = 5, FIRST_LONG_LITERAL = 60 };
enum { LITERAL, SHORT_COPY, COPY, FAR_COPY };

typedef struct {
    size_t in, out;
} Position;

typedef struct {
    Bytes stored;
    Position next;     /* where the last element ends */
    Position block;    /* where its block starts */
    Position literal;  /* where its bytes start, if it is a literal; otherwise as `next` */
    bool is_dependent; /* a copy has reached into an earlier block */
} Walk;

static Walk start_walk(Bytes stored) {
    size_t header = 1;
    while (stored.data[header - 1] & 0x80)
        header++;
    return (Walk){stored, .next = {header, 0}};
}

static size_t load_number(const uint8_t *at, size_t size) {
    size_t number = 0;
    while (size--)
        number = number << 8 | at[size];
    return number;
}

static void take_element(Walk *walk) {
    if (walk->next.out % BLOCK_SIZE == 0)
        walk->block = walk->next;
    const uint8_t *at = walk->stored.data + walk->next.in;
    size_t kind = *at & 3, high = *at >> 2;
    if (kind == LITERAL) {
        size_t extra = high < FIRST_LONG_LITERAL ? 0 : high - FIRST_LONG_LITERAL + 1;
        size_t size = 1 + (extra ? load_number(at + 1, extra) : high);
        walk->literal = (Position){walk->next.in + 1 + extra, walk->next.out};
        walk->next = (Position){walk->literal.in + size, walk->literal.out + size};
        return;
    }
    size_t extra = kind == FAR_COPY ? 4 : kind;
    size_t distance = load_number(at + 1, extra) | (kind == SHORT_COPY ? high >> 3 << 8 : 0);
    walk->is_dependent |= distance > walk->next.out - walk->block.out;
    walk->next.in += 1 + extra;
    walk->next.out += kind == SHORT_COPY ? 4 + (high & 7) : 1 + high;
    walk->literal = walk->next;
}

static void walk_to(Walk *walk, size_t out) {
    while (walk->next.out < out && walk->next.in < walk->stored.size)
        take_element(walk);
}

void snappy_narrow_places(Bytes stored, uint64_t offset, Place *places, size_t count) {
    Walk walk = start_walk(stored);
    walk_to(&walk, SIZE_MAX);
    if (walk.is_dependent)
        return;
    walk = start_walk(stored);
    for (Place *place = places; place < places + count; place++) {
        if (place->kind != PLACE_PAGE)
            continue;
        size_t start = place->skip, end = start + place->size;
        walk_to(&walk, start + 1);
        Position block = walk.block;
        walk_to(&walk, end);
        if (walk.literal.out <= start)
            *place = (Place){offset + walk.literal.in + (start - walk.literal.out), PLACE_PLAIN,
                             place->size, .size = place->size};
        else
            *place = (Place){offset + block.in,
                             PLACE_BLOCKS,
                             (uint32_t)(walk.next.in - block.in),
                             (uint32_t)(walk.next.out - block.out),
                             (uint32_t)(start - block.out),
                             place->size};
    }
}

/* With their decoded size in front, the elements are a stream of their own. */
bool snappy_decode_blocks(TableAccess *access, Bytes elements, uint32_t size, Bytes *decoded) {
    uint8_t *stream = arena_alloc(access->arena, LONGEST_VARINT + elements.size), *at = stream;
    uint32_t rest = size;
    for (; rest >= 0x80; rest >>= 7)
        *at++ = (uint8_t)(rest | 0x80);
    *at++ = (uint8_t)rest;
    at = mempcpy(at, elements.data, elements.size);
    return access_decode(access, BLOCK_SNAPPY, bytes_between(stream, at), size, decoded);
}
