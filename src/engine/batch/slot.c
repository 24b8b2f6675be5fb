#include "engine/batch/slot.h"

#include <inttypes.h>

#include "source/stream.h"

#include "ring/region.h"

Slot slot_at(const SlotLayout *layout, uint8_t *ring, uint32_t number) {
    uint8_t *start = ring + number * layout->slot_size;
    return (Slot){layout, ring, (SlotHeader *)start, (Row *)(start + layout->rows_offset),
                  (Error *)(start + layout->faults_offset)};
}

uint64_t slot_allocate(const Slot *slot, uint64_t size, Error *error) {
    SlotHeader *header = slot->header;
    uint64_t taken = ROUND_UP(MAX(size, 1), BATCH_ALIGNMENT);
    uint64_t offset = atomic_fetch_add(&header->heap_next, taken);
    if (offset + taken + ARENA_SLACK <= header->heap_end)
        return offset;
    error_set(error, ERROR_SYSTEM,
              "a batch needs more than %" PRIu64 " MiB%s; lower --batch-size, or resize the images",
              (header->heap_end - header->heap_start) >> 20, region_limit_advice());
    return 0;
}

bool slot_store(const Slot *slot, Bytes bytes, Piece *piece, Error *error) {
    *piece = (Piece){.offset = slot_allocate(slot, bytes.size, error), .count = bytes.size};
    if (piece->offset && bytes.size)
        memcpy(slot->ring + piece->offset, bytes.data, bytes.size);
    return piece->offset != 0;
}

const char *slot_name_row(const Slot *slot, const Source *source, uint32_t row, Arena *arena) {
    const Row *named = &slot->rows[row];
    if (named->index >= 0)
        return source_name(source, named->index, arena);
    return stream_name_record(source, slot_record(slot, named), arena);
}

Random row_random(const Row *row, uint64_t seed) {
    return sample_random(seed, row->at.epoch, row->at.position);
}

Random row_finish_random(const Row *row, uint64_t seed, int view) {
    Random epoch = random_for(seed, RANDOM_FINISH, row->at.epoch);
    return random_branch(random_branch(epoch, row->at.position), view);
}
