#include "base/json.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/text.h"

enum { HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, ESCAPED_BYTES = 0xdc80 };

static inline void advance(Bytes *rest, size_t size) {
    *rest = (Bytes){rest->data + size, rest->size - size};
}

Bytes json_skip_space(Bytes text) {
    while (text.size &&
           (*text.data == ' ' || *text.data == '\n' || *text.data == '\r' || *text.data == '\t'))
        advance(&text, 1);
    return text;
}

bool json_take_mark(Bytes *rest, char mark) {
    *rest = json_skip_space(*rest);
    if (rest->size == 0 || *rest->data != (uint8_t)mark)
        return false;
    advance(rest, 1);
    return true;
}

static bool skip_string(Bytes *rest) {
    if (!bytes_start_with(*rest, "\"", 1))
        return false;
    for (size_t at = 1; at < rest->size && rest->data[at] != '\n'; at++) {
        if (rest->data[at] == '"') {
            advance(rest, at + 1);
            return true;
        }
        at += rest->data[at] == '\\';
    }
    return false;
}

static inline bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

/* Its exact form is checked by whoever converts it. */
static inline bool skip_number(Bytes *rest) {
    const uint8_t *start = rest->data, *end = start + rest->size, *at = start;
    while (at < end && (is_digit(*at) || *at == '.' || *at == '-' ||
                        (at > start && (*at == 'e' || *at == 'E' || *at == '+'))))
        at++;
    if (at == start || !is_digit(at[-1]))
        return false;
    *rest = bytes_between(at, end);
    return true;
}

static bool skip_word(Bytes *rest) {
    static const char *const WORDS[] = {"null", "true", "false", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (bytes_start_with(*rest, WORDS[i], strlen(WORDS[i]))) {
            advance(rest, strlen(WORDS[i]));
            return true;
        }
    }
    return false;
}

JsonItems json_items(Bytes container) {
    JsonItems items = {.rest = container};
    if (json_take_mark(&items.rest, '{'))
        items.closer = '}';
    else if (json_take_mark(&items.rest, '['))
        items.closer = ']';
    else
        items.failed = true;
    return items;
}

/* A comma before the closer is forgiven. */
static inline bool enter_item(JsonItems *items, Bytes *name) {
    Bytes *rest = &items->rest;
    if (items->failed)
        return false;
    bool is_separate = !items->started || json_take_mark(rest, ',');
    items->started = true;
    if (json_take_mark(rest, items->closer))
        return false;
    *name = (Bytes){rest->data, 0};
    items->failed = !is_separate;
    if (is_separate && items->closer == '}') {
        items->failed = !skip_string(rest);
        name->size = rest->data - name->data;
        items->failed = items->failed || !json_take_mark(rest, ':');
    }
    return !items->failed;
}

static bool skip_value(JsonItems *outer, int depth) {
    Bytes *rest = &outer->rest;
    *rest = json_skip_space(*rest);
    if (!json_is_object(*rest) && !json_is_array(*rest))
        return skip_number(rest) || skip_string(rest) || skip_word(rest);
    outer->is_too_deep = depth == LIMIT_NESTING;
    if (outer->is_too_deep)
        return false;
    JsonItems items = json_items(*rest);
    for (Bytes name; enter_item(&items, &name);)
        items.failed = !skip_value(&items, depth + 1);
    *rest = items.rest;
    outer->is_too_deep = items.is_too_deep;
    return !items.failed;
}

bool json_next_name(JsonItems *items, Bytes *name) {
    return enter_item(items, name);
}

bool json_next_value(JsonItems *items, Bytes *value) {
    *value = json_skip_space(items->rest);
    items->failed = !skip_value(items, 0);
    value->size -= items->rest.size;
    return !items->failed;
}

bool json_next(JsonItems *items, Bytes *name, Bytes *value) {
    Bytes unwanted;
    return json_next_name(items, name ? name : &unwanted) && json_next_value(items, value);
}

bool json_take_value(Bytes *rest, Bytes *value) {
    JsonItems alone = {.rest = *rest};
    bool ok = json_next_value(&alone, value);
    *rest = alone.rest;
    return ok;
}

