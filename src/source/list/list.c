/* Lists of images: im2rec's .lst, text, CSV, TSV and JSON Lines. */
#include <inttypes.h>

#include "base/column_names.h"
#include "base/text.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/detection.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/label_option.h"
#include "source/list/object_cells.h"
#include "source/list/tag_cells.h"

typedef struct {
    const SampleTable *opening;
    Buffer text;
    const char *encoding;
    ListReader list;
    Columns columns;
    LabelCells labels;
    ObjectCells objects;
    LabelOutcome (*add_labels)(LabelCells *labels, ListReader *list,
                               const Columns *columns); /* or NULL */
    Buffer path, detection;                             /* of the present row */
    Arena boxes;
} OpenList;

static bool reading_open(OpenList *reading, const SampleTable *opening, Error *error) {
    *reading = (OpenList){.opening = opening};
    const SourceSettings *settings = opening->settings;
    TextRequest request = text_of_data(source_timeout(settings));
    request.encoding = settings->encoding;
    request.quiet = true; /* the table keeps the notice */
    reading->encoding = text_file_read(opening->path, request, &reading->text, error);
    return reading->encoding &&
           list_open(&reading->list, opening->path, &reading->text, opening->root, settings,
                     error) &&
           columns_choose(&reading->list, opening->root, settings, &reading->columns);
}

static void reading_close(OpenList *reading) {
    buffer_free(&reading->text);
    list_close(&reading->list);
    label_cells_free(&reading->labels);
    object_cells_free(&reading->objects);
    buffer_free(&reading->path);
    buffer_free(&reading->detection);
    arena_free(&reading->boxes);
}

/* Catches a delimiter in an unquoted cell, and a total or note among the rows. */
static bool check_shape(OpenList *reading) {
    ListReader *list = &reading->list;
    if (list->count > list->column_count && !reading->columns.is_ragged &&
        (list->has_header || !reading->opening->settings->label))
        return LIST_FAIL(list,
                         "has %zu cells where the %s has %zu; put quotes around a cell that holds "
                         "the delimiter",
                         list->count, list->has_header ? "header" : "first row",
                         list->column_count);
    Bytes path = buffer_bytes(&reading->path);
    if (memchr(path.data, '\0', path.size))
        return LIST_FAIL(list, "the path holds a NUL character; correct it");
    if (list_is_json(list) && strpbrk((const char *)path.data, "\b\f\n\r\t") &&
        !path_exists(path_join(&list->row_arena, reading->opening->root, path)))
        return LIST_FAIL(list,
                         "the path '%.80s' holds a control character, since JSON reads a backslash "
                         "before b, f, n, r or t as one; double the backslashes, or write slashes",
                         (const char *)path.data);
    if (reading->columns.names_images && path_stem(path).size == path.size &&
        path_folder(path).size == 0 &&
        !path_exists(path_join(&list->row_arena, reading->opening->root, path)))
        return LIST_FAIL(list, "'%.80s' is not an image's path; correct it, or remove the row",
                         (const char *)path.data);
    return true;
}

static bool add_boxes(OpenList *reading, TableBuilder *table) {
    if (!columns_read_detection(&reading->list, &reading->detection))
        return LIST_FAIL(&reading->list, "a label is not a number; correct it");
    StoredSample sample;
    Error cause;
    arena_reset(&reading->boxes);
    if (!detection_labels_parse((const float *)reading->detection.data,
                                reading->detection.size / sizeof(float), &reading->boxes, &sample,
                                &cause))
        return LIST_FAIL(&reading->list, "%s", cause.message);
    table_add_boxes(table, sample.boxes, sample.box_count, sample.boxes_are_fractions);
    return true;
}

static bool add_folder(OpenList *reading) {
    Bytes path = buffer_bytes(&reading->path);
    Bytes name = label_of_folder(path);
    if (name.size == 0)
        return LIST_FAIL(&reading->list, "'%.*s' shows no folder to take its label from",
                         CELL_ARG(path));
    label_cells_add_name(&reading->labels, &reading->list, name);
    return true;
}

