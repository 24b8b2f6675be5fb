#include "source/stream/shard.h"

#include "source/archive/tar_member.h"

const char *shard_display_name(const Shard *shard) {
    return strcmp(shard->name, PIPE_STANDARD_INPUT) == 0 ? "standard input" : shard->name;
}

static bool check_framing(Window *window, const Framing **framing, Error *error) {
    Bytes head;
    if (!window_peek(window, (Span){0, INPUT_HEAD_SIZE}, &head, error))
        return false;
    if (!head.size)
        return FAIL(error, ERROR_DATA, "is empty; check what writes it");
    bool expects_tar = *framing == &TAR_FRAMING || *framing == &WEBDATASET_FRAMING;
    if (expects_tar && (tar_is_header(head) || tar_is_empty(head)))
        return true;
    const Framing *found = framing_of(head);
    if (!found)
        return FAIL(
            error, ERROR_DATA,
            "is cut short, or no tar, TFRecord or RecordIO; other formats need a plain file");
    if (!*framing)
        *framing = found;
    if (found != *framing)
        return FAIL(error, ERROR_DATA, "is %s, not %s; the shards of a stream need one format",
                    found->name, (*framing)->name);
    return true;
}

static bool has_framing(Bytes head) {
    return framing_of(head) != NULL;
}

bool shard_open(const Shard *shard, Timeout timeout, const Framing **framing, Window *window,
                Error *error) {
    *window = (Window){
        .input = input_open(shard->name, shard->kind == SHARD_FILE, has_framing, timeout, error)};
    if (!window->input && shard->kind == SHARD_FILE)
        return false;
    if (window->input && input_version(window->input) != shard->version)
        return FAIL(error, ERROR_SYSTEM, "%s: " FILE_HAS_CHANGED, shard->name);
    return (window->input && check_framing(window, framing, error)) ||
           FAIL_IN(error, "%s", shard_display_name(shard));
}
