#include "transform/syntax/value.h"

#include <stdarg.h>
#include <stdio.h>

const Value *value_find(const Value *value, const char *key) {
    for (int i = 0; i < value->count; i++)
        if (value->items[i].key && strcmp(value->items[i].key, key) == 0)
            return &value->items[i];
    return NULL;
}

void value_error(const Value *value, Error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (value->line > 1)
        error_set(error, ERROR_USAGE, "--transform, line %d, column %d: %s", value->line,
                  value->column, cause);
    else
        error_set(error, ERROR_USAGE, "--transform, column %d: %s", value->column, cause);
}

bool value_fail_unknown(const Value *value, Error *error) {
    if (value->kind == VALUE_CALL)
        return FAIL_AT(value, error, "%s(...) can't be worked out here; write its value",
                       value->dotted);
    return FAIL_AT(value, error, "the variable %s is unknown; write its value, or assign it first",
                   value->dotted);
}

bool value_fail_misplaced(const Value *value, const char *rule, Error *error) {
    return value_is_unknown(value) ? value_fail_unknown(value, error)
                                   : FAIL_AT(value, error, "%s", rule);
}
