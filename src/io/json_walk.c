#include "io/json_walk.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/json.h"
#include "io/text_file.h"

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

static bool fail_at(const JsonReader *reader, Bytes place) {
    return FAIL_IN(reader->error, "%s: line %" PRIu64, reader->path,
                   1 + reader->lines_before + count_lines(reader->window.data, place.data));
}

static bool fail_as_malformed(const JsonReader *reader, const JsonItems *items) {
    return json_fail(items, reader->error) || fail_at(reader, items->rest);
}

static bool refill(JsonReader *reader, Bytes *rest) {
    uint64_t left = reader->file ? file_size(reader->file) - reader->file_offset : 0;
    if (left == 0 || rest->size >= LIMIT_LINE_BYTES)
        return true;
    Buffer *window = &reader->window;
    reader->lines_before += count_lines(window->data, rest->data);
    memmove(window->data, rest->data, window->size = rest->size);
    size_t size = MIN(left, WINDOW - window->size);
    bool ok = file_read(reader->file, reader->file_offset, buffer_extend(window, size), size,
                        reader->error);
    reader->file_offset += size;
    *rest = buffer_bytes(window);
    return ok;
}

static bool visit_array(JsonReader *reader, Bytes section, Bytes *rest) {
    JsonItems items = json_items(*rest);
    for (Bytes element; json_next(&items, NULL, &element);) {
        if (!reader->visit(reader->context, section, element, reader->error))
            return fail_at(reader, element);
        if (!refill(reader, &items.rest))
            return false;
    }
    *rest = items.rest;
    return !items.failed || fail_as_malformed(reader, &items);
}

static bool visit_object(JsonReader *reader, Bytes text, Arena *names) {
    if (!refill(reader, &text))
        return false;
    JsonItems members = json_items(text);
    for (Bytes name, unwanted; json_next_name(&members, &name);) {
        if (json_is_array(json_skip_space(members.rest))) {
            if (!visit_array(reader, arena_copy(names, name), &members.rest))
                return false;
        } else if (!json_next_value(&members, &unwanted)) {
            break;
        }
        if (!refill(reader, &members.rest))
            return false;
    }
    return json_end(&members) || fail_as_malformed(reader, &members);
}

/* Only plain UTF-8 is read in pieces, and only where that saves memory. */
static bool open_reader(JsonReader *reader, Timeout timeout) {
    FileFacts facts;
    if (!file_facts(reader->path, timeout, &facts, reader->error))
        return false;
    if (facts.is_seekable && facts.size > WINDOW) {
        uint8_t start[2];
        reader->file = file_open(reader->path, timeout, reader->error);
        if (!reader->file || !file_read(reader->file, 0, start, sizeof start, reader->error))
            return false;
        buffer_reserve(&reader->window, WINDOW);
        if (start[0] == '{' && start[1] != '\0')
            return true;
        file_close(reader->file);
        reader->file = NULL;
    }
    return text_file_read(reader->path, text_of_data(timeout), &reader->window, reader->error);
}

bool json_walk(const char *path, Timeout timeout, JsonVisit *visit, void *context, Error *error) {
    JsonReader reader = {.path = path, .visit = visit, .context = context, .error = error};
    Arena names = {0};
    bool ok = open_reader(&reader, timeout) &&
              visit_object(&reader, buffer_bytes(&reader.window), &names);
    file_close(reader.file);
    buffer_free(&reader.window);
    arena_free(&names);
    return ok;
}
