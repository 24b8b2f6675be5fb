#include "source/columnar/snappy_blocks.h"

#include <criterion/criterion.h>

enum { BLOCK = 1 << 16, AT = 1000, LITERAL_TAG = 3 };

/* A block that is one literal; then 8 literal bytes, and a copy of 4 from `distance` before. */
static void narrow(uint8_t distance, Place *places, size_t count) {
    Buffer stream = {0};
    buffer_append(&stream, "\x8c\x80\x04\xf4\xff\xff", 3 + LITERAL_TAG);
    memset(buffer_extend(&stream, BLOCK), 'a', BLOCK);
    buffer_append(&stream, "\034abcdefgh\001", 10);
    buffer_append(&stream, &distance, 1);
    snappy_narrow_places(buffer_bytes(&stream), AT, places, count);
    buffer_free(&stream);
}

Test(snappy_blocks, a_value_gets_the_fewest_elements) {
    Place places[] = {{.kind = PLACE_PAGE, .skip = 10, .size = 20},
                      {.kind = PLACE_PAGE, .skip = BLOCK - 2, .size = 4},
                      {.kind = PLACE_PAGE, .skip = BLOCK + 6, .size = 5}};
    narrow(8, places, COUNT_OF(places));
    Place expected[] = {{AT + 3 + LITERAL_TAG + 10, PLACE_PLAIN, 20, 0, 0, 20},
                        {AT + 3, PLACE_BLOCKS, LITERAL_TAG + BLOCK + 9, BLOCK + 8, BLOCK - 2, 4},
                        {AT + 3 + LITERAL_TAG + BLOCK, PLACE_BLOCKS, 11, 12, 6, 5}};
    cr_expect_arr_eq(places, expected, sizeof places);
}

Test(snappy_blocks, a_copy_from_an_earlier_block_leaves_the_page_whole) {
    Place place = {.kind = PLACE_PAGE, .skip = BLOCK + 6, .size = 5};
    narrow(9, &place, 1);
    cr_expect(place.kind == PLACE_PAGE && place.skip == BLOCK + 6);
}
