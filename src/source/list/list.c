/* Lists of images: im2rec's .lst, text, CSV, TSV and JSON Lines. */
#include <limits.h>

#include "base/text.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/detection.h"
#include "source/formats.h"
#include "source/label_option.h"
#include "source/list/column_names.h"
#include "source/list/path_advice.h"
#include "source/list/tag_cells.h"

typedef struct {
    const SampleTable *opening;
    Buffer text;
    Rows rows;
    Columns columns;
    LabelCells labels;
    LabelOutcome (*add_labels)(LabelCells *labels, Rows *rows,
                               const Columns *columns); /* or NULL */
    Buffer path, detection;                             /* of the present row */
    Arena boxes;
} Reading;

static bool reading_open(Reading *reading, const SampleTable *opening, Error *error) {
    *reading = (Reading){.opening = opening};
    const SourceSettings *settings = opening->settings;
    return text_file_read(opening->path, text_of_data(source_timeout(settings)), &reading->text,
                          error) &&
           rows_open(&reading->rows, opening->path, &reading->text, opening->root, settings,
                     error) &&
           columns_choose(&reading->rows, opening->root, settings, &reading->columns);
}

static void reading_close(Reading *reading) {
    buffer_free(&reading->text);
    rows_close(&reading->rows);
    label_cells_free(&reading->labels);
    buffer_free(&reading->path);
    buffer_free(&reading->detection);
    arena_free(&reading->boxes);
}

/* Catches a delimiter in an unquoted cell, and a total or note among the rows. */
static bool check_shape(Reading *reading) {
    Rows *rows = &reading->rows;
    if (rows->count > rows->column_count && !reading->columns.is_ragged &&
        (rows->has_header || !reading->opening->settings->label))
        return ROWS_FAIL(rows,
                         "has %zu cells where the %s has %zu; put quotes around a cell that holds "
                         "the delimiter",
                         rows->count, rows->has_header ? "header" : "first row",
                         rows->column_count);
    Bytes path = buffer_bytes(&reading->path);
    if (memchr(path.data, '\0', path.size))
        return ROWS_FAIL(rows, "the path holds a NUL character; correct it");
    if (reading->columns.names_images && path_stem(path).size == path.size &&
        path_folder(path).size == 0 &&
        !path_exists(path_join(&rows->row_arena, reading->opening->root, path)))
        return ROWS_FAIL(rows, "'%.80s' is not an image's path; correct it, or remove the row",
                         (const char *)path.data);
    return true;
}

static bool add_boxes(Reading *reading, TableBuilder *table) {
    if (!columns_read_detection(&reading->rows, &reading->detection))
        return ROWS_FAIL(&reading->rows, "a label is not a number; correct it");
    Sample sample;
    Error cause;
    arena_reset(&reading->boxes);
    if (!detection_labels_parse((const float *)reading->detection.data,
                                reading->detection.size / sizeof(float), &reading->boxes, &sample,
                                &cause))
        return ROWS_FAIL(&reading->rows, "%s", cause.message);
    table_add_boxes(table, sample.boxes, sample.box_count, sample.boxes_are_fractions);
    return true;
}

static bool add_folder(Reading *reading) {
    Bytes path = buffer_bytes(&reading->path);
    Bytes name = label_of_folder(path);
    if (name.size == 0)
        return ROWS_FAIL(&reading->rows, "'%.*s' shows no folder to take its label from",
                         CELL_ARG(path));
    label_cells_add_name(&reading->labels, &reading->rows, name);
    return true;
}

static LabelOutcome add_rows(Reading *reading, TableBuilder *table) {
    Rows *rows = &reading->rows;
    const Columns *columns = &reading->columns;
    table->has_boxes = columns->is_detection;
    while (rows_next(rows) && columns_read_path(rows, columns, &reading->path) &&
           check_shape(reading)) {
        table_add_row(table, buffer_bytes(&reading->path));
        for (int i = 0; i < reading->opening->settings->column_count; i++)
            table_add_field(table, rows_cell(rows, columns->fields[i]));
        if (reading->add_labels) {
            if (reading->add_labels(&reading->labels, rows, columns) == LABELS_ARE_NAMES)
                return LABELS_ARE_NAMES;
        } else if (columns->is_detection) {
            add_boxes(reading, table);
        } else if (columns->by_folder) {
            add_folder(reading);
        }
    }
    return rows->failed ? LABELS_FAILED : LABELS_ADDED;
}