/* The column of a word that is read without the words after it; or NO_COLUMN. */
static size_t find_cut_name(const ListReader *list, const size_t *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Bytes cell = list_cell(list, columns[i]);
        if (columns[i] + 1 < list->count && !number_parse_flag(cell).is_valid &&
            !path_names_image(cell) && !memchr(cell.data, ' ', cell.size) &&
            !path_names_image(list_cell(list, columns[i] + 1)))
            return columns[i];
    }
    return NO_COLUMN;
}

/* Between spaces, nothing tells the next cell from a name's next word. True after the notice. */
static bool notice_cut_name(const OpenList *reading, TableBuilder *table) {
    const ListReader *list = &reading->list;
    const Columns *columns = &reading->columns;
    size_t column = find_cut_name(list, columns->labels, columns->label_count == 1);
    if (column == NO_COLUMN)
        column = find_cut_name(list, columns->fields, reading->opening->settings->column_count);
    if (column != NO_COLUMN)
        TABLE_NOTICE(table,
                     "line %" PRIu64
                     ": column %zu is '%.*s', without what follows the space; if that belongs to "
                     "it, put quotes around both, or separate the cells by tabs",
                     list_line(list, list->row), column + 1, CELL_ARG(list_cell(list, column)));
    return column != NO_COLUMN;
}

static LabelOutcome add_rows(OpenList *reading, TableBuilder *table) {
    ListReader *list = &reading->list;
    const Columns *columns = &reading->columns;
    table->has_boxes = columns->is_detection;
    if (reading->objects.has_boxes)
        object_cells_start(&reading->objects, list, table);
    bool may_cut_names = list->dialect.delimiter == ' ' && !list->has_header;
    while (list_next_row(list) && columns_read_path(list, columns, &reading->path) &&
           check_shape(reading)) {
        may_cut_names = may_cut_names && !notice_cut_name(reading, table);
        table_add_row(table, buffer_bytes(&reading->path));
        for (int i = 0; i < reading->opening->settings->column_count; i++)
            table_add_field(table, list_cell(list, columns->fields[i]));
        if (reading->objects.has_boxes)
            object_cells_add(&reading->objects, list, table);
        if (reading->add_labels) {
            if (reading->add_labels(&reading->labels, list, columns) == LABELS_ARE_NAMES)
                return LABELS_ARE_NAMES;
        } else if (columns->is_detection) {
            add_boxes(reading, table);
        } else if (columns->by_folder) {
            add_folder(reading);
        }
    }
    return list->failed ? LABELS_FAILED : LABELS_ADDED;
}

/* Labels under an unusual name would otherwise go missing in silence. */
static void notice_missing_labels(OpenList *reading, TableBuilder *table) {
    const ListReader *list = &reading->list;
    const SourceSettings *settings = reading->opening->settings;
    if (reading->columns.starts_with_ids)
        TABLE_NOTICE(table, "the first cell differs in every row, so it is read as an id, and "
                            "there are no labels; if it is the label, give --label 1");
    if (!list->has_header || settings->label || settings->column_count)
        return;
    for (size_t i = 0; i < list->column_count; i++) {
        const char *name = list->columns[i];
        if (*name && !columns_in_path(&reading->columns, i) &&
            !column_name_is_usual(bytes_of_text(name))) {
            TABLE_NOTICE(table,
                         "no column has a label's usual name, so there are no labels; choose them "
                         "as in --label '%.40s', with commas between several",
                         name);
            return;
        }
    }
}

static void describe(OpenList *reading, TableBuilder *table) {
    ListReader *list = &reading->list;
    const Columns *columns = &reading->columns;
    const SourceSettings *settings = reading->opening->settings;
    Buffer label = {0};
    buffer_format(&label, "%s", columns->by_folder ? FOLDER_LABEL : "");
    for (size_t i = 0; i < columns->label_count; i++)
        buffer_format(&label, "%s%s", i ? "," : "", columns_name(list, columns->labels[i]));
    char delimiter[] = {list->dialect.delimiter, '\0'};
    table_describe(table, (ListDescription){.encoding = reading->encoding,
                                            .delimiter = *delimiter == '\n' ? NULL : delimiter,
                                            .header = list->has_header && !list_is_json(list),
                                            .path = settings->path
                                                        ? settings->path
                                                        : columns_name(list, columns->path->column),
                                            .label = (const char *)label.data});
    buffer_free(&label);
    if (!settings->encoding && strcmp(reading->encoding, TEXT_DEFAULT_CODE_PAGE) == 0)
        TABLE_NOTICE(table, TEXT_CODE_PAGE_NOTICE);
    if (list->header_is_from_fields)
        TABLE_NOTICE(table, "only a field's name shows that it has a header; give --header, so "
                            "that it is read alike without the field");
}

