/* A file's entry in the seek index: a grid of points, bound to the file's bytes by a hash. */
#pragma once

#include "codec/fastjpeg/stream.h"

/* The MCUs between points that keep the entry within its share of the file's size; 0 if it can't
 * have a useful one. */
int seek_entry_step(const JpegFrame *frame, size_t file_size);

/* The bytes that `rows` of a PointGrid take. */
size_t grid_size(const JpegFrame *frame, int step, int rows);
/* Appends them. `points` has every MCU's, from the first of those rows. */
void grid_append(Buffer *grid, const JpegFrame *frame, const SeekPoint *points, int step, int rows);

/* `points` has every MCU's. */
void seek_entry_append(Buffer *entry, const JpegFrame *frame, Bytes file, const SeekPoint *points,
                       int step);

/* False unless `entry` is undamaged and was made for `file`. The grid borrows from it. */
bool seek_entry_read(Bytes entry, const JpegFrame *frame, Bytes file, PointGrid *grid);
