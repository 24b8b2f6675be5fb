/* Walks a JSON object of long arrays through a window, so that memory doesn't grow with the file.
 */
#pragma once

#include "base/arena.h"
#include "io/file.h"

/* Gets an element of the array `section` (a JSON string). The error gives the cause alone. */
typedef bool JsonVisit(void *context, Bytes section, Bytes element, Error *error);

/* Visits each element of each array that is a member of the file's object. */
bool json_walk(const char *path, Timeout timeout, JsonVisit *visit, void *context, Error *error);
