#include "source/container/catalog.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/suggest.h"
#include "io/path.h"
#include "source/label_option.h"

enum { MOST_COLUMNS_SHOWN = 24 };

uint64_t catalog_stamp(const Framing *framing, const SourceSettings *settings, uint64_t seed) {
    const char *texts[] = {settings->format, settings->root, settings->path, settings->label};
    int numbers[] = {CATALOG_VERSION, (int)framing_number(framing), settings->label_type,
                     (settings->classes != NULL) + 2 * settings->takes_npy};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        seed = hash_bytes(texts[i], texts[i] ? strlen(texts[i]) : 0, seed + 1);
    for (const FieldRequest *field = settings->fields;
         field < settings->fields + settings->field_count; field++)
        if (field_may_be_member(field))
            seed = hash_bytes(field->where, strlen(field->where), seed);
    return hash_bytes(numbers, sizeof numbers, seed);
}

static const char *take_string(const char **at) {
    const char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

void catalog_load(Catalog *catalog, Bytes entry, const SourceSettings *settings) {
    const CatalogHeader *header = (const CatalogHeader *)entry.data;
    *catalog = (Catalog){.settings = settings,
                         .framing = framing_numbered(header->framing),
                         .header = *header,
                         .rows = (const CatalogRow *)(header + 1)};
    catalog->flip_order = (const int32_t *)(catalog->rows + header->row_count);
    const char *at = (const char *)(catalog->flip_order + header->objects.flip_count);
    if (!header->names_id)
        catalog->class_names = names_unpack(&at, header->name_count, &catalog->arena);
    catalog->columns = names_unpack(&at, header->column_count, &catalog->arena);
    catalog->root = bytes_of_text(take_string(&at));
    const char *label = take_string(&at);
    catalog->label = *label ? label : NULL;
    catalog->notice = take_string(&at);
    catalog->left_out = take_string(&at);
    catalog->stored_fields = take_string(&at);
    catalog->notes = bytes_between(at, entry.data + entry.size);
}

void catalog_free(Catalog *catalog) {
    arena_free(&catalog->arena);
}

static const char *list_columns(const Catalog *catalog, Arena *arena) {
    size_t count = catalog->header.column_count;
    const char *list = count ? catalog->columns[0] : "none";
    for (size_t i = 1; i < MIN(count, MOST_COLUMNS_SHOWN); i++)
        list = arena_format(arena, "%s, %s", list, catalog->columns[i]);
    return count > MOST_COLUMNS_SHOWN ? arena_format(arena, "%s, ...", list) : list;
}

static bool require_column(const Catalog *catalog, const char *option, Bytes wanted, Arena *arena,
                           Error *error) {
    Suggestion suggestion = {.typed = arena_text(arena, wanted)};
    for (size_t i = 0; i < catalog->header.column_count; i++) {
        if (column_holds(bytes_of_text(catalog->columns[i]), wanted))
            return true;
        suggestion_offer(&suggestion, catalog->columns[i]);
    }
    if (suggestion.nearest)
        return FAIL(error, ERROR_USAGE, "has no field '%s' for %s; did you mean %s?",
                    suggestion.typed, option, suggestion.nearest);
    return FAIL(error, ERROR_USAGE, "has no field '%s' for %s; its fields are: %s",
                suggestion.typed, option, list_columns(catalog, arena));
}

static bool check_columns(const Catalog *catalog, Arena *arena, Error *error) {
    const SourceSettings *settings = catalog->settings;
    for (int i = 0; i < settings->column_count; i++)
        if (!require_column(catalog, settings->column_options[i],
                            bytes_of_text(settings->columns[i]), arena, error))
            return false;
    if (!catalog->framing->has_fields)
        return true;
    for (Bytes rest = label_columns(settings->label), column; label_take_column(&rest, &column);)
        if (!require_column(catalog, "--label", column, arena, error))
            return false;
    if (catalog->header.image_count)
        return true;
    if (settings->path)
        return require_column(catalog, "--path", bytes_of_text(settings->path), arena, error);
    return FAIL(error, ERROR_DATA, "no sample has an image; --path names its field, among: %s",
                list_columns(catalog, arena));
}

void catalog_add_content(const Catalog *catalog, uint64_t hash, SourceInfo *info) {
    info->labels_vary = info->label_kind != LABEL_NONE && info->label_kind != LABEL_CLASS;
    for (uint64_t i = 1; i < catalog->header.row_count; i++) {
        if (catalog->rows[i].span.size != catalog->rows[0].span.size)
            return;
        info->labels_vary |= catalog->rows[i].label != catalog->rows[0].label;
    }
    info->content_hash = hash;
}

bool catalog_describe(const Catalog *catalog, const char *name, SourceInfo *info, Error *error) {
    *info = (SourceInfo){.format = catalog->framing->name,
                         .count = catalog->header.row_count,
                         .fingerprint = catalog->header.fingerprint,
                         .class_names = catalog->class_names,
                         .left_out = *catalog->left_out ? catalog->left_out : NULL,
                         .heeds_label = catalog->framing->has_fields ||
                                        (catalog->framing->has_folders && catalog->class_names &&
                                         labels_are_folders(catalog->settings)),
                         .heeds_path = catalog->framing->has_fields,
                         .column_count = catalog->header.column_count,
                         .columns = catalog->columns,
                         .stored_fields = *catalog->stored_fields ? catalog->stored_fields : NULL};
    scheme_describe(&catalog->header.scheme, info);
    const ObjectScheme *objects = &catalog->header.objects;
    info->has_boxes |= objects->has_boxes;
    info->boxes_are_optional = objects->are_optional;
    info->objects = (ObjectFacts){objects->details, (int)objects->point_count,
                                  objects->flip_count ? catalog->flip_order : NULL};
    if (*catalog->notice && !catalog->settings->quiet)
        notice("%s: %s", name, catalog->notice);
    Arena arena = {0};
    bool ok = !info->count || check_columns(catalog, &arena, error) || FAIL_IN(error, "%s", name);
    arena_free(&arena);
    return ok;
}

Bytes catalog_folder_of(const Catalog *catalog, const Record *record) {
    if (catalog->framing != &TAR_FRAMING || catalog->header.tar_variant == TAR_USUAL)
        return bytes_of_text("");
    return record->note.data ? record->note
                             : bytes_of_text((const char *)catalog->notes.data + record->extra);
}

Bytes catalog_key_of(const Catalog *catalog, Bytes path) {
    return catalog_root_holds(catalog, path) ? bytes_after(path, catalog->root.size) : path;
}

Bytes catalog_class_of(const Catalog *catalog, Bytes path) {
    Bytes folder = path_folder(catalog_key_of(catalog, path));
    if (catalog->class_is_parent && folder.size)
        return folders_last_name(folder);
    return path_top(folder);
}

bool catalog_parse(const Catalog *catalog, const Record *record, Arena *arena, StoredSample *sample,
                   Error *error) {
    StoredLabel label = {0};
    if (!catalog->framing->parse(catalog, record, arena, sample, &label, error))
        return false;
    if (catalog->framing->has_folders) {
        label.name = folders_join(catalog_folder_of(catalog, record), label.name, arena);
        sample->key = catalog_key_of(catalog, label.name);
        label.name = catalog_class_of(catalog, label.name);
    }
    return scheme_apply(&catalog->header.scheme, catalog->class_names, &label, arena, sample,
                        error);
}

const char *catalog_name_record(const Catalog *catalog, const char *name, const Record *record,
                                Window *window, Span span, Arena *arena) {
    Bytes own = {0};
    if (catalog->framing->name_record)
        own = catalog->framing->name_record(catalog, window, span, arena);
    if (own.size && catalog->header.tar_variant == TAR_HOLDS_CLASS_TARS)
        own = folders_join(catalog_folder_of(catalog, record), own, arena);
    if (own.size)
        return arena_format(arena, "%s: %.*s", name, BYTES_ARG(own));
    return arena_format(arena, "%s: record %" PRIu64, name, record->number);
}
