/* The names that people give their columns. */
#pragma once

#include "base/bytes.h"

typedef enum { ROLE_PATH, ROLE_LABEL, ROLE_CAPTION, ROLE_OTHER, ROLE_COUNT } ColumnRole;

/* Equal but for letter case, spaces and punctuation: "File Name" is "file_name". */
bool column_names_alike(Bytes a, Bytes b);

/* How usual `name` is for that role: higher is more so, and 0 not at all. */
int column_name_rank(Bytes name, ColumnRole role);
bool column_name_is_usual(Bytes name);
