#include "source/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/name_table.h"
#include "source/label_option.h"

static const char *describe_labels(const SourceInfo *info, Arena *arena) {
    if (info->label_kind == LABEL_VECTOR)
        return arena_format(arena, "%d labels a sample", info->label_width);
    return info->label_kind == LABEL_NONE   ? "no labels"
           : info->label_kind == LABEL_TAGS ? "tags"
           : info->class_names              ? "named classes"
                                            : "one number a sample";
}

static bool is_one_number(const SourceInfo *info) {
    return info->label_kind == LABEL_REAL ||
           (info->label_kind == LABEL_CLASS && !info->class_names);
}

/* Whole numbers in one part and real ones in another are all real. */
static bool join_kinds(PartList parts, Arena *arena, SourceInfo *info, Error *error) {
    const SourceInfo *first = &parts.items[0].part.info;
    info->label_kind = first->label_kind;
    info->label_width = first->label_width;
    for (size_t i = 1; i < parts.count; i++) {
        const SourceInfo *other = &parts.items[i].part.info;
        if (other->label_kind == first->label_kind &&
            (other->label_kind != LABEL_VECTOR || other->label_width == first->label_width))
            continue;
        if (!is_one_number(first) || !is_one_number(other))
            return FAIL(error, ERROR_DATA,
                        "%s has %s, but %s has %s; give them the same kind, or --label none",
                        part_path(&parts.items[0]), describe_labels(first, arena),
                        part_path(&parts.items[i]), describe_labels(other, arena));
        info->label_kind = LABEL_REAL;
    }
    return true;
}

/* A part's name for a class, or NULL. A number that it doesn't use has an empty name. */
static const char *class_name(const OpenPart *part, size_t number) {
    const SourceInfo *info = &part->part.info;
    return *info->class_names[number] ? info->class_names[number] : NULL;
}

/* The shards of a packed set share one array of names, which is gone through once. */
static bool repeats_names(PartList parts, const OpenPart *part) {
    return part > parts.items && part[-1].part.info.class_names == part->part.info.class_names;
}

static size_t new_name_count(PartList parts, const OpenPart *part) {
    return part->part.info.class_names && !repeats_names(parts, part) ? part->part.info.class_count
                                                                      : 0;
}

static void renumber_by_name(PartList parts, OpenPart *part, const NameTable *names,
                             const int64_t *numbers, Arena *arena) {
    if (repeats_names(parts, part))
        part->classes = part[-1].classes;
    if (!new_name_count(parts, part))
        return;
    int64_t *classes = arena_calloc(arena, part->part.info.class_count, sizeof *classes);
    for (size_t i = 0; i < part->part.info.class_count; i++) {
        if (!class_name(part, i))
            continue;
        size_t found = name_table_find(names, bytes_of_text(class_name(part, i)));
        classes[i] = numbers ? numbers[found] : (int64_t)found;
    }
    part->classes = classes;
}

/* Where no two parts contradict each other, their numbers are kept: stored ones may be unsorted. */
static bool overlay_names(PartList parts, const char **names) {
    NameTable seen = {0};
    bool agree = true;
    for (size_t i = 0; agree && i < parts.count; i++) {
        size_t known_before = seen.count;
        for (size_t number = 0; agree && number < new_name_count(parts, &parts.items[i]);
             number++) {
            const char *name = class_name(&parts.items[i], number);
            if (!name || strcmp(names[number], name) == 0)
                continue;
            agree = !*names[number] && name_table_add(&seen, bytes_of_text(name)) >= known_before;
            names[number] = name;
        }
    }
    name_table_free(&seen);
    return agree;
}

static void join_names(PartList parts, const NameTable *all, Arena *arena, SourceInfo *info) {
    size_t most = MAX(info->class_count, all->count);
    const char **names = arena_alloc(arena, most * sizeof *names);
    for (size_t i = 0; i < most; i++)
        names[i] = "";
    info->class_names = names;
    if (overlay_names(parts, names))
        return;
    info->class_count = all->count;
    for (size_t i = 0; i < all->count; i++)
        names[i] = arena_text(arena, bytes_of_text(name_table_get(all, i)));
    for (size_t i = 0; i < parts.count; i++)
        renumber_by_name(parts, &parts.items[i], all, NULL, arena);
}

