#include "source/list/label_cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

/* For printf's "%.*s": no more of a cell than fits in a message. */
#define CELL_ARG(cell) (int)MIN((cell).size, 60), (const char *)(cell).data

static bool marks_missing_value(Bytes cell) {
    static const char *const MARKS[] = {
        "nan", "na",   "n/a",      "#n/a",   "<na>",   "null",    "none",    "-",    "?",
        "inf", "-inf", "infinity", "\u2014", "\u2013", "#value!", "#div/0!", "#ref!"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (cell.size == strlen(MARKS[i]) && text_ends_with(cell, MARKS[i]))
            return true;
    }
    return false;
}

static void add_number(LabelCells *labels, const Rows *rows, Number number) {
    number_forms_add(&labels->forms, rows, number.form);
    *(float *)buffer_extend(&labels->reals, sizeof(float)) = (float)number.real;
    if (labels->width <= 1)
        *(int64_t *)buffer_extend(&labels->wholes, sizeof(int64_t)) = number.whole;
}

/* A cell such as "[0, 1.5]" or "0 1.5". Commas within brackets can only separate. */
static bool add_sequence(LabelCells *labels, const Rows *rows, Bytes cell) {
    const char *separators = " ";
    if (cell.size >= 2 && cell.data[0] == '[' && cell.data[cell.size - 1] == ']') {
        cell = (Bytes){cell.data + 1, cell.size - 2};
        separators = " ,\t\r\n";
    }
    for (size_t at = 0, end; at < cell.size; at = end + 1) {
        for (end = at; end < cell.size && !strchr(separators, cell.data[end]);)
            end++;
        if (end == at)
            continue;
        Number number = number_parse((Bytes){cell.data + at, end - at});
        if (number.form == NUMBER_NONE)
            return false;
        add_number(labels, rows, number);
    }
    return true;
}

/* Among several labels, true and false can only be numbers. */
static bool add_cell(LabelCells *labels, const Rows *rows, Bytes cell, bool is_one_of_several) {
    static const char *const TRUTHS[] = {"false", "true"};
    Number number = number_parse(cell);
    for (int i = 0; number.form == NUMBER_NONE && is_one_of_several && i < 2; i++) {
        if (cell.size == strlen(TRUTHS[i]) && text_ends_with(cell, TRUTHS[i]))
            number = (Number){NUMBER_WHOLE, i, i};
    }
    if (number.form == NUMBER_NONE)
        return add_sequence(labels, rows, cell);
    add_number(labels, rows, number);
    return true;
}

static bool has_letter(Bytes cell) {
    for (size_t i = 0; i < cell.size; i++) {
        if (isalpha(cell.data[i]) || cell.data[i] > 0xe2)
            return true;
    }
    return false;
}

/* Whether a cell that is no number can only be meant as one. */
static bool is_faulty_number(const LabelCells *labels, Bytes cell) {
    const NumberForms *forms = &labels->forms;
    return labels->width > 1 || forms->rows[NUMBER_POINT] || forms->rows[NUMBER_COMMA] ||
           (labels->width == 1 && marks_missing_value(cell)) || cell.data[0] == '[' ||
           (!has_letter(cell) &&
            (memchr(cell.data, '%', cell.size) ||
             (memchr(cell.data, ',', cell.size) && memchr(cell.data, '.', cell.size))));
}

static LabelOutcome add_name(LabelCells *labels, Rows *rows, Bytes cell) {
    size_t known = labels->names.count;
    size_t number = name_table_add(&labels->names, cell);
    *(int64_t *)buffer_extend(&labels->wholes, sizeof(int64_t)) = (int64_t)number;
    if (number < known)
        return LABELS_ADDED;
    NumberForm form = number_parse(cell).form;
    labels->has_fraction |= form > NUMBER_WHOLE;
    const char **first = form == NUMBER_NONE ? &labels->first_name : &labels->first_number;
    *first = *first ? *first : rows->row;
    return LABELS_ADDED;
}

