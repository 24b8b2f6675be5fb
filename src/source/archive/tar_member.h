/* Tar headers: ustar, pax and GNU. libarchive is not used, since it hides where a member's data
 * lies, and can't start in the middle of an archive. */
#pragma once

#include "base/arena.h"
#include "io/window.h"

enum { TAR_BLOCK = 512 };

/* Where a header's fields are. */
enum {
    TAR_NAME_SIZE = 100,
    TAR_MODE_AT = 100,
    TAR_SIZE_AT = 124,
    TAR_SIZE_SIZE = 12,
    TAR_CHECKSUM_AT = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_TYPE_AT = 156,
    TAR_MAGIC_AT = 257,
    TAR_PREFIX_AT = 345,
    TAR_PREFIX_SIZE = 155,
};

typedef enum { TAR_END, TAR_FILE, TAR_LINK, TAR_OTHER } TarKind;

typedef struct {
    TarKind kind;
    Span whole; /* headers, data and padding */
    Span data;
    Bytes name, comment; /* in the arena */
    bool follows_end;    /* of an earlier archive in the same file */
} TarMember;

/* Whether the member is named as a tar. A stream's window doesn't hold such a member yet. */
bool tar_member_is_tar(const TarMember *member);

bool tar_is_header(Bytes block);
/* Whether `head` is only the end marker, as in a shard without samples. */
bool tar_is_empty(Bytes head);
/* The sum that a header's checksum field should hold. */
uint32_t tar_checksum(const uint8_t *header);

/* The member at `offset`. Data that stops without an end marker is an error. */
bool tar_read_member(Window *window, uint64_t offset, Arena *arena, TarMember *member,
                     Error *error);