bool json_end(JsonItems *items) {
    items->rest = json_skip_space(items->rest);
    items->failed |= items->rest.size > 0;
    return !items->failed;
}

bool json_fail(const JsonItems *items, Error *error) {
    enum { MOST_SHOWN = 24 };
    Bytes rest = items->rest, line;
    if (items->is_too_deep)
        return FAIL(error, ERROR_DATA, "the JSON is nested more than %d deep, which is the limit",
                    LIMIT_NESTING);
    if (!lines_next(&(Lines){.rest = rest}, &line) ||
        (!memchr(rest.data, '}', rest.size) && !memchr(rest.data, ']', rest.size)))
        return FAIL(error, ERROR_DATA, "the JSON is cut short; get all of it");
    line.size = MIN(line.size, MOST_SHOWN);
    return FAIL(error, ERROR_DATA, "not valid JSON, at '%.*s'", BYTES_ARG(line));
}

/* The code of the \uXXXX that `rest` starts with, or -1. */
static int32_t peek_code(Bytes rest) {
    if (rest.size < 6 || !bytes_start_with(rest, "\\u", 2))
        return -1;
    int32_t code = 0;
    for (const uint8_t *at = rest.data + 2; at < rest.data + 6; at++) {
        if (!isxdigit(*at))
            return -1;
        code = code << 4 | (isdigit(*at) ? *at - '0' : tolower(*at) - 'a' + 10);
    }
    return code;
}

/* Decodes one byte or escape into `out`, which never takes more room than it did. An unknown escape
 * stays as it is, since Windows paths are often written with single backslashes. */
static size_t take_character(Bytes *rest, uint8_t *out) {
    static const char ESCAPES[] = "\"\\/bfnrt";
    static const char MEANINGS[] = "\"\\/\b\f\n\r\t";
    int32_t code = peek_code(*rest);
    if (code < 0) {
        const char *escape = rest->data[0] == '\\' && rest->size > 1
                                 ? memchr(ESCAPES, rest->data[1], sizeof ESCAPES - 1)
                                 : NULL;
        *out = escape ? MEANINGS[escape - ESCAPES] : rest->data[0];
        advance(rest, escape ? 2 : 1);
        return 1;
    }
    advance(rest, 6);
    int32_t low = peek_code(*rest);
    if ((code & ~0x3ff) == HIGH_SURROGATES && (low & ~0x3ff) == LOW_SURROGATES) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        advance(rest, 6);
    }
    if ((code & ~0x7f) != ESCAPED_BYTES)
        return text_encode_character(code, out);
    *out = code & 0xff; /* Python's spelling of a file name's byte that isn't UTF-8 */
    return 1;
}

bool json_is_blank(Bytes value) {
    return !value.size || bytes_are(value, "null") ||
           (json_take_mark(&value, '[') && json_take_mark(&value, ']'));
}

static Bytes inside_quotes(Bytes string) {
    return (Bytes){string.data + 1, string.size - 2};
}

bool json_string_is(Bytes string, const char *text) {
    if (string.size < 2 || *string.data != '"')
        return false;
    for (Bytes rest = inside_quotes(string); rest.size;) {
        uint8_t character[4];
        size_t size = take_character(&rest, character);
        if (*character == 0 || strncmp(text, (const char *)character, size) != 0)
            return false;
        text += size;
    }
    return *text == '\0';
}

bool json_seek(JsonItems *members, const char *name, Bytes *value) {
    for (Bytes found; json_next(members, &found, value);) {
        if (json_string_is(found, name))
            return true;
    }
    return false;
}

bool json_find(Bytes object, const char *name, Bytes *value) {
    JsonItems members = json_items(object);
    return json_seek(&members, name, value);
}

Bytes json_text(Bytes value, Arena *arena) {
    if (value.size < 2 || *value.data != '"')
        return bytes_are(value, "null") ? (Bytes){value.data, 0} : value;
    Bytes rest = inside_quotes(value);
    if (!memchr(rest.data, '\\', rest.size))
        return rest;
    uint8_t *text = arena_alloc(arena, rest.size);
    size_t size = 0;
    while (rest.size)
        size += take_character(&rest, text + size);
    return (Bytes){text, size};
}
