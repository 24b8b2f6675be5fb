/* What formats with rows of one size share. */
#pragma once

#include "source/format.h"

/* The start of such a part's state. */
typedef struct {
    char *path;
    const uint8_t *memory; /* the file's bytes, if they are loaded */
    uint64_t first_offset, row_size;
    uint64_t version; /* as in FileFacts */
} FixedRows;

Extent fixed_rows_locate(const Part *part, uint64_t row, Arena *arena);
const char *fixed_rows_name_row(const Part *part, uint64_t row, Arena *arena);
Bytes fixed_rows_key_of(const Part *part, uint64_t row, Arena *arena);

#define FIXED_ROWS_CALLBACKS                                                                       \
    .locate = fixed_rows_locate, .name_row = fixed_rows_name_row, .key_of = fixed_rows_key_of

/* Rows have no columns for --emit, and need a file. */
bool fixed_rows_check_request(const PartRequest *request, Error *error);

/* From a red, a green and a blue plane. */
Image image_of_planes(const uint8_t *planes, int width, int height, Arena *arena);
