#include "io/remote/remote_file.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/url.h"
#include "io/remote/client.h"
#include "io/remote/mistaken_url.h"
#include "io/remote/s3_listing.h"

enum {
    /* Passing over this much takes about as long as a new request. As much is kept behind the last
     * read, since parsers go back to the start of a record. */
    NEAR_BYTES = 2 << 20,
    RANGE_GROWTH = 32,
};

struct RemoteFile {
    char *url;
    Client *client;
    Download download; /* appends to `held` */
    Buffer held;
    uint64_t held_offset;
    uint64_t size, version;
    bool has_ranges;
};

static uint64_t held_end(const RemoteFile *file) {
    return file->held_offset + file->held.size;
}

static void ask(RemoteFile *file, uint64_t size) {
    client_start(file->client, &file->download,
                 &(HttpRange){.url = file->url,
                              .offset = held_end(file),
                              .size = size,
                              .version = file->version,
                              .runs_on = true,
                              .advice = mistaken_url_advice(file->url),
                              .out = &file->held});
}

static void forget_before(RemoteFile *file, uint64_t offset) {
    if (offset < file->held_offset + 2 * (uint64_t)NEAR_BYTES || !file->held.size)
        return;
    size_t spent = MIN(offset - NEAR_BYTES - file->held_offset, file->held.size);
    file->held.size -= spent;
    memmove(file->held.data, file->held.data + spent, file->held.size);
    file->held_offset += spent;
}

/* Until the bytes from `offset` to `end` are held, or the object has ended. */
static bool receive(RemoteFile *file, uint64_t offset, uint64_t end, Error *error) {
    const Transfer *transfer = &file->download.transfer;
    while (held_end(file) < MIN(end, file->size)) {
        forget_before(file, offset);
        if (!file->download.is_done) {
            client_work(file->client);
        } else if (transfer->error.kind != ERROR_NONE) {
            *error = transfer->error;
            return false;
        } else if (transfer->received < transfer->range.size) {
            file->size = held_end(file);
        } else {
            ask(file, MIN(MAX(end - held_end(file), RANGE_GROWTH * transfer->range.size),
                          file->size - held_end(file)));
        }
    }
    return true;
}

bool remote_file_read(RemoteFile *file, uint64_t offset, void *out, size_t size, size_t *got,
                      Error *error) {
    bool is_far = file->has_ranges && offset > held_end(file) + NEAR_BYTES;
    if (offset < file->size && (offset < file->held_offset || is_far)) {
        client_cancel(file->client, &file->download);
        file->held_offset = offset;
        file->held.size = 0;
        ask(file, MAX(size, FILE_HEAD_SIZE));
    }
    if (!receive(file, offset, offset + size, error))
        return false;
    *got = offset < held_end(file) ? MIN(size, held_end(file) - offset) : 0;
    if (*got)
        memcpy(out, file->held.data + (offset - file->held_offset), *got);
    return true;
}

/* Without a validator it differs every time, so that no index is taken on trust. */
static uint64_t stamp_of(const RemoteFile *file) {
    const Transfer *transfer = &file->download.transfer;
    uint64_t validator = response_validator(&transfer->response);
    uint64_t seed =
        hash_bytes(&transfer->total, sizeof transfer->total, validator ? validator : clock_now()) |
        1;
    return hash_bytes(file->held.data, MIN(file->held.size, FILE_HEAD_SIZE), seed);
}

static bool read_facts(RemoteFile *file, FileFacts *facts, Error *error) {
    const Transfer *transfer = &file->download.transfer;
    ask(file, FILE_HEAD_SIZE);
    if (!receive(file, 0, FILE_HEAD_SIZE, error)) {
        facts->is_missing = error->code == CAUSE_NOT_FOUND || error->code == CAUSE_REFUSED;
        return false;
    }
    file->size = MIN(file->size, transfer->total);
    file->version = transfer->range.version;
    file->has_ranges = transfer->has_ranges && file->size != SIZE_UNKNOWN;
    *facts = (FileFacts){.is_seekable = file->has_ranges || file->size == 0,
                         .size = file->size == SIZE_UNKNOWN ? 0 : file->size,
                         .stamp = stamp_of(file),
                         .version = file->version};
    return true;
}

static bool find_object_or_folder(RemoteFile *file, FileFacts *facts, Error *error) {
    if (!url_is_s3(bytes_of_text(file->url)))
        return read_facts(file, facts, error);
    if (*url_s3_key(file->url) && !text_ends_with(bytes_of_text(file->url), "/")) {
        bool found = read_facts(file, facts, error);
        /* Some stores show a folder as an empty object. */
        bool may_be_folder = found ? facts->size == 0 : facts->is_missing;
        if (!may_be_folder || !s3_has_folder(file->client, file->url))
            return found;
    }
    *facts = (FileFacts){.is_folder = true};
    file->size = 0;
    return true;
}

RemoteFile *remote_file_open(const char *url, Timeout timeout, FileFacts *facts, Error *error) {
    RemoteFile *file = NEW(RemoteFile);
    file->url = must_strdup(url);
    file->size = SIZE_UNKNOWN;
    file->client = client_create(timeout, error);
    *facts = (FileFacts){0};
    if (file->client && find_object_or_folder(file, facts, error))
        return file;
    remote_file_close(file);
    return NULL;
}

void remote_file_close(RemoteFile *file) {
    client_destroy(file->client);
    buffer_free(&file->held);
    free(file->url);
    free(file);
}
