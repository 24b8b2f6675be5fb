#include "source/stream/shard.h"

#include "source/archive/tar_member.h"

const char *shard_display_name(const Shard *shard) {
    return strcmp(shard->name, PIPE_STANDARD_INPUT) == 0 ? "standard input" : shard->name;
}

static bool has_framing(Bytes head) {
    return framing_of(head) != NULL;
}

bool shard_open(const Shard *shard, Timeout timeout, Window *window, Error *error) {
    *window = (Window){
        .input = input_open(shard->name, shard->kind == SHARD_FILE, has_framing, timeout, error)};
    if (!window->input)
        return shard->kind != SHARD_FILE && FAIL_IN(error, "%s", shard_display_name(shard));
    return input_version(window->input) == shard->version ||
           FAIL(error, ERROR_SYSTEM, "%s: " FILE_HAS_CHANGED, shard->name);
}

static bool read_head(const Shard *shard, Window *window, Bytes *head, Error *error) {
    return window_peek(window, (Span){0, INPUT_HEAD_SIZE}, head, error) ||
           FAIL_IN(error, "%s", shard_display_name(shard));
}

/* A tar that starts with an end marker may have another joined to it. */
bool shard_find_content(const Shard *shard, Window *window, ShardContent *content, Error *error) {
    Bytes head;
    if (!read_head(shard, window, &head, error))
        return false;
    *content = head.size ? SHARD_HAS_DATA : SHARD_HAS_NO_BYTES;
    Arena arena = {0};
    TarMember member = {.kind = TAR_OTHER};
    bool ok = !tar_is_empty(head) || tar_read_member(window, 0, &arena, &member, error);
    if (member.kind == TAR_END)
        *content = SHARD_IS_EMPTY_TAR;
    arena_free(&arena);
    return ok || FAIL_IN(error, "%s", shard_display_name(shard));
}

bool shard_fail_empty(const Shard *shard, Error *error) {
    return FAIL(error, ERROR_DATA, "%s: is empty; check what writes it", shard_display_name(shard));
}

bool shard_check_framing(const Shard *shard, Window *window, const Framing **framing,
                         Error *error) {
    Bytes head;
    if (!read_head(shard, window, &head, error))
        return false;
    if (!head.size)
        return framing_allows_no_bytes(*framing) || shard_fail_empty(shard, error);
    const Framing *found = tar_is_empty(head) ? &TAR_FRAMING : framing_of(head);
    if (!found)
        return FAIL(
            error, ERROR_DATA,
            "%s: is cut short, or no tar, TFRecord or RecordIO; other formats need a plain file",
            shard_display_name(shard));
    if (!*framing)
        *framing = found;
    return found->fits == (*framing)->fits ||
           FAIL(error, ERROR_DATA, "%s: is %s, not %s; the shards of a stream need one format",
                shard_display_name(shard), found->name, (*framing)->name);
}

Record shard_unwrap(Bytes record, RecordTrailer *trailer) {
    record.size -= sizeof *trailer;
    memcpy(trailer, record.data + record.size, sizeof *trailer);
    Bytes own = {record.data, record.size - trailer->note_size};
    return (Record){.bytes = own, .number = trailer->number, .note = bytes_after(record, own.size)};
}
