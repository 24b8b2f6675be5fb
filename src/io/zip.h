/* Zip's headers. Zip libraries are not used, since they hide where a member lies, and workers fetch
 * members by their place. Errors give the cause alone. */
#pragma once

#include "base/arena.h"
#include "io/window.h"

enum { ZIP_LONGEST_HEADER = 30 + 2 * UINT16_MAX }; /* before a member's data */

typedef struct {
    uint64_t start;  /* after every member */
    Span rest;       /* the entries that are still to be taken */
    uint64_t prefix; /* bytes before the zip, such as a program, that its offsets don't count */
} ZipDirectory;

typedef struct {
    uint64_t size, stored_size;
    uint64_t offset; /* of its header, in the file */
    uint32_t crc;
    Bytes name; /* in the arena: UTF-8, with forward slashes */
} ZipMember;

/* Whether a file's first bytes hold a member's header, or are those of an empty zip. */
bool zip_may_start(Bytes head);

/* `window` has a file. */
bool zip_find_directory(Window *window, ZipDirectory *found, Error *error);
bool zip_take_member(Window *window, ZipDirectory *found, Arena *arena, ZipMember *member,
                     Error *error);

/* The name in the member's own header, at `offset`; empty if there is none. */
Bytes zip_read_name(Window *window, uint64_t offset, Arena *arena);
/* `member` starts with a header in which zip_read_name found a name. `size` and `crc` are the
 * directory's. `data` borrows from `member` or `arena`. */
bool zip_read_data(Bytes member, size_t size, uint32_t crc, Arena *arena, Bytes *data,
                   Error *error);
