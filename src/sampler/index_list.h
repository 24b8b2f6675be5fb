/* Sample numbers that a user lists, in a file or through the API. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"

/* Empty when zeroed. Both hold int64_t. */
typedef struct {
    Buffer indices;
    Buffer line_ends; /* at the end of each line, or [...] list, that has any: the indices so far */
} IndexList;

/* Whole numbers below `sample_count`, parted by spaces, commas, semicolons or lines. Brackets,
 * quotes, # comments and a heading are passed over. Errors name the file and line. */
bool index_list_read(IndexList *list, const char *path, uint64_t sample_count, Error *error);
void index_list_free(IndexList *list);

static inline uint64_t index_list_length(const IndexList *list) {
    return list->indices.size / sizeof(int64_t);
}
