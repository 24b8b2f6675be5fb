/* Writing JSON strings. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* Appends `text` in quotes. Control characters are escaped, and a byte that isn't UTF-8 becomes
 * the lone surrogate that Python's os.fsdecode gives it. */
void json_append_string(Buffer *out, Bytes text);

/* Appends each as such a string, with `separator` between them. */
void json_append_strings(Buffer *out, const char *const *texts, size_t count,
                         const char *separator);
