/* --emit: a list of FIELD or NEW=FIELD, by commas. */
#include "base/text.h"
#include "config/derive.h"

/* Leaves room in a tensor's name for ".offsets". */
enum { LONGEST_NAME = 48 };

static const char *const STANDING_NAMES[] = {"image", "label", "index",  "valid",
                                             "mask",  "boxes", "labels", "__metadata__"};

static const char **built_in_field(Emit *emit, const char *column) {
    const struct {
        const char *column, **name;
    } fields[] = {
        {"key", &emit->key}, {"crop", &emit->crop}, {"size", &emit->size}, {"bytes", &emit->bytes}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(column, fields[i].column) == 0)
            return fields[i].name;
    }
    return NULL;
}

static bool same(const char *known, const char *name) {
    return known && strcmp(known, name) == 0;
}

static bool is_standing(const char *name) {
    for (size_t i = 0; i < COUNT_OF(STANDING_NAMES); i++) {
        if (same(STANDING_NAMES[i], name))
            return true;
    }
    return false;
}

static bool is_taken(const Emit *emit, const char *name) {
    bool taken = is_standing(name) || same(emit->key, name) || same(emit->crop, name) ||
                 same(emit->size, name) || same(emit->bytes, name);
    for (int i = 0; i < emit->field_count; i++)
        taken |= same(emit->fields[i].name, name);
    return taken;
}

static bool add_field(Emit *emit, const char *name, const char *column, Error *error) {
    if (!*name || !*column)
        return FAIL(error, ERROR_USAGE, "--emit: '%s=%s' lacks a side; write NEW=FIELD", name,
                    column);
    if (same(name, column) && is_standing(name))
        return FAIL(error, ERROR_USAGE,
                    "--emit: the name '%s' is in use, by a field that comes unasked; for a column "
                    "of that name, write NEW=%s",
                    name, column);
    if (is_taken(emit, name) || strlen(name) > LONGEST_NAME)
        return FAIL(error, ERROR_USAGE, "--emit: the name '%s' is %s; choose another with NEW=%s",
                    name, strlen(name) > LONGEST_NAME ? "too long" : "in use", column);
    const char **built_in = built_in_field(emit, column);
    if (built_in && *built_in)
        return FAIL(error, ERROR_USAGE, "--emit: %s is asked for twice", column);
    if (built_in) {
        *built_in = name;
        return true;
    }
    if (emit->field_count == LIMIT_FIELDS)
        return FAIL(error, ERROR_USAGE, "--emit: more than %d of a source's fields", LIMIT_FIELDS);
    emit->fields[emit->field_count].name = name;
    emit->fields[emit->field_count++].column = column;
    return true;
}

static const char *trimmed(const char *text, Arena *arena) {
    return arena_text(arena, text_trim(bytes_of_text(text)));
}

bool derive_emit(Settings *settings, Error *error) {
    Arena *arena = &settings->arena;
    char *rest = settings->transform.emit_text
                     ? arena_text(arena, bytes_of_text(settings->transform.emit_text))
                     : NULL;
    for (char *item; (item = strsep(&rest, ","));) {
        const char *name = trimmed(strsep(&item, "="), arena);
        if ((*name || item) &&
            !add_field(&settings->transform.emit, name, item ? trimmed(item, arena) : name, error))
            return false;
    }
    return true;
}
