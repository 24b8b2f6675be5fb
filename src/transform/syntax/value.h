/* Transform text as a tree. The text is a Python expression of literals, names and calls, after
 * any assignments: it is parsed and its arithmetic is folded, but nothing in it is run. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { VALUE_MAX_ITEMS = 4096 };

typedef enum {
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_NAME,
    VALUE_LIST, /* or tuple */
    VALUE_DICT,
    VALUE_CALL,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    int line, column;   /* from 1 */
    double number;      /* finite; 0 or 1 for VALUE_BOOL */
    const char *text;   /* a string, or what follows the last dot in a name or a call's name */
    const char *dotted; /* all of such a name */
    const char *key;    /* of an item in a dict, or of a keyword argument; otherwise NULL */
    const struct Value *items;
    int count;
    bool is_array; /* a list on which arithmetic works item by item */
} Value;

/* Values that are separated by commas come as one list. The tree lives in `arena`. */
bool value_parse(const char *text, Arena *arena, Value *value, Error *error);

/* The item of a dict or call that has `key`, or NULL. */
const Value *value_find(const Value *value, const char *key);

/* Sets an ERROR_USAGE that starts with the place of `value`. */
void value_error(const Value *value, Error *error, const char *format, ...) PRINTF_LIKE(3);
#define FAIL_AT(...) (value_error(__VA_ARGS__), error_false())

/* Where data is wanted: a variable or a call that folding has left as it is. */
static inline bool value_is_unknown(const Value *value) {
    return value->kind == VALUE_NAME || value->kind == VALUE_CALL;
}

/* Both return false. The second is for a value of the wrong kind: it says `rule`, unless the real
 * cause is that the value is unknown. */
bool value_fail_unknown(const Value *value, Error *error);
bool value_fail_misplaced(const Value *value, const char *rule, Error *error);
