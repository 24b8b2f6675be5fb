/* Reads JSON where it lies. A value is the run of bytes that spells it, and nothing is built from
 * it, so a caption costs no allocation and a huge annotation file no tree. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Without the white space before it. */
Bytes json_skip_space(Bytes text);

/* Takes one whole, well-formed value from the start of `rest`. On failure `rest` starts at the
 * fault. Python's NaN and Infinity count as numbers. */
bool json_take_value(Bytes *rest, Bytes *value);
/* Takes the punctuation `mark` if it comes next. */
bool json_take_mark(Bytes *rest, char mark);

static inline bool json_is_object(Bytes value) {
    return bytes_start_with(value, "{", 1);
}

static inline bool json_is_array(Bytes value) {
    return bytes_start_with(value, "[", 1);
}

typedef struct {
    Bytes rest;
    char closer;
    bool started;
    bool failed;      /* the text is no array or object, or is malformed where `rest` starts */
    bool is_too_deep; /* the fault is nesting beyond LIMIT_NESTING */
} JsonItems;

JsonItems json_items(Bytes container);
/* The next element or member; false at the end or at a fault. `name` is a JSON string, or empty in
 * an array, and may be NULL. */
bool json_next(JsonItems *items, Bytes *name, Bytes *value);

/* json_next in two steps, so that a value may be read some other way from `items->rest`. */
bool json_next_name(JsonItems *items, Bytes *name);
bool json_next_value(JsonItems *items, Bytes *value);
/* Moves on to the next member with that name. */
bool json_seek(JsonItems *members, const char *name, Bytes *value);
/* After the last item: fails the items unless only white space is left. */
bool json_end(JsonItems *items);
/* Says why `items` failed, without naming the file, and returns false. */
bool json_fail(const JsonItems *items, Error *error);

/* Whether it is absent, null or an empty array. */
bool json_is_blank(Bytes value);
/* Whether `string` is the JSON string for `text`. */
bool json_string_is(Bytes string, const char *text);
/* The first member of `object` with that name. */
bool json_find(Bytes object, const char *name, Bytes *value);

/* A string's text, nothing for null, and any other value as it is spelt. The result borrows from
 * `value`, or from `arena` where there were escapes. */
Bytes json_text(Bytes value, Arena *arena);
