#include "io/fetch.h"

#include <stdlib.h>

#include "base/memory.h"

/* A worker has many samples under way, and each would come to hold the largest page. */
enum { LARGEST_KEPT = 2 << 20 };

static void shrink(Read *read) {
    if (read->buffer.capacity > LARGEST_KEPT)
        read_free(read);
}

void fetch_begin(Fetch *fetch, Reader *reader, int most_ahead) {
    for (int i = 0; i < fetch->started; i++)
        shrink(&fetch->ahead[i]);
    if (!fetch->ahead && most_ahead)
        fetch->ahead = must_calloc(fetch->capacity = most_ahead, sizeof *fetch->ahead);
    fetch->reader = reader;
    fetch->started = 0;
}

void fetch_end(Fetch *fetch) {
    Bytes bytes;
    Error unwanted;
    for (int i = 0; i < fetch->started; i++)
        reader_finish(fetch->reader, &fetch->ahead[i], &bytes, &unwanted);
    shrink(&fetch->spare);
}

void fetch_free(Fetch *fetch) {
    for (int i = 0; i < fetch->capacity; i++)
        read_free(&fetch->ahead[i]);
    free(fetch->ahead);
    read_free(&fetch->spare);
    *fetch = (Fetch){0};
}

static bool covers(const Extent *outer, const Extent *inner) {
    if (outer->path != inner->path && strcmp(outer->path, inner->path) != 0)
        return false;
    if (outer->size == EXTENT_WHOLE_FILE || inner->size == EXTENT_WHOLE_FILE)
        return outer->size == inner->size;
    return outer->offset <= inner->offset &&
           inner->offset + inner->size <= outer->offset + outer->size;
}

static Read *find_ahead(const Fetch *fetch, const Extent *extent) {
    for (int i = 0; i < fetch->started; i++) {
        if (covers(&fetch->ahead[i].extent, extent))
            return &fetch->ahead[i];
    }
    return NULL;
}

bool fetch_is_ahead(const Fetch *fetch, Extent extent) {
    return find_ahead(fetch, &extent) != NULL;
}

void fetch_ahead(Fetch *fetch, Extent extent) {
    if (fetch_has_room(fetch) && extent.size && !find_ahead(fetch, &extent))
        reader_start(fetch->reader, &fetch->ahead[fetch->started++], &extent);
}

bool fetch_bytes(Fetch *fetch, Extent extent, Arena *keep, Bytes *bytes, Error *error) {
    Read *ahead = find_ahead(fetch, &extent), *read = ahead ? ahead : &fetch->spare;
    if (!ahead)
        reader_start(fetch->reader, read, &extent);
    if (!reader_finish(fetch->reader, read, bytes, error))
        return false;
    if (ahead && extent.size != EXTENT_WHOLE_FILE)
        *bytes = (Bytes){bytes->data + (extent.offset - read->extent.offset), extent.size};
    if (!ahead && keep)
        *bytes = arena_copy(keep, *bytes);
    return true;
}
