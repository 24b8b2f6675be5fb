/* Signs that a list's labels are not read as they were meant. Each function writes its doubt to
 * `note`, unless that holds one already. */
#pragma once

#include "base/name_table.h"

/* What parts tags before spaces do, the strongest first. */
#define TAG_MARKS "|;,"
#define TAGS_ADVICE "if a cell is a set of classes, give --label-type tags"

/* Two classes that are spelt nearly alike. */
void doubt_twins(const NameTable *names, Buffer *note);
/* Classes that look like sets of tags. */
void doubt_classes(const NameTable *names, Buffer *note);
/* A tag that is made of others, as where the rows differ in what parts them. */
void doubt_tags(const NameTable *names, Buffer *note);
/* Whole numbers, `width` to a cell, that rise in every cell as numbered tags do. */
void doubt_vectors(const float *values, size_t count, size_t width, Buffer *note);