static bool fill_table(OpenList *reading, TableBuilder *table) {
    ListReader *list = &reading->list;
    const Columns *columns = &reading->columns;
    const SourceSettings *settings = reading->opening->settings;
    if (!columns->is_detection)
        object_cells_survey(&reading->objects, list, settings);
    reading->labels.as_names = columns->by_folder;
    if (columns->label_count) {
        bool are_tags = settings->label_type == LABEL_TYPE_TAGS &&
                        tag_cells_start(&reading->labels, list, columns);
        reading->add_labels = are_tags ? tag_cells_add : label_cells_add;
    }
    if (add_rows(reading, table) == LABELS_ARE_NAMES) {
        table_builder_free(table);
        label_cells_free(&reading->labels);
        reading->labels.as_names = true;
        list_rewind(list);
        add_rows(reading, table);
    }
    if (list->failed)
        return false;
    for (size_t i = 0; i < list->column_count; i++)
        buffer_append(&table->columns, list->columns[i], strlen(list->columns[i]) + 1);
    describe(reading, table);
    if (!reading->objects.has_boxes && reading->objects.left_out)
        buffer_format(&table->left_out, "%s", reading->objects.left_out);
    if (columns->label_count || columns->by_folder) {
        table->class_count = 0; /* not that of any boxes */
        return label_cells_finish(&reading->labels, list, columns, settings->classes, table);
    }
    if (reading->objects.has_boxes)
        object_cells_name_classes(&reading->objects, table);
    else
        notice_missing_labels(reading, table);
    return true;
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    OpenList reading;
    bool ok = reading_open(&reading, opening, error) && fill_table(&reading, table);
    reading_close(&reading);
    return ok;
}

static bool open_list(const PartRequest *request, Part *part, Error *error) {
    if (!table_open(request, LIST_FORMAT.name, build_table, part, error))
        return false;
    part->info.heeds_label = part->info.heeds_path = true;
    return true;
}

static bool read_column(ListReader *list, size_t column, double *numbers, uint64_t count) {
    NumberForms forms = {0};
    uint64_t row = 0;
    for (; row < count && list_next_row(list); row++) {
        Bytes cell = text_trim(list_cell(list, column));
        Number number = number_parse(cell);
        if (!number.is_valid)
            return LIST_FAIL(list, "'%.*s' in column %s is not a plain number; correct it",
                             CELL_ARG(cell), list->columns[column]);
        number_forms_add(&forms, list, number);
        numbers[row] = number.real;
    }
    if (!list->failed && (row < count || list_next_row(list)))
        return FAIL(list->error, ERROR_DATA, "%s: changed while it was read; run again",
                    list->path);
    return !list->failed && number_forms_check(&forms, list);
}

/* Few runs need such a column, so it is read from the list and not kept in the index. */
static bool read_numbers(const Part *part, const char *name, double *numbers, Error *error) {
    OpenList reading;
    size_t column;
    bool ok = reading_open(&reading, part->state, error) &&
              columns_find(&reading.list, "--sampler", bytes_of_text(name), &column) &&
              read_column(&reading.list, column, numbers, part->info.count);
    reading_close(&reading);
    return ok;
}

/* Any text will do: where it is no list, the reader can say at which line and why. */
static bool probe_list(const Probe *probe) {
    enum { BYTES_PER_STRAY_CONTROL = 50 };
    Buffer text = {0};
    text_file_head(probe->head, &text);
    size_t controls = 0;
    for (size_t i = 0; i < text.size; i++)
        controls += text.data[i] < '\t';
    bool is_text = controls * BYTES_PER_STRAY_CONTROL < text.size;
    buffer_free(&text);
    return is_text;
}

const SourceFormat LIST_FORMAT = {"list", probe_list, open_list, READS_TABLE_ROWS,
                                  .read_numbers = read_numbers};
