/* Files for one test. Criterion runs each test in its own process, which gets its own folder. */
#pragma once

#include <stddef.h>

/* The path of `name` in a folder that is removed at exit, with its parent folders made. The text
 * lasts until then. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const void *data, size_t size);
const char *scratch_write_text(const char *name, const char *text);

/* The path of `name` among the real files in ../shared/data; skips the test where they are absent.
 */
const char *shared_data_path(const char *name);
