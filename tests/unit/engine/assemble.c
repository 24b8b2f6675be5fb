#include "engine/batch/assemble.h"

#include <criterion/criterion.h>

#include "fixture.h"

static SlotFixture fixture;

static void close_fixture(void) {
    fixture_close(&fixture);
}

TestSuite(assemble, .fini = close_fixture);

static uint64_t to_gather;

static bool assemble(void) {
    return assemble_batch(&fixture.slot, &fixture.dataset, &fixture.settings.arena, &to_gather,
                          &fixture.error);
}

static const void *data_of(const char *name) {
    return fixture.slot.ring + fixture_tensor(&fixture, name)->offset;
}

static void put_images(void) {
    fixture_put(&fixture, "image", 0, 2, 1, "ab");
    fixture_put(&fixture, "image", 1, 2, 1, "cd");
    fixture_put(&fixture, "image", 2, 1, 3, "efg");
}

Test(assemble, ragged_rows_get_offsets) {
    cr_assert(fixture_open(&fixture, "--transform CenterCrop(2) --emit note", false));
    fixture_put(&fixture, "note", 0, 2, 1, "ab");
    fixture_put(&fixture, "note", 1, 0, 1, "");
    fixture_put(&fixture, "note", 2, 3, 1, "cde");
    cr_assert(assemble());
    cr_expect_arr_eq(data_of("note.offsets"), ((int64_t[]){0, 2, 2, 5}), 4 * sizeof(int64_t));
    cr_expect(fixture_tensor(&fixture, "note.values")->shape[0] == 5 && to_gather == 5);
    cr_expect_arr_eq(data_of("index"), ((int64_t[]){0, 1, 2}), 3 * sizeof(int64_t));
    cr_expect_arr_eq(data_of("valid"), ((bool[]){true, true, false}), 3);
}

Test(assemble, unequal_sizes_are_not_stacked) {
    cr_assert(fixture_open(&fixture, "--color gray", false));
    put_images();
    cr_expect_not(assemble());
    cr_expect(strstr(fixture.error.message, "gives 2x1") &&
              strstr(fixture.error.message, "gives 1x3"));
}

Test(assemble, padding_takes_the_longest_of_each_side) {
    cr_assert(fixture_open(&fixture, "--color gray --batchify pad", false));
    put_images();
    cr_assert(assemble());
    cr_expect_arr_eq(fixture_tensor(&fixture, "image")->shape, ((int64_t[]){3, 1, 3, 2}),
                     4 * sizeof(int64_t));
}

Test(assemble, listed_pixels_get_shapes) {
    cr_assert(fixture_open(&fixture, "--color gray --batchify list --layout nhwc", false));
    put_images();
    cr_assert(assemble());
    cr_expect_arr_eq(data_of("image.shapes"), ((int64_t[]){1, 2, 1, 1, 2, 1, 3, 1, 1}),
                     9 * sizeof(int64_t));
    cr_expect_arr_eq(data_of("image.offsets"), ((int64_t[]){0, 2, 4, 7}), 4 * sizeof(int64_t));
}

Test(assemble, a_faulty_row_leaves_every_field) {
    cr_assert(fixture_open(&fixture, "--color gray --batchify list", false));
    put_images();
    memcpy(slot_dense(&fixture.slot, fixture_field(&fixture, "label"), 0), (int64_t[]){7, 8, 9},
           3 * sizeof(int64_t));
    fixture.slot.rows[1].outcome = ROW_FAULTY;
    assemble_without_faulty_rows(&fixture.slot);
    cr_assert(assemble());
    cr_expect_eq(fixture.slot.header->batch.rows, 2);
    cr_expect_arr_eq(data_of("label"), ((int64_t[]){7, 9}), 2 * sizeof(int64_t));
    cr_expect_arr_eq(data_of("index"), ((int64_t[]){0, 2}), 2 * sizeof(int64_t));
    cr_expect_arr_eq(data_of("image.offsets"), ((int64_t[]){0, 2, 5}), 3 * sizeof(int64_t));
}