static bool use_class_file(PartList parts, const SourceSettings *settings,
                           ClassMapReader *read_classes, const NameTable *all, Arena *arena,
                           SourceInfo *info, Error *error) {
    ClassMap map;
    if (!read_classes(settings, all, arena, &map, error))
        return false;
    for (size_t i = 0; i < parts.count; i++) {
        OpenPart *part = &parts.items[i];
        const SourceInfo *own = &part->part.info;
        if (!own->class_names && own->class_count > map.count)
            return FAIL(error, ERROR_DATA, "%s: has the class %zu, but %s names only 0 to %zu",
                        part_path(part), own->class_count - 1, settings->classes, map.count - 1);
        renumber_by_name(parts, part, all, map.numbers, arena);
    }
    info->class_count = map.count;
    info->class_names = map.has_names ? map.names : NULL;
    return true;
}

/* Classes are counted, and named, as far as every part knows its own. */
static void join_own_classes(PartList parts, const NameTable *all, const SourceSettings *settings,
                             Arena *arena, SourceInfo *info) {
    const OpenPart *named = NULL;
    const OpenPart *bare = NULL;
    size_t named_count = 0;
    size_t bare_count = 0;
    for (const OpenPart *part = parts.items; part < parts.items + parts.count; part++) {
        size_t count = part->part.info.class_count;
        if (part->part.info.class_names) {
            named = part;
            named_count = MAX(named_count, count);
        } else {
            bare = part;
            bare_count = MAX(bare_count, count);
        }
    }
    info->class_count = named_count;
    if (named)
        join_names(parts, all, arena, info);
    if (bare_count > info->class_count) {
        info->class_count = bare_count;
        info->class_names = NULL;
    }
    if (named && bare && !settings->quiet)
        notice("%s has class names but %s only numbers, which are kept; --classes fixes the "
               "number of each name",
               part_path(named), part_path(bare));
}

static bool join_classes(PartList parts, const SourceSettings *settings,
                         ClassMapReader *read_classes, Arena *arena, SourceInfo *info,
                         Error *error) {
    NameTable all = {0};
    for (size_t i = 0; i < parts.count; i++) {
        for (size_t number = 0; number < new_name_count(parts, &parts.items[i]); number++) {
            if (class_name(&parts.items[i], number))
                name_table_add(&all, bytes_of_text(class_name(&parts.items[i], number)));
        }
    }
    free(name_table_sort(&all));
    bool ok = true;
    if (settings->classes)
        ok = use_class_file(parts, settings, read_classes, &all, arena, info, error);
    else
        join_own_classes(parts, &all, settings, arena, info);
    name_table_free(&all);
    return ok;
}

static uint64_t hash_renumbering(PartList parts, uint64_t hash) {
    for (const OpenPart *part = parts.items; part < parts.items + parts.count; part++) {
        for (size_t i = 0; part->classes && i < part->part.info.class_count; i++) {
            int64_t change[] = {part - parts.items, (int64_t)i, part->classes[i]};
            if (class_name(part, i) && part->classes[i] != (int64_t)i)
                hash = hash_bytes(change, sizeof change, hash);
        }
    }
    return hash;
}

/* Without --label-type tags, a class file only names a vector's elements, and moves none. */
static bool are_sets_of_classes(PartList parts, const SourceSettings *settings) {
    bool wants_tags = settings->label_type == LABEL_TYPE_TAGS;
    for (size_t i = 0; i < parts.count; i++) {
        const SourceInfo *own = &parts.items[i].part.info;
        bool fits =
            own->label_kind == LABEL_VECTOR
                ? own->class_names && (wants_tags || !settings->classes)
                : wants_tags && (own->label_kind == LABEL_TAGS || own->label_kind == LABEL_CLASS);
        if (!fits)
            return false;
    }
    return !labels_are_off(settings);
}

