#include "transform/schema.h"

#include "base/suggest.h"
#include "transform/other_keywords.h"

static int count_parameters(const Parameter *parameters) {
    int count = 0;
    while (parameters && parameters[count].name)
        count++;
    return count;
}

void parameter_describe(const Parameter *parameter, Buffer *text) {
    const ParameterType *type = parameter->type;
    buffer_format(text, "%s", type->description);
    for (const Choice *choice = type->choices; choice && choice->name; choice++)
        buffer_format(text, "%s%s", choice == type->choices ? " " : ", ", choice->name);
    if (isfinite(parameter->min) && isinf(parameter->max))
        buffer_format(text, ", at least %.10g", parameter->min);
    else if (parameter->min < parameter->max && isfinite(parameter->max))
        buffer_format(text, ", from %.10g to %.10g", parameter->min, parameter->max);
}

/* `value`, one of its items, or NULL. */
static const Value *find_unknown(const Value *value) {
    if (value_is_unknown(value))
        return value;
    for (int i = 0; value->kind == VALUE_LIST && i < value->count; i++)
        if (value_is_unknown(&value->items[i]))
            return &value->items[i];
    return NULL;
}

static bool fail_misfit(const Parameter *parameter, const char *owner, const Value *value,
                        Error *error) {
    const ParameterType *type = parameter->type;
    bool is_choice = type->choices && value->kind == VALUE_NAME;
    bool lacks_list = type->holds_calls && value->kind == VALUE_CALL;
    const Value *unknown = is_choice || lacks_list ? NULL : find_unknown(value);
    if (unknown)
        return value_fail_unknown(unknown, error);
    Buffer wanted = {0};
    parameter_describe(parameter, &wanted);
    if (value->kind == VALUE_NUMBER)
        buffer_format(&wanted, ", not %.10g", value->number);
    else if (is_choice || value->kind == VALUE_TEXT)
        buffer_format(&wanted, ", not '%s'", value->text);
    value_error(value, error, "%s: %s must be %s", owner, parameter->name, (char *)wanted.data);
    buffer_free(&wanted);
    return false;
}

static bool check_keyword(const Parameter *parameters, const char *owner, const Value *argument,
                          Error *error) {
    int count = count_parameters(parameters);
    Suggestion suggestion = {.typed = argument->key};
    for (int i = 0; i < count; i++) {
        if (strcmp(parameters[i].name, argument->key) == 0)
            return true;
        suggestion_offer(&suggestion, parameters[i].name);
    }
    const char *advice = advice_for_keyword(owner, argument->key);
    if (advice)
        return FAIL_AT(argument, error, "%s has no argument %s; %s", owner, argument->key, advice);
    if (suggestion.nearest)
        return FAIL_AT(argument, error, "%s has no argument %s; did you mean %s?", owner,
                       argument->key, suggestion.nearest);
    Buffer names = {0};
    for (int i = 0; i < count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", parameters[i].name);
    value_error(argument, error, "%s has no argument %s; it takes %s", owner, argument->key,
                count ? (char *)names.data : "none");
    buffer_free(&names);
    return false;
}

static bool bind_one(const Parameter *parameter, const char *owner, const Value *value,
                     Arena *arena, void *fields, Error *error) {
    bool allows_none =
        parameter->allows_none || (parameter->fallback && strcmp(parameter->fallback, "None") == 0);
    if (value->kind == VALUE_NONE && allows_none)
        return true;
    return parameter->type->read(parameter, value, arena, (char *)fields + parameter->offset) ||
           fail_misfit(parameter, owner, value, error);
}

bool schema_bind(const Parameter *parameters, const char *owner, const Value *call, Arena *arena,
                 void *fields, Error *error) {
    int count = count_parameters(parameters), positional = 0;
    for (int i = 0; i < call->count; i++) {
        const Value *argument = &call->items[i];
        if (argument->key && !check_keyword(parameters, owner, argument, error))
            return false;
        if (!argument->key && ++positional > count)
            return FAIL_AT(argument, error, "%s takes at most %d argument%s", owner, count,
                           count == 1 ? "" : "s");
    }
    for (int i = 0; i < count; i++) {
        const Parameter *parameter = &parameters[i];
        const Value *value = value_find(call, parameter->name);
        if (i < positional && value)
            return FAIL_AT(value, error, "%s: %s is given twice", owner, parameter->name);
        if (i < positional)
            value = &call->items[i];
        if (!value && !parameter->fallback)
            return FAIL_AT(call, error, "%s needs the argument %s", owner, parameter->name);
        if (!value) {
            Value *fallback = arena_alloc(arena, sizeof *fallback);
            if (!value_parse(parameter->fallback, arena, fallback, error))
                return false;
            value = fallback;
        }
        if (!bind_one(parameter, owner, value, arena, fields, error))
            return false;
    }
    return true;
}