LabelOutcome label_cells_add(LabelCells *labels, Rows *rows, const Columns *columns) {
    size_t size_before = labels->reals.size;
    for (size_t i = 0; i < columns->label_count; i++) {
        size_t column = columns->labels[i];
        Bytes cell = text_trim(rows_cell(rows, column));
        if (cell.size == 0) {
            rows_set_error(rows,
                           "has no label in column %s; fill it in, or read the list with "
                           "--label none",
                           column < rows->column_count ? rows->columns[column] : "");
            return LABELS_FAILED;
        }
        if (labels->as_names)
            return add_name(labels, rows, cell);
        if (add_cell(labels, rows, cell, columns->label_count > 1))
            continue;
        if (columns->label_count == 1 && !is_faulty_number(labels, cell))
            return LABELS_ARE_NAMES;
        rows_set_error(rows,
                       "the label '%.*s' is not a plain number; correct it, or choose "
                       "another column with --label",
                       CELL_ARG(cell));
        return LABELS_FAILED;
    }
    size_t width = (labels->reals.size - size_before) / sizeof(float);
    if (size_before == 0)
        labels->width = width;
    if (width && width == labels->width)
        return LABELS_ADDED;
    rows_set_error(rows,
                   "has %zu labels where the first row has %zu; every row needs as many, and "
                   "one at least",
                   width, labels->width);
    return LABELS_FAILED;
}

/* Names among numbers are either a slip, or classes such as 0 to 9 and A to Z. */
static bool check_mixture(const LabelCells *labels, Rows *rows, TableBuilder *table) {
    if (!labels->first_number)
        return true;
    bool only_marks = true;
    for (size_t i = 0; i < labels->names.count; i++) {
        Bytes name = bytes_of_text(name_table_get(&labels->names, i));
        only_marks &= number_parse(name).form != NUMBER_NONE || marks_missing_value(name);
    }
    rows->row = labels->first_name;
    uint64_t number_line = rows_line(rows, labels->first_number);
    if (only_marks || labels->has_fraction)
        return ROWS_FAIL(rows,
                         "the label is not a number, as that on line %" PRIu64
                         " is; correct it, or remove the row",
                         number_line);
    buffer_format(&table->note,
                  "the label on line %" PRIu64
                  " is a name, so numbers such as that on line %" PRIu64
                  " are taken for names too, and renumbered",
                  rows_line(rows, labels->first_name), number_line);
    return true;
}

static void note_case_twins(const NameTable *names, TableBuilder *table) {
    NameTable folded = {0};
    Buffer lower = {0};
    for (size_t i = 0; i < names->count && table->note.size == 0; i++) {
        lower.size = 0;
        for (const char *at = name_table_get(names, i); *at; at++)
            *(uint8_t *)buffer_extend(&lower, 1) = (uint8_t)tolower((uint8_t)*at);
        size_t twin = name_table_add(&folded, buffer_bytes(&lower));
        if (twin != i && lower.size > 1)
            buffer_format(&table->note, "'%.60s' and '%.60s' are taken for two classes",
                          name_table_get(names, twin), name_table_get(names, i));
        if (twin != i)
            break;
    }
    buffer_free(&lower);
    name_table_free(&folded);
}

static void move_buffer(Buffer *to, Buffer *from) {
    *to = *from;
    *from = (Buffer){0};
}

bool label_cells_finish(LabelCells *labels, Rows *rows, TableBuilder *table) {
    if (!number_forms_check(&labels->forms, rows) || !check_mixture(labels, rows, table))
        return false;
    const char *const *forms = labels->forms.rows;
    bool has_fraction = forms[NUMBER_POINT] || forms[NUMBER_COMMA] || forms[NUMBER_DOUBTFUL];
    if (labels->width > 1 || has_fraction) {
        table->label_kind = labels->width > 1 ? LABEL_VECTOR : LABEL_REAL;
        table->label_width = (int)labels->width;
        move_buffer(&table->labels, &labels->reals);
        return true;
    }
    int64_t *classes = (int64_t *)labels->wholes.data;
    size_t *sorted = name_table_sort(&labels->names);
    for (size_t i = 0; i < table->count; i++) {
        if (labels->as_names)
            classes[i] = (int64_t)sorted[classes[i]];
        if (classes[i] >= 0)
            table->class_count = MAX(table->class_count, (uint64_t)classes[i] + 1);
    }
    free(sorted);
    note_case_twins(&labels->names, table);
    table->label_kind = LABEL_CLASS;
    table->label_width = 1;
    move_buffer(&table->labels, &labels->wholes);
    buffer_append(&table->class_names, labels->names.text.data, labels->names.text.size);
    return true;
}

void label_cells_free(LabelCells *labels) {
    buffer_free(&labels->wholes);
    buffer_free(&labels->reals);
    name_table_free(&labels->names);
    *labels = (LabelCells){0};
}
