#include "config/fields.h"

#include "base/text.h"
#include "config/options.h"

static const char *const STANDING_NAMES[] = {"image", "index", "valid", "__metadata__", NULL};
/* --fields may take these where the source doesn't give them, but --emit may not. */
static const char *const USUAL_NAMES[] = {"label", "mask", "boxes", "labels", NULL};

typedef struct {
    const char *name;
    size_t offset; /* in Emit */
    bool yields;   /* to a source's column of its name, which version 0.1 gave */
} BuiltInField;

static const BuiltInField BUILT_IN[] = {
    {"key", offsetof(Emit, key), false},
    {"crop", offsetof(Emit, crop), false},
    {"size", offsetof(Emit, size), false},
    {"bytes", offsetof(Emit, bytes), false},
    {"original_size", offsetof(Emit, original_size), true},
    {"offset", offsetof(Emit, offset), true},
    {"to_original", offsetof(Emit, to_original), true},
    {"source", offsetof(Emit, source), true},
};

enum { BUILT_IN_COUNT = COUNT_OF(BUILT_IN) + DETAIL_COUNT };

/* Objects' details follow those of the table. */
static BuiltInField built_in_at(size_t number) {
    if (number < COUNT_OF(BUILT_IN))
        return BUILT_IN[number];
    size_t detail = number - COUNT_OF(BUILT_IN);
    return (BuiltInField){DETAIL_NAMES[detail],
                          offsetof(Emit, details) + detail * sizeof(const char *), true};
}

static const char **emitted_name(Emit *emit, BuiltInField field) {
    return (const char **)((char *)emit + field.offset);
}

static bool same(const char *known, const char *name) {
    return known && strcmp(known, name) == 0;
}

static bool is_among(const char *const *names, const char *name) {
    while (*names && !same(*names, name))
        names++;
    return *names != NULL;
}

const FieldRequest *fields_find(const SourceSettings *source, const char *name) {
    for (int i = 0; i < source->field_count; i++) {
        if (same(source->fields[i].name, name))
            return &source->fields[i];
    }
    return NULL;
}

Role role_named(Bytes name) {
    for (Role role = 0; role < ROLE_CHOICES; role++) {
        if (option_names_match(ROLES[role].name, name))
            return role;
    }
    return ROLE_COUNT;
}

static bool use_column(SourceSettings *source, const char *option, const char *name, int *column,
                       Error *error) {
    for (*column = 0; *column < source->column_count; ++*column) {
        if (same(source->columns[*column], name))
            return true;
    }
    if (*column == LIMIT_FIELDS)
        return FAIL(error, ERROR_USAGE, "more than %d of a source's fields", LIMIT_FIELDS);
    source->column_options[*column] = option;
    source->columns[source->column_count++] = name;
    return true;
}

static bool read_where(SourceSettings *source, FieldRequest *field, Arena *arena, Error *error) {
    field->is_template = field->role != ROLE_CELL && strchr(field->where, '{');
    if (!field->is_template) {
        TemplatePiece *only = arena_alloc(arena, sizeof *only);
        *only = (TemplatePiece){bytes_of_text(""), .name = field->where, .new = bytes_of_text("")};
        field->path = (Template){only, 1};
        return use_column(source, field->option, field->where, &only->column, error);
    }
    if (!template_parse(field->where, arena, &field->path, error))
        return false;
    for (TemplatePiece *piece = field->path.pieces; piece->name; piece++) {
        if (same(piece->name, "key"))
            source->wants_keys = true;
        else if (!use_column(source, field->option, piece->name, &piece->column, error))
            return false;
    }
    return true;
}

bool fields_request(SourceSettings *source, const char *option, const char *name, Role role,
                    const char *where, Arena *arena, Error *error) {
    if (source->field_count == COUNT_OF(source->fields))
        return FAIL(error, ERROR_USAGE, "%s: more than %d fields", option, source->field_count);
    FieldRequest field = {name, role, where, .option = option};
    if (!read_where(source, &field, arena, error))
        return FAIL_IN(error, "%s", option);
    source->fields[source->field_count++] = field;
    return true;
}

static bool is_taken(const Settings *settings, const char *name) {
    Emit emit = settings->transform.emit;
    for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
        if (same(*emitted_name(&emit, built_in_at(i)), name))
            return true;
    }
    return is_among(STANDING_NAMES, name) || fields_find(&settings->source, name);
}

static const char *trimmed(const char *start, const char *end, Arena *arena) {
    return arena_text(arena, text_trim(bytes_between(start, end)));
}

static bool fail_on_role(const char *name, const char *typed, Arena *arena, Error *error) {
    const char *choices = ROLES[0].name;
    for (Role role = 1; role < ROLE_CHOICES; role++)
        choices = arena_format(arena, "%s, %s", choices, ROLES[role].name);
    return FAIL(error, ERROR_USAGE, "--fields: '%s' has the unknown role '%s'; the roles are %s",
                name, typed, choices);
}

/* Readers tell a field's views and parts by what follows a dot, and the stream lists roles between
 * commas. */
