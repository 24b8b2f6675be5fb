/* An entry is the hash, a byte for the version, a byte for the step, and the points. */
#include "codec/fastjpeg/seek_entry.h"

#include "base/hash.h"
#include "codec/fastjpeg/blocks.h"

enum {
    VERSION = 1,
    HASH_SIZE = 8,
    HEAD_SIZE = HASH_SIZE + 2,
    SHARE = 25,       /* of the file's size, an entry takes one part in this many, */
    INDEX_COSTS = 64, /* less this, for what the index spends around entries */
    MIN_STEP = 2,
};

size_t grid_size(const JpegFrame *frame, int step, int rows) {
    return (size_t)rows * DIVIDE_UP(frame->mcu_columns, step) * sizeof(SeekPoint);
}

void grid_append(Buffer *grid, const JpegFrame *frame, const SeekPoint *points, int step,
                 int rows) {
    uint8_t *out = buffer_extend(grid, grid_size(frame, step, rows));
    int columns = frame->mcu_columns;
    for (int row = 0; row < rows; row++, points += columns)
        for (int column = 0; column < columns; column += step, out += sizeof(SeekPoint))
            memcpy(out, &points[column], sizeof(SeekPoint));
}

static size_t size_for(const JpegFrame *frame, int step) {
    return HEAD_SIZE + grid_size(frame, step, frame->mcu_rows);
}

static int max_step(const JpegFrame *frame) {
    return MAX_JOB_BLOCKS / frame->mcu_blocks;
}

static uint64_t hash_of(Bytes entry, Bytes file) {
    return hash_bytes(entry.data + HASH_SIZE, entry.size - HASH_SIZE,
                      hash_bytes(file.data, file.size, 0));
}

int seek_entry_step(const JpegFrame *frame, size_t file_size) {
    for (int step = MIN_STEP; step <= max_step(frame); step++)
        if (size_for(frame, step) + INDEX_COSTS <= file_size / SHARE)
            return step;
    return 0;
}

void seek_entry_append(Buffer *entry, const JpegFrame *frame, Bytes file, const SeekPoint *points,
                       int step) {
    size_t size = size_for(frame, step);
    buffer_extend(entry, HEAD_SIZE);
    grid_append(entry, frame, points, step, frame->mcu_rows);
    uint8_t *head = entry->data + entry->size - size;
    head[HASH_SIZE] = VERSION;
    head[HASH_SIZE + 1] = step;
    uint64_t hash = hash_of((Bytes){head, size}, file);
    memcpy(head, &hash, HASH_SIZE);
}

bool seek_entry_read(Bytes entry, const JpegFrame *frame, Bytes file, PointGrid *grid) {
    if (entry.size < HEAD_SIZE || entry.data[HASH_SIZE] != VERSION)
        return false;
    int step = entry.data[HASH_SIZE + 1];
    *grid = (PointGrid){entry.data + HEAD_SIZE, step};
    return step >= MIN_STEP && step <= max_step(frame) && entry.size == size_for(frame, step) &&
           load_le64(entry.data) == hash_of(entry, file);
}
