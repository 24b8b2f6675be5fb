#include "fixture.h"

#include <stdio.h>

#include "engine/dataset_open.h"
#include "support/datasets.h"

enum { HEAP_SIZE = 1 << 16 };

bool fixture_open(SlotFixture *fixture, const char *options, bool device_finishes) {
    *fixture = (SlotFixture){0};
    write_gray("a.pgm", 2, 2, 1);
    write_gray("m.pgm", 4, 4, 1);
    scratch_write_text("all.csv", "image,label,mask,note,pair\na.pgm,0,m.pgm,x,1 2\n"
                                  "a.pgm,1,m.pgm,y,3 4\na.pgm,4,m.pgm,z,5 6\n");
    Arena *arena = &fixture->settings.arena;
    char words[1024];
    snprintf(words, sizeof words, "all.csv --index index %s", options);
    if (!load_settings(&fixture->settings, words, NULL, &fixture->error) ||
        !dataset_open(&fixture->dataset, &fixture->settings,
                      (DatasetUse){.leave_finish = device_finishes}, &fixture->error) ||
        !layout_plan(&fixture->layout, &fixture->dataset, FIXTURE_ROWS, device_finishes,
                     &fixture->error))
        return false;
    uint64_t size = fixture->layout.slot_size;
    fixture->slot = slot_at(&fixture->layout, arena_calloc(arena, size + HEAP_SIZE, 1), 0);
    SlotHeader *header = fixture->slot.header;
    header->heap_next = header->heap_start = size;
    header->heap_end = size + HEAP_SIZE;
    memset(fixture->slot.ring + size, 0xee, HEAP_SIZE); /* so that padding must be written */
    header->batch.rows = FIXTURE_ROWS;
    for (int row = 0; row < FIXTURE_ROWS; row++)
        fixture->slot.rows[row] = (Row){.at.valid = row < 2, .index = row, .outcome = ROW_LOADED};
    return true;
}

void fixture_close(SlotFixture *fixture) {
    dataset_close(&fixture->dataset);
    settings_free(&fixture->settings);
}

const BatchField *fixture_field(const SlotFixture *fixture, const char *name) {
    const BatchField *field = fixture->layout.fields;
    while (field < layout_end(&fixture->layout) && strcmp(field->name, name) != 0)
        field++;
    cr_assert_lt(field, layout_end(&fixture->layout), "no field %s", name);
    return field;
}

const BatchTensor *fixture_tensor(const SlotFixture *fixture, const char *name) {
    const Batch *batch = &fixture->slot.header->batch;
    uint32_t i = 0;
    while (i < batch->tensor_count && strcmp(batch->tensors[i].name, name) != 0)
        i++;
    cr_assert_lt(i, batch->tensor_count, "no tensor %s", name);
    return &batch->tensors[i];
}

void fixture_put(SlotFixture *fixture, const char *name, uint32_t row, int width, int height,
                 const void *values) {
    const BatchField *field = fixture_field(fixture, name);
    Piece *piece = &slot_pieces(&fixture->slot, field)[row];
    uint64_t count = (uint64_t)width * height;
    cr_assert(slot_store(&fixture->slot, (Bytes){values, count * field->item_size}, piece,
                         &fixture->error));
    *piece = (Piece){piece->offset, count, height, width};
}
