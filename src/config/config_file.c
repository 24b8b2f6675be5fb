/* Files of NAME=value lines, as a shell or a .env reader would take them, without expansion. */
#include <inttypes.h>

#include "base/text.h"
#include "config/assignment.h"
#include "io/text_file.h"

enum { LONGEST_QUOTED = 60 }; /* of a line, in a message */

typedef struct {
    const char *open, *close;
} Quotes;

/* Word processors curl quotes. */
static const Quotes QUOTES[] = {
    {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static Bytes without_comment(Bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '#' && (i == 0 || text.data[i - 1] == ' ' || text.data[i - 1] == '\t'))
            text.size = i;
    }
    return text_trim(text);
}

static Bytes without_export(Bytes line) {
    static const char EXPORT[] = "export ";
    return bytes_start_with(line, EXPORT, strlen(EXPORT))
               ? text_trim(bytes_after(line, strlen(EXPORT)))
               : line;
}

static bool starts_a_setting(Bytes line) {
    return bytes_start_with(without_export(text_trim(line)), VARIABLE_PREFIX,
                            strlen(VARIABLE_PREFIX));
}

/* The value ends at a closing quote with nothing but a comment behind it, so that pasted code may
 * hold the same quotes. It never runs into the next setting, whose quote would seem to close it. */
static bool read_quoted(Lines *lines, Bytes text, const char *close, Buffer *value) {
    size_t length = strlen(close);
    do {
        for (size_t i = 0; i < text.size; i++) {
            if (text.data[i] == '\\' && bytes_start_with(bytes_after(text, i + 1), "\"", 1))
                i++;
            else if (bytes_start_with(bytes_after(text, i), close, length) &&
                     without_comment(bytes_after(text, i + length)).size == 0)
                return true;
            buffer_append(value, text.data + i, 1);
        }
        buffer_append(value, "\n", 1);
    } while (lines_next(lines, &text) && !starts_a_setting(text));
    return false;
}

static bool read_value(Lines *lines, Bytes text, Buffer *value) {
    for (const Quotes *quotes = QUOTES; quotes < QUOTES + COUNT_OF(QUOTES); quotes++) {
        size_t length = strlen(quotes->open);
        if (bytes_start_with(text, quotes->open, length))
            return read_quoted(lines, bytes_after(text, length), quotes->close, value);
    }
    text = without_comment(text);
    buffer_append(value, text.data, text.size);
    return true;
}

static bool read_line(const char *path, Lines *lines, Bytes line, Arena *arena, Variable *variable,
                      Error *error) {
    const char *place = arena_format(arena, "%s:%" PRIu64, path, lines->number);
    line = without_export(line);
    const uint8_t *equals = memchr(line.data, '=', line.size);
    Bytes name = text_trim((Bytes){line.data, equals ? equals - line.data : 0});
    variable->name = arena_text(arena, name);
    if (name.size == 0 || strpbrk(variable->name, " \t(\"'"))
        return FAIL(error, ERROR_USAGE,
                    "%s: expected STOKER_NAME=value, found '%.*s'; a comment starts with #, and a "
                    "value of several lines goes in quotes",
                    place, BYTES_ARG(text_prefix(line, LONGEST_QUOTED)));
    Buffer value = {0};
    bool closed = read_value(lines, text_trim(bytes_after(line, equals + 1 - line.data)), &value);
    variable->value = arena_text(arena, buffer_bytes(&value));
    variable->origin = arena_format(arena, "%s: %s", place, variable->name);
    buffer_free(&value);
    return closed || FAIL(error, ERROR_USAGE, "%s: the quote is never closed", variable->origin);
}

bool read_config_file(const char *path, Arena *arena, Buffer *variables, Error *error) {
    Buffer text = {0};
    bool ok = text_file_read(path, text_of_settings(), &text, error);
    Lines lines = {.rest = buffer_bytes(&text)};
    for (Bytes line; ok && lines_next(&lines, &line);) {
        line = text_trim(line);
        if (line.size == 0 || line.data[0] == '#')
            continue;
        Variable variable;
        ok = read_line(path, &lines, line, arena, &variable, error);
        if (ok)
            buffer_append(variables, &variable, sizeof variable);
    }
    buffer_free(&text);
    if (!ok)
        error->kind = ERROR_USAGE;
    return ok;
}
