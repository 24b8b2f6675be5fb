#include "source/container/survey.h"

#include <stdlib.h>

#include "base/hash.h"
#include "io/path.h"
#include "source/label_option.h"

enum { MOST_COLUMNS = 1024 };

void survey_start(Survey *survey, const Framing *framing, const SourceSettings *settings) {
    *survey = (Survey){
        .catalog = {.settings = settings, .framing = framing}, .is_alone = true, .is_first = true};
    survey->catalog.label = settings->label;
    survey->catalog.root = folders_given_root(settings, &survey->catalog.arena);
}

void survey_free(Survey *survey) {
    catalog_free(&survey->catalog);
    buffer_free(&survey->rows);
    name_table_free(&survey->tally.names);
    box_classes_free(&survey->box_classes);
    name_table_free(&survey->columns);
    buffer_free(&survey->class_names);
    name_table_free(&survey->image_fields);
    buffer_free(&survey->notice);
    buffer_free(&survey->left_out);
    buffer_free(&survey->notes);
    arena_free(&survey->arena);
}

void survey_add_column(Survey *survey, Bytes name) {
    if (name.size && !memchr(name.data, '\0', name.size) && survey->columns.count < MOST_COLUMNS)
        name_table_add(&survey->columns, name);
}

static Buffer *start_clause(Buffer *text) {
    if (text->size)
        buffer_format(text, "; ");
    return text;
}

Buffer *survey_notice(Survey *survey) {
    return start_clause(&survey->notice);
}

Buffer *survey_left_out(Survey *survey) {
    return start_clause(&survey->left_out);
}

static uint64_t hash_label(const StoredLabel *label, uint64_t seed) {
    if (label->kind == STORED_NAME)
        return hash_bytes(label->name.data, label->name.size, seed);
    if (label->kind == STORED_VECTOR)
        return hash_bytes(label->vector, label->width * sizeof(float), seed);
    return hash_bytes(&label->real, sizeof label->real, seed + label->integer);
}

void survey_add(Survey *survey, Span span, uint64_t extra, StoredLabel label) {
    survey->label_hash = hash_label(&label, survey->label_hash + span.size);
    if (survey->catalog.framing->has_folders)
        label.name = path_folder(label.name);
    CatalogRow row = {span, tally_add(&survey->tally, &label, &survey->arena), extra};
    buffer_append(&survey->rows, &row, sizeof row);
}

/* Where `folder` starts in the notes, which list each once for a run of records. */
static uint64_t note_folder(Survey *survey, const char *folder) {
    uint64_t count = survey_count(survey);
    uint64_t latest = count ? ((const CatalogRow *)survey->rows.data)[count - 1].extra : 0;
    if (count && strcmp((const char *)survey->notes.data + latest, folder) == 0)
        return latest;
    uint64_t start = survey->notes.size;
    buffer_append(&survey->notes, folder, strlen(folder) + 1);
    return start;
}

/* A record that is bad is kept, to fail when it is read. */
static bool survey_read(Survey *survey, Window *window, const Cursor *cursor, Error *error) {
    StoredLabel label = {0};
    if (!survey->catalog.framing->survey(survey, window, cursor->span, &label, error)) {
        if (error->kind != ERROR_DATA)
            return false;
        label = (StoredLabel){0};
    }
    label.name = folders_join(bytes_of_text(cursor->folder), label.name, &survey->arena);
    bool is_tar = survey->catalog.framing == &TAR_FRAMING;
    survey_add(survey, cursor->span, is_tar ? note_folder(survey, cursor->folder) : 0, label);
    return true;
}

bool survey_begin(Survey *survey, Window *window, Error *error) {
    const Framing *framing = survey->catalog.framing;
    return !framing->begin || framing->begin(survey, window, error);
}

bool survey_file(Survey *survey, Window *window, uint64_t most, Error *error) {
    const Catalog *catalog = &survey->catalog;
    Cursor cursor = {.path = survey->path};
    for (uint64_t count = 0; count < most; count++) {
        arena_reset(&survey->arena);
        window_release(window, span_end(cursor.span));
        if (!catalog->framing->next(catalog, window, &cursor, &survey->arena, error))
            return false;
        if (!cursor.span.size)
            break;
        if (!survey_read(survey, window, &cursor, error))
            return false;
    }
    if (*cursor.left_out && !survey->left_out.size)
        buffer_format(&survey->left_out, "%s", cursor.left_out);
    return true;
}