static bool check_name(const Settings *settings, const char *name, Error *error) {
    const char *fault = strlen(name) > LONGEST_FIELD_NAME ? "is too long"
                        : is_taken(settings, name)        ? "is in use"
                        : strpbrk(name, ".,/")            ? "has a dot, a comma or a slash"
                                                          : NULL;
    return !fault ||
           FAIL(error, ERROR_USAGE, "--fields: the name '%s' %s; choose another", name, fault);
}

static bool add_field(Settings *settings, const char *item, Error *error) {
    Arena *arena = &settings->arena;
    const char *equals = strchrnul(item, '='), *colon = strchrnul(equals, ':');
    const char *name = trimmed(item, equals, arena);
    const char *where = *colon ? trimmed(colon + 1, strchr(colon, '\0'), arena) : "";
    if (!*name || !*where)
        return FAIL(error, ERROR_USAGE,
                    "--fields: '%s' is not NAME=ROLE:WHERE, as in 'depth=map:depth/{key}.png'",
                    item);
    const char *typed = trimmed(equals + 1, colon, arena);
    Role role = role_named(bytes_of_text(typed));
    if (role == ROLE_COUNT)
        return fail_on_role(name, typed, arena, error);
    if (settings->source.field_count == LIMIT_FIELDS)
        return FAIL(error, ERROR_USAGE, "--fields: more than %d fields", LIMIT_FIELDS);
    return check_name(settings, name, error) &&
           fields_request(&settings->source, "--fields", name, role, where, arena, error);
}

/* A path or a column's name may hold a comma, so one ends an item only before NAME= or the end. */
static const char *item_end(const char *item) {
    const char *end = strchrnul(item, ',');
    while (*end && end[1 + strspn(end + 1, ", \t\n")] && end[1 + strcspn(end + 1, ",={}/")] != '=')
        end = strchrnul(end + 1, ',');
    return end;
}

static bool add_fields(Settings *settings, Error *error) {
    SourceSettings *source = &settings->source;
    if (source->mask &&
        !fields_request(source, "--mask", "mask", ROLE_MASK, source->mask, &settings->arena, error))
        return false;
    for (const char *at = source->fields_text ?: ""; *(at += strspn(at, ", \t\r\n"));) {
        const char *end = item_end(at);
        if (!add_field(settings, trimmed(at, end, &settings->arena), error))
            return false;
        at = end;
    }
    return true;
}

static const char **built_in_field(Emit *emit, const char *column) {
    for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
        if (same(built_in_at(i).name, column))
            return emitted_name(emit, built_in_at(i));
    }
    return NULL;
}

static bool add_emitted(Settings *settings, const char *name, const char *column, Error *error) {
    if (!*name || !*column)
        return FAIL(error, ERROR_USAGE, "--emit: '%s=%s' lacks a side; write NEW=FIELD", name,
                    column);
    bool is_reserved = is_among(STANDING_NAMES, name) || is_among(USUAL_NAMES, name);
    if (same(name, column) && is_reserved)
        return FAIL(error, ERROR_USAGE,
                    "--emit: the name '%s' is in use, by a built-in field; for a column "
                    "of that name, write NEW=%s",
                    name, column);
    if (is_reserved || is_taken(settings, name) || strlen(name) > LONGEST_FIELD_NAME)
        return FAIL(error, ERROR_USAGE, "--emit: the name '%s' is %s; choose another with NEW=%s",
                    name, strlen(name) > LONGEST_FIELD_NAME ? "too long" : "in use", column);
    const char **built_in = built_in_field(&settings->transform.emit, column);
    if (!built_in)
        return fields_request(&settings->source, "--emit", name, ROLE_CELL, column,
                              &settings->arena, error);
    if (*built_in)
        return FAIL(error, ERROR_USAGE, "--emit: %s is asked for twice", column);
    *built_in = name;
    return true;
}

bool derive_fields(Settings *settings, Error *error) {
    if (!add_fields(settings, error))
        return false;
    Arena *arena = &settings->arena;
    for (const char *at = settings->transform.emit_text ?: ""; *at; at += *at == ',') {
        const char *end = strchrnul(at, ','), *equals = at + strcspn(at, ",=");
        const char *name = trimmed(at, equals, arena);
        const char *column = equals < end ? trimmed(equals + 1, end, arena) : name;
        if ((*name || equals < end) && !add_emitted(settings, name, column, error))
            return false;
        at = end;
    }
    settings->source.takes_npy = settings->transform.color == COLOR_RAW;
    settings->source.wants_keys |= settings->transform.emit.key != NULL;
    return true;
}

bool fields_yield_to_columns(Emit *emit, SourceSettings *source, const char *const *columns,
                             size_t column_count, bool has_boxes, Arena *arena, Error *error) {
    for (size_t number = 0; number < BUILT_IN_COUNT; number++) {
        BuiltInField field = built_in_at(number);
        const char **name = emitted_name(emit, field);
        bool yields = number >= COUNT_OF(BUILT_IN) && !has_boxes;
        for (size_t i = 0; field.yields && *name && i < column_count; i++)
            yields |= same(columns[i], field.name);
        if (!*name || !yields)
            continue;
        if (!fields_request(source, "--emit", *name, ROLE_CELL, field.name, arena, error))
            return false;
        *name = NULL;
    }
    return true;
}