static bool make_multi_hot(PartList parts, SourceInfo *info, Error *error) {
    if (info->class_count == 0)
        return FAIL(error, ERROR_DATA, "%s: shows no tags to count; list them in --classes",
                    part_path(parts.items));
    if (info->class_count > LIMIT_EXPANDED_NAMES)
        return FAIL(error, ERROR_DATA, "%s: has %zu classes, and tags allow %d; number them from 0",
                    part_path(parts.items), info->class_count, LIMIT_EXPANDED_NAMES);
    info->label_kind = LABEL_VECTOR;
    info->label_width = (int)info->class_count;
    return true;
}

bool labels_join(PartList parts, const SourceSettings *settings, ClassMapReader *read_classes,
                 Arena *arena, SourceInfo *info, Error *error) {
    info->is_multi_hot = are_sets_of_classes(parts, settings);
    if (!info->is_multi_hot && !labels_are_off(settings) && !join_kinds(parts, arena, info, error))
        return false;
    if (info->label_kind == LABEL_CLASS || classes_are_of_boxes(info) || info->is_multi_hot) {
        if (!join_classes(parts, settings, read_classes, arena, info, error) ||
            (info->is_multi_hot && !make_multi_hot(parts, info, error)))
            return false;
    } else if (settings->classes) {
        /* The names are then those of the columns of labels, or of the values in masks. */
        if (!use_class_file((PartList){0}, settings, read_classes, &(NameTable){0}, arena, info,
                            error))
            return false;
    }
    if (info->label_kind == LABEL_CLASS && settings->label_type == LABEL_TYPE_FLOAT)
        info->label_kind = LABEL_REAL;
    if (info->label_kind != LABEL_VECTOR)
        info->label_width = info->label_kind != LABEL_NONE;
    info->fingerprint = hash_renumbering(parts, info->fingerprint);
    return true;
}

/* A negative number is the usual mark of a sample without a class, and is outside no map. */
static bool apply_class(const OpenPart *part, const SourceSettings *settings,
                        const SourceInfo *info, int64_t *label, Error *error) {
    *label = labels_renumber(part, *label);
    if (settings->classes && *label >= (int64_t)info->class_count)
        return FAIL(error, ERROR_DATA, "has the class %" PRId64 ", but %s names only 0 to %zu",
                    *label, settings->classes, info->class_count - 1);
    return true;
}

static bool apply_multi_hot(const OpenPart *part, const SourceInfo *info, Arena *arena,
                            StoredSample *sample, Error *error) {
    const SourceInfo *own = &part->part.info;
    float *hot = arena_calloc(arena, info->class_count, sizeof *hot);
    for (int i = 0; own->label_kind == LABEL_VECTOR && i < own->label_width; i++) {
        if (!part->classes || class_name(part, i))
            hot[labels_renumber(part, i)] = sample->labels[i];
    }
    bool is_single = own->label_kind == LABEL_CLASS;
    for (size_t i = 0; i < (is_single ? 1 : sample->tag_count); i++) {
        int64_t tag = labels_renumber(part, is_single ? sample->label : sample->tags[i]);
        if (tag >= (int64_t)info->class_count)
            return FAIL(error, ERROR_DATA, "has the class %" PRId64 ", but the tags are 0 to %zu",
                        tag, info->class_count - 1);
        if (tag >= 0)
            hot[tag] = 1;
    }
    sample->labels = hot;
    return true;
}

bool labels_apply(const OpenPart *part, const SourceSettings *settings, const SourceInfo *info,
                  Arena *arena, StoredSample *sample, Error *error) {
    for (size_t i = 0; i < sample->box_count && classes_are_of_boxes(&part->part.info); i++) {
        if (!apply_class(part, settings, info, &sample->boxes[i].label, error))
            return false;
    }
    if (info->is_multi_hot)
        return apply_multi_hot(part, info, arena, sample, error);
    if (part->part.info.label_kind != LABEL_CLASS)
        return true;
    if (!apply_class(part, settings, info, &sample->label, error))
        return false;
    if (info->label_kind == LABEL_REAL) {
        float *real = arena_alloc(arena, sizeof *real);
        *real = (float)sample->label;
        sample->labels = real;
    }
    return true;
}