static void append_string(Buffer *out, Bytes string) {
    buffer_append(out, string.data, string.size);
    buffer_append(out, "", 1);
}

static void sort_names(Survey *survey) {
    NameTable *names = &survey->tally.names;
    size_t *numbers = name_table_sort(names);
    CatalogRow *rows = (CatalogRow *)survey->rows.data;
    for (uint64_t i = 0; i < survey_count(survey); i++)
        if ((uint64_t)rows[i].label < names->count)
            rows[i].label = (int64_t)numbers[rows[i].label];
    free(numbers);
    survey->class_names.size = 0;
    buffer_append(&survey->class_names, names->text.data, names->text.size);
    survey->class_name_count = names->count;
}

/* Objects' classes are the container's only where its images have no labels. */
static void settle_objects(Survey *survey, LabelScheme *scheme) {
    Catalog *catalog = &survey->catalog;
    ObjectScheme *objects = &catalog->header.objects;
    if (scheme->has_boxes ||
        (objects->are_label && !(catalog->settings->label && catalog->framing->has_fields)))
        *scheme = (LabelScheme){.kind = LABEL_NONE};
    if (scheme->kind != LABEL_NONE)
        return;
    scheme->class_count = survey->box_classes.count;
    objects->are_by_name = box_classes_are_by_name(&survey->box_classes);
    if (!objects->are_packed)
        survey->class_name_count = box_classes_name(&survey->box_classes, &survey->class_names);
    else if (!objects->are_label) /* they name the labels that are turned off */
        survey->class_names.size = survey->class_name_count = 0;
}

static LabelScheme settle_labels(Survey *survey) {
    if (survey->catalog.framing->find_classes)
        survey->catalog.framing->find_classes(survey);
    LabelScheme scheme = tally_scheme(&survey->tally, survey->catalog.settings);
    if (survey->catalog.label && !label_columns(survey->catalog.label).size)
        scheme = (LabelScheme){.kind = LABEL_NONE};
    bool has_objects = survey->catalog.header.objects.has_boxes;
    if (has_objects)
        settle_objects(survey, &scheme);
    if (scheme.is_by_name)
        sort_names(survey);
    bool has_classes =
        scheme.kind == LABEL_CLASS || scheme.has_boxes ||
        (has_objects && scheme.kind == LABEL_NONE) ||
        (scheme.kind == LABEL_VECTOR && (uint64_t)scheme.width == survey->class_name_count);
    if (!has_classes || scheme.class_count > survey->class_name_count)
        survey->class_names.size = survey->class_name_count = 0;
    scheme.class_count = MAX(scheme.class_count, survey->class_name_count);
    return scheme;
}

bool survey_finish(Survey *survey, Buffer *entry, Error *error) {
    const Catalog *known = &survey->catalog;
    if (known->framing->has_folders && known->root.size && !survey_count(survey) &&
        survey->is_alone)
        return FAIL(error, ERROR_USAGE,
                    "has no image in the folder %s; --root names a folder inside the archive",
                    known->settings->root);
    LabelScheme scheme = settle_labels(survey);
    CatalogHeader header = {.row_count = survey_count(survey),
                            .fingerprint = survey->label_hash,
                            .name_count = survey->class_name_count,
                            .column_count = survey->columns.count,
                            .framing = framing_number(survey->catalog.framing),
                            .tar_variant = known->header.tar_variant,
                            .image_count = survey->image_count,
                            .scheme = scheme,
                            .objects = known->header.objects};
    Bytes names = buffer_bytes(&survey->class_names);
    if (survey->indexes && names.size && !scheme.is_by_name) {
        header.names_id = hash_bytes(names.data, names.size, 0) | 1;
        index_store_names(survey->indexes, header.names_id, header.name_count, names);
        names.size = 0;
    }
    buffer_append(entry, &header, sizeof header);
    buffer_append(entry, survey->rows.data, survey->rows.size);
    buffer_append(entry, known->flip_order, header.objects.flip_count * sizeof *known->flip_order);
    buffer_append(entry, names.data, names.size);
    buffer_append(entry, survey->columns.text.data, survey->columns.text.size);
    append_string(entry, survey->catalog.root);
    append_string(entry, bytes_of_text(known->label ? known->label : ""));
    append_string(entry, buffer_bytes(&survey->notice));
    append_string(entry, buffer_bytes(&survey->left_out));
    append_string(entry, bytes_of_text(known->stored_fields ?: ""));
    buffer_append(entry, survey->notes.data, survey->notes.size);
    return true;
}