static bool holds_flags(Rows *rows, size_t column) {
    rows_rewind(rows);
    for (int i = 0; i < SAMPLE_ROWS && rows_next(rows); i++) {
        if (!number_is_flag(number_parse_flag(text_trim(rows_cell(rows, column)))))
            return false;
    }
    return true;
}

/* Labels under an unusual name would otherwise go missing in silence. The advice names all columns
 * of zeros and ones, or else the first that may do. */
static void note_missing_labels(Reading *reading, TableBuilder *table) {
    enum { MOST_NAMED = 40 };
    Rows *rows = &reading->rows;
    const SourceSettings *settings = reading->opening->settings;
    if (!rows->has_header || settings->label || settings->column_count)
        return;
    const char *first = NULL;
    const char *flags = "";
    size_t flag_count = 0;
    for (size_t i = 0; i < rows->column_count && flag_count <= MOST_NAMED; i++) {
        const char *name = rows->columns[i];
        if (!*name || columns_in_path(&reading->columns, i) ||
            column_name_is_usual(bytes_of_text(name)))
            continue;
        first = first ? first : name;
        if (holds_flags(rows, i))
            flags = arena_format(&rows->arena, "%s,%.40s", flags,
                                 flag_count++ < MOST_NAMED ? name : "...");
    }
    if (first)
        buffer_format(&table->note,
                      "no column has a label's usual name, so there are no labels; choose them as "
                      "in --label '%.*s'",
                      flag_count > 1 ? INT_MAX : 40, flag_count > 1 ? flags + 1 : first);
}

static bool fill_table(Reading *reading, TableBuilder *table) {
    Rows *rows = &reading->rows;
    const Columns *columns = &reading->columns;
    const SourceSettings *settings = reading->opening->settings;
    reading->labels.as_names = columns->by_folder;
    if (columns->label_count) {
        bool are_tags = settings->label_type == LABEL_TYPE_TAGS &&
                        tag_cells_start(&reading->labels, rows, columns);
        reading->add_labels = are_tags ? tag_cells_add : label_cells_add;
    }
    if (add_rows(reading, table) == LABELS_ARE_NAMES) {
        table_builder_free(table);
        label_cells_free(&reading->labels);
        reading->labels.as_names = true;
        rows_rewind(rows);
        add_rows(reading, table);
    }
    if (rows->failed)
        return false;
    for (size_t i = 0; i < rows->column_count; i++)
        buffer_append(&table->columns, rows->columns[i], strlen(rows->columns[i]) + 1);
    if (columns->label_count || columns->by_folder)
        return label_cells_finish(&reading->labels, rows, columns, settings->classes, table);
    note_missing_labels(reading, table);
    return true;
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    Reading reading;
    bool ok = reading_open(&reading, opening, error) && fill_table(&reading, table);
    reading_close(&reading);
    return ok;
}

static bool open_list(const PartRequest *request, Part *part, Error *error) {
    if (!table_open(request, LIST_FORMAT.name, build_table, part, error))
        return false;
    note_absent_images(part);
    part->info.heeds_label = part->info.heeds_path = true;
    return true;
}

static bool read_column(Rows *rows, size_t column, double *numbers, uint64_t count) {
    NumberForms forms = {0};
    uint64_t row = 0;
    for (; row < count && rows_next(rows); row++) {
        Bytes cell = text_trim(rows_cell(rows, column));
        Number number = number_parse(cell);
        if (!number.is_valid)
            return ROWS_FAIL(rows, "'%.*s' in column %s is not a plain number; correct it",
                             CELL_ARG(cell), rows->columns[column]);
        number_forms_add(&forms, rows, number);
        numbers[row] = number.real;
    }
    if (!rows->failed && (row < count || rows_next(rows)))
        return FAIL(rows->error, ERROR_DATA, "%s: changed while it was read; run again",
                    rows->path);
    return !rows->failed && number_forms_check(&forms, rows);
}

/* Few runs need such a column, so it is read from the list and not kept in the index. */
static bool read_numbers(const Part *part, const char *name, double *numbers, Error *error) {
    Reading reading;
    size_t column;
    bool ok = reading_open(&reading, part->state, error) &&
              columns_find(&reading.rows, "--sampler", bytes_of_text(name), &column) &&
              read_column(&reading.rows, column, numbers, part->info.count);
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
