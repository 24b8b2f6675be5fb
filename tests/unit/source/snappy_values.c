#include "source/columnar/snappy_values.h"

#include <criterion/criterion.h>

#include "base/random.h"

enum { BLOCK = 1 << 16, AT = 1000, HEADER = 3, LONG_TAG = 3, VALUES = 300 };

typedef struct {
    Buffer stored, decoded;
} Stream;

static void add_literal(Stream *stream, size_t size, Random *random) {
    uint8_t tag[LONG_TAG] = {0xf4, (uint8_t)(size - 1), (uint8_t)((size - 1) >> 8)};
    buffer_append(&stream->stored, tag, sizeof tag);
    while (size--) {
        uint8_t byte = (uint8_t)random_below(random, 256);
        buffer_append(&stream->stored, &byte, 1);
        buffer_append(&stream->decoded, &byte, 1);
    }
}

static void add_copy(Stream *stream, size_t size, uint32_t distance) {
    buffer_append(&stream->stored, &(uint8_t){(uint8_t)((size - 1) << 2 | 3)}, 1);
    buffer_append(&stream->stored, &distance, sizeof distance);
    while (size--) {
        uint8_t byte = stream->decoded.data[stream->decoded.size - distance];
        buffer_append(&stream->decoded, &byte, 1);
    }
}

/* Narrowing doesn't read the size in front. */
static Stream start_stream(void) {
    Stream stream = {0};
    buffer_append(&stream.stored, "\x80\x80\x01", HEADER);
    return stream;
}

static void free_stream(Stream *stream) {
    buffer_free(&stream->stored);
    buffer_free(&stream->decoded);
}

Test(snappy_values, a_value_gets_the_fewest_bytes_or_else_its_page) {
    Random random = {1, 0};
    Stream stream = start_stream();
    add_literal(&stream, BLOCK, &random);
    add_copy(&stream, 4, 100);
    add_literal(&stream, 50, &random);
    add_copy(&stream, 4, BLOCK + 50);
    ValuePlace places[] = {{.kind = PLACE_PAGE, .skip = 10, .size = 20},
                           {.kind = PLACE_PAGE, .skip = BLOCK - 30, .size = 40},
                           {.kind = PLACE_PAGE, .skip = BLOCK + 50, .size = 8}};
    snappy_narrow_places(buffer_bytes(&stream.stored), AT, places, COUNT_OF(places));
    uint64_t bytes = AT + HEADER + LONG_TAG;
    ValuePlace expected[] = {
        {bytes + 10, PLACE_PLAIN, 20, BLOCK - 10, 0, 20},
        {bytes + BLOCK - 100, PLACE_SNAPPY, 100 + 5 + LONG_TAG + 6, 100, 70, 40},
        {.kind = PLACE_PAGE, .skip = BLOCK + 50, .size = 8}};
    cr_expect_arr_eq(places, expected, sizeof places);
    free_stream(&stream);
}

static void check_value(const Stream *stream, const ValuePlace *place, size_t start) {
    Arena arena = {0};
    TableAccess access = {.arena = &arena, .error = &(Error){0}};
    Bytes stored = {stream->stored.data + place->offset, place->stored}, value = stored;
    if (place->kind == PLACE_SNAPPY) {
        cr_assert(
            !snappy_decode_value(&access, (Bytes){stored.data, stored.size - 1}, place, &value));
        cr_assert(snappy_decode_value(&access, stored, place, &value));
    }
    cr_assert(bytes_equal(value, (Bytes){stream->decoded.data + start, place->size}));
    arena_free(&arena);
}

Test(snappy_values, any_value_comes_from_its_own_bytes) {
    Random random = {2, 0};
    for (size_t reach = 2; reach < 5000; reach *= 3) {
        Stream stream = start_stream();
        ValuePlace places[VALUES];
        size_t starts[VALUES], end = 0;
        for (size_t i = 0; i < VALUES; i++) {
            starts[i] = end + random_below(&random, 5);
            places[i] = (ValuePlace){.kind = PLACE_PAGE,
                                     .skip = (uint32_t)starts[i],
                                     .size = 1 + (uint32_t)random_below(&random, 150)};
            end = starts[i] + places[i].size;
        }
        for (size_t size; (size = stream.decoded.size) < end;) {
            if (size && random_below(&random, 2))
                add_copy(&stream, 1 + random_below(&random, 64),
                         1 + (uint32_t)random_below(&random, MIN(size, reach)));
            else
                add_literal(&stream, 1 + random_below(&random, 200), &random);
        }
        snappy_narrow_places(buffer_bytes(&stream.stored), 0, places, VALUES);
        for (size_t i = 0; i < VALUES; i++)
            check_value(&stream, &places[i], starts[i]);
        free_stream(&stream);
    }
}
