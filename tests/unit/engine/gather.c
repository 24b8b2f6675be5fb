#include "engine/worker/gather.h"

#include <criterion/criterion.h>

#include "engine/batch/assemble.h"
#include "fixture.h"

static SlotFixture fixture;

static void close_fixture(void) {
    fixture_close(&fixture);
}

TestSuite(gather, .fini = close_fixture);

static void gather(uint32_t rows) {
    uint64_t to_gather;
    fixture.slot.header->batch.rows = rows;
    cr_assert(assemble_batch(&fixture.slot, &fixture.dataset, &fixture.settings.arena, &to_gather,
                             &fixture.error));
    while (rows-- > 0) /* workers take them in any order */
        gather_row(&fixture.slot, rows);
}

static void expect_tensor(const char *name, const void *values, size_t size) {
    const BatchTensor *tensor = fixture_tensor(&fixture, name);
    cr_assert_eq(tensor->size, size);
    cr_expect_arr_eq(fixture.slot.ring + tensor->offset, values, size, "%s", name);
}

Test(gather, planes_are_padded_one_by_one) {
    cr_assert(fixture_open(&fixture, "--batchify pad", false));
    fixture_put(&fixture, "image", 0, 2, 1, "rRgGbB");
    fixture_put(&fixture, "image", 1, 1, 2, "uUvVwW");
    gather(2);
    expect_tensor("image", "rR\0\0gG\0\0bB\0\0u\0U\0v\0V\0w\0W\0", 24);
}

Test(gather, interleaved_pixels_are_padded_whole) {
    cr_assert(fixture_open(&fixture, "--batchify pad --layout nhwc", false));
    fixture_put(&fixture, "image", 0, 1, 1, "rgb");
    fixture_put(&fixture, "image", 1, 2, 1, "uvwxyz");
    gather(2);
    expect_tensor("image", "rgb\0\0\0uvwxyz", 12);
}

Test(gather, each_role_has_its_padding) {
    cr_assert(fixture_open(&fixture, "--batchify pad --color gray --mask mask --fields d=map:mask",
                           false));
    for (int row = 0; row < 2; row++) {
        fixture_put(&fixture, "image", row, 1, 1, "a");
        fixture_put(&fixture, "mask", row, 1 + row, 2 - row, (int64_t[]){300, row});
        fixture_put(&fixture, "d", row, 1 + row, 2 - row, (float[]){0.5F, 7});
    }
    gather(2);
    expect_tensor("mask", (int64_t[]){300, 255, 0, 255, 300, 1, 255, 255}, 8 * sizeof(int64_t));
    expect_tensor("d", (float[]){0.5F, 0, 7, 0, 0.5F, 7, 0, 0}, 8 * sizeof(float));
}

Test(gather, listed_rows_follow_each_other) {
    cr_assert(fixture_open(&fixture, "--batchify list --color gray --fields d=map:mask,t=text:note",
                           false));
    for (int row = 0; row < 2; row++) {
        fixture_put(&fixture, "image", row, 1, 1 + row, row ? "bc" : "a");
        fixture_put(&fixture, "d", row, 2 - row, 1, (float[]){(float)row, 9});
        fixture_put(&fixture, "t", row, 3 * row, 1, "xyz");
    }
    gather(2);
    expect_tensor("image.values", "abc", 3);
    expect_tensor("d.values", (float[]){0, 9, 1}, 3 * sizeof(float));
    expect_tensor("t.values", "xyz", 3);
}
