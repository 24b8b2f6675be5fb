#include "config/classes/class_map.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "base/text.h"
#include "base/text_fold.h"
#include "config/classes/entries.h"
#include "io/text_file.h"

static bool differ_only_in_form(const char *a, const char *b) {
    Buffer x = {0}, y = {0};
    text_compose(bytes_of_text(a), &x);
    text_compose(bytes_of_text(b), &y);
    bool are_alike = bytes_equal(buffer_bytes(&x), buffer_bytes(&y));
    buffer_free(&x);
    buffer_free(&y);
    return are_alike;
}

static bool fail_for_missing(const ClassFile *file, const ClassMap *map, const char *name) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < map->count; i++) {
        const char *unused = map->names[i];
        if (!*unused || is_wanted(file, bytes_of_text(unused)))
            continue;
        if (differ_only_in_form(name, unused))
            return FAIL(file->error, ERROR_DATA,
                        "%s: lacks the source's class '%s'. The two store accents in different "
                        "Unicode forms (NFC and NFD), which look alike; convert one",
                        file->path, name);
        suggestion_offer(&suggestion, unused);
    }
    return FAIL(
        file->error, ERROR_DATA, "%s: lacks the source's class '%s'; add it%s", file->path, name,
        suggestion.nearest ? arena_format(file->arena, ", or correct '%s'", suggestion.nearest)
                           : "");
}

static bool fail_for_repeat(const ClassFile *file, const ClassEntry *entry) {
    return FAIL(file->error, ERROR_DATA, "%s: line %" PRIu64 ": '%.*s' is named twice; remove one",
                file->path, entry->line, BYTES_ARG(entry->name));
}

/* A name that the source doesn't use may be repeated, as "N/A" is in COCO's usual list. */
static bool make_map(const ClassFile *file, ClassMap *map) {
    *map = (ClassMap){0};
    if (file->count == 0)
        return FAIL(file->error, ERROR_DATA, "%s: names no class; write one a line", file->path);
    for (const ClassEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        if (entry->number < 0 || entry->number >= (int64_t)MAX(LIMIT_EXPANDED_NAMES, file->count))
            return FAIL(file->error, ERROR_DATA,
                        "%s: line %" PRIu64 ": the number is not from 0 to %d", file->path,
                        entry->line, LIMIT_EXPANDED_NAMES - 1);
        map->count = MAX(map->count, (size_t)entry->number + 1);
    }
    map->names = arena_alloc(file->arena, map->count * sizeof *map->names);
    for (size_t i = 0; i < map->count; i++)
        map->names[i] = "";
    size_t size = file->wanted->count * sizeof(int64_t);
    int64_t *numbers = memset(arena_alloc(file->arena, size), 0xff, size); /* all -1 */
    map->numbers = numbers;
    for (const ClassEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        size_t wanted = name_table_find(file->wanted, entry->name);
        if (wanted != NAME_ABSENT && numbers[wanted] >= 0)
            return fail_for_repeat(file, entry);
        if (wanted != NAME_ABSENT)
            numbers[wanted] = entry->number;
        if (!*map->names[entry->number])
            map->names[entry->number] = arena_text(file->arena, entry->name);
        map->has_names |= entry->name.size > 0;
    }
    for (size_t i = 0; i < file->wanted->count; i++) {
        if (numbers[i] < 0)
            return fail_for_missing(file, map, name_table_get(file->wanted, i));
    }
    return true;
}

/* Ids with numbered labels would pass for numbered classes, but for their repeats. */
static bool check_repeats(const ClassFile *file) {
    NameTable seen = {0};
    const ClassEntry *entry = file->entries;
    for (size_t known = 0; entry < file->entries + file->count; entry++, known = seen.count) {
        int64_t number;
        if (text_to_integer(entry->name, &number) && name_table_add(&seen, entry->name) < known)
            break;
    }
    name_table_free(&seen);
    return entry == file->entries + file->count || fail_for_repeat(file, entry);
}

static const char *quote_option(const char *flag, const char *value, Arena *arena) {
    return value ? arena_format(arena, " %s '%s'", flag, value) : "";
}

static bool advise_report(const ClassFile *file, const SourceSettings *settings) {
    return FAIL(
        file->error, file->error->kind,
        "%s. If it is a list of samples, run `stoker info '%s'%s%s%s --json > classes.json`, "
        "and give --classes classes.json",
        file->error->message, file->path, quote_option("--path", settings->path, file->arena),
        quote_option("--label", settings->label, file->arena),
        settings->label_type == LABEL_TYPE_TAGS ? " --label-type tags" : "");
}

/* The entries may borrow from `text`. */
static bool read_entries(ClassFile *file, const SourceSettings *settings, TextList names,
                         Buffer *text, Buffer *entries) {
    if (names.count) {
        for (size_t i = 0; i < names.count; i++)
            *(ClassEntry *)buffer_extend(entries, sizeof(ClassEntry)) = (ClassEntry){
                .name = bytes_of_text(names.items[i]), .number = (int64_t)i, .line = i + 1};
        use_entries(file, entries);
        return true;
    }
    /* A report or a class file in UTF-8 may serve a list that is not. */
    TextRequest request = {.limit = LIMIT_SETTINGS_BYTES,
                           .allows_url = true,
                           .timeout = {.seconds = settings->timeout},
                           .code_page = settings->encoding,
                           .quiet = settings->quiet};
    if (!text_file_read(file->path, request, text, file->error))
        return FAIL_IN(file->error, "--classes");
    Bytes all = buffer_bytes(text);
    return (class_json_fits(all) ? class_json_read : class_lines_read)(file, all, entries) &&
           (!file->may_be_list || check_repeats(file));
}

bool class_map_make(const SourceSettings *settings, TextList names, const NameTable *wanted,
                    Arena *arena, ClassMap *map, Error *error) {
    ClassFile file = {.path = settings->classes, .wanted = wanted, .arena = arena, .error = error};
    Buffer text = {0};
    Buffer entries = {0};
    bool ok = read_entries(&file, settings, names, &text, &entries) && make_map(&file, map);
    if (!ok && file.may_be_list)
        advise_report(&file, settings);
    buffer_free(&entries);
    buffer_free(&text);
    return ok;
}
