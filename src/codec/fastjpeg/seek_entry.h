/* A file's entry in the seek index: a grid of points, bound to the file's bytes by a hash. */
#pragma once

#include "codec/fastjpeg/stream.h"

/* The MCUs between points that keep the entry within its share of the file's size; 0 if it can't
 * have a useful one. */
int seek_entry_step(const JpegFrame *frame, Bytes file);

/* `points` has every MCU's. */
void seek_entry_append(Buffer *entry, const JpegFrame *frame, Bytes file, const Point *points,
                       int step);

/* False unless `entry` is undamaged and was made for `file`. The grid borrows from it. */
bool seek_entry_read(Bytes entry, const JpegFrame *frame, Bytes file, PointGrid *grid);
