#include "source/coco/json_stream.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/json.h"
#include "source/text_file.h"

/* An element may be as long as a line, so that much is always kept ahead. */
static const size_t WINDOW = 2 * LIMIT_LINE_BYTES;

typedef struct {
    const char *path;
    File *file; /* NULL when all the text is in the window */
    uint64_t file_offset;
    Buffer window;
    uint64_t lines_before; /* the window */
    JsonVisit *visit;
    void *context;
    Error *error;
} JsonReader;

static uint64_t count_lines(const uint8_t *start, const uint8_t *end) {
    uint64_t count = 0;
    for (; start < end && (start = memchr(start, '\n', end - start)); start++)
        count++;
    return count;
}

static bool fail_at(const JsonReader *stream, Bytes place) {
    return FAIL_IN(stream->error, "%s: line %" PRIu64, stream->path,
                   1 + stream->lines_before + count_lines(stream->window.data, place.data));
}

static bool fail_as_malformed(const JsonReader *stream, const JsonItems *items) {
    return json_fail(items, stream->error) || fail_at(stream, items->rest);
}

static bool refill(JsonReader *stream, Bytes *rest) {
    uint64_t left = stream->file ? file_size(stream->file) - stream->file_offset : 0;
    if (left == 0 || rest->size >= LIMIT_LINE_BYTES)
        return true;
    Buffer *window = &stream->window;
    stream->lines_before += count_lines(window->data, rest->data);
    memmove(window->data, rest->data, window->size = rest->size);
    size_t size = MIN(left, WINDOW - window->size);
    bool ok = file_read(stream->file, stream->file_offset, buffer_extend(window, size), size,
                        stream->error);
    stream->file_offset += size;
    *rest = buffer_bytes(window);
    return ok;
}

static bool visit_array(JsonReader *stream, Bytes section, Bytes *rest) {
    JsonItems items = json_items(*rest);
    for (Bytes element; json_next(&items, NULL, &element);) {
        if (!stream->visit(stream->context, section, element, stream->error))
            return fail_at(stream, element);
        if (!refill(stream, &items.rest))
            return false;
    }
    *rest = items.rest;
    return !items.failed || fail_as_malformed(stream, &items);
}

static bool visit_object(JsonReader *stream, Bytes text, Arena *names) {
    if (!refill(stream, &text))
        return false;
    JsonItems members = json_items(text);
    for (Bytes name, unwanted; json_next_name(&members, &name);) {
        if (json_is_array(json_skip_space(members.rest))) {
            if (!visit_array(stream, arena_copy(names, name), &members.rest))
                return false;
        } else if (!json_next_value(&members, &unwanted)) {
            break;
        }
        if (!refill(stream, &members.rest))
            return false;
    }
    return json_end(&members) || fail_as_malformed(stream, &members);
}

/* Only plain UTF-8 is read in pieces, and only where that saves memory. */
static bool open_stream(JsonReader *stream, Timeout timeout) {
    FileFacts facts;
    if (!file_facts(stream->path, timeout, &facts, stream->error))
        return false;
    if (facts.is_seekable && facts.size > WINDOW) {
        uint8_t start[2];
        stream->file = file_open(stream->path, timeout, stream->error);
        if (!stream->file || !file_read(stream->file, 0, start, sizeof start, stream->error))
            return false;
        buffer_reserve(&stream->window, WINDOW);
        if (start[0] == '{' && start[1] != '\0')
            return true;
        file_close(stream->file);
        stream->file = NULL;
    }
    return text_file_read(stream->path, timeout, &stream->window, stream->error);
}

bool json_stream_visit(const char *path, Timeout timeout, JsonVisit *visit, void *context,
                       Error *error) {
    JsonReader stream = {.path = path, .visit = visit, .context = context, .error = error};
    Arena names = {0};
    bool ok = open_stream(&stream, timeout) &&
              visit_object(&stream, buffer_bytes(&stream.window), &names);
    file_close(stream.file);
    buffer_free(&stream.window);
    arena_free(&names);
    return ok;
}
