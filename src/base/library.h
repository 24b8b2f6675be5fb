/* Libraries that are loaded on first need, since most runs would only pay for their start.
 *
 * Each is reached through lib/stoker/NAME.so, an empty module that the build links to it. So the
 * linker picks the version that fits the headers, and packaging tools see the dependency. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in the caller's struct */
} LibraryFunction;

typedef struct {
    const char *module;          /* NAME */
    const char *title, *package; /* for messages; the package is Debian's */
    const LibraryFunction *functions;
    size_t function_count;
} Library;

/* Sets every function's pointer in `pointers`, and returns a handle for dlsym. The library is never
 * unloaded, so the handle needs no closing. */
void *library_load(const Library *library, void *pointers, Error *error);
/* The same for a module that an installation may lack, and that only some files need. So a failure
 * is ERROR_DATA. */
void *library_load_optional(const Library *library, void *pointers, Error *error);
