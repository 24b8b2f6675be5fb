/* The names that people give their columns. */
#pragma once

#include "base/bytes.h"

typedef enum {
    COLUMN_PATH,
    COLUMN_LABEL,
    COLUMN_CAPTION,
    COLUMN_OTHER,
    COLUMN_USE_COUNT
} ColumnUse;

/* Equal but for letter case, spaces and punctuation: "File Name" is "file_name". */
bool column_names_alike(Bytes a, Bytes b);

/* How usual `name` is for that use: higher is more so, and 0 not at all. */
int column_name_rank(Bytes name, ColumnUse use);
bool column_name_is_usual(Bytes name);
