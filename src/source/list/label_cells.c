#include "source/list/label_cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"

static bool is_word_in_any_case(Bytes cell, const char *word) {
    return cell.size == strlen(word) && text_ends_with(cell, word);
}

static bool marks_missing_value(Bytes cell) {
    static const char *const MARKS[] = {
        "nan", "na",   "n/a",      "#n/a",   "<na>",   "null",    "none",    "-",    "?",
        "inf", "-inf", "infinity", "\u2014", "\u2013", "#value!", "#div/0!", "#ref!"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (is_word_in_any_case(cell, MARKS[i]))
            return true;
    }
    return false;
}

static void add_number(LabelCells *labels, const ListReader *list, Number number) {
    number_forms_add(&labels->forms, list, number);
    *(float *)buffer_extend(&labels->reals, sizeof(float)) = (float)number.real;
    if (labels->width <= 1)
        *(int64_t *)buffer_extend(&labels->wholes, sizeof(int64_t)) = number.whole;
}

/* A cell such as "[0, 1.5]" or "0 1.5". Commas within brackets can only separate. */
static bool add_sequence(LabelCells *labels, const ListReader *list, Bytes cell) {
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
        if (!number.is_valid)
            return false;
        add_number(labels, list, number);
    }
    return true;
}

/* Among several labels, true and false can only be numbers. */
static bool add_cell(LabelCells *labels, const ListReader *list, Bytes cell,
                     bool is_one_of_several) {
    Number number = is_one_of_several ? number_parse_flag(cell) : number_parse(cell);
    if (!number.is_valid)
        return add_sequence(labels, list, cell);
    add_number(labels, list, number);
    return true;
}

static bool has_letter(Bytes cell) {
    for (size_t i = 0; i < cell.size; i++) {
        if (isalpha(cell.data[i]))
            return true;
    }
    return false;
}

/* Whether a cell that is no number can only be meant as one. */
static bool is_faulty_number(const LabelCells *labels, Bytes cell) {
    return labels->width > 1 || labels->forms.has_fraction ||
           (labels->width == 1 && marks_missing_value(cell)) || cell.data[0] == '[' ||
           (!has_letter(cell) &&
            (memchr(cell.data, '%', cell.size) ||
             (memchr(cell.data, ',', cell.size) && memchr(cell.data, '.', cell.size))));
}

static inline LabelOutcome add_name(LabelCells *labels, ListReader *list, Bytes cell) {
    size_t known = labels->names.count;
    size_t name = name_table_add(&labels->names, cell);
    *(int64_t *)buffer_extend(&labels->wholes, sizeof(int64_t)) = (int64_t)name;
    NameMix *mixture = &labels->mixture;
    Number number = name == known || mixture->number_row ? number_parse(cell) : (Number){0};
    if (number.is_valid) {
        mixture->number_row = mixture->number_row ? mixture->number_row : list->row;
        mixture->number_count++;
        mixture->has_fraction |= !number.is_whole;
    } else if (name == known) {
        if (memchr(cell.data, '\0', cell.size)) {
            list_set_error(list, "the label holds a NUL character; correct it");
            return LABELS_FAILED;
        }
        mixture->name = mixture->name_row ? mixture->name : name;
        mixture->name_row = mixture->name_row ? mixture->name_row : list->row;
        mixture->has_true_name |= !marks_missing_value(cell);
    }
    return LABELS_ADDED;
}

void label_cells_add_name(LabelCells *labels, ListReader *list, Bytes name) {
    add_name(labels, list, name);
}

bool label_cells_refuse_object(ListReader *list, Bytes cell) {
    Bytes rest = cell;
    json_take_mark(&rest, '[');
    return !json_take_mark(&rest, '{') || !memchr(rest.data, '}', rest.size) ||
           LIST_FAIL(list,
                     "'%.*s' is a JSON object, not a label; choose another column with --label, or "
                     "give --label none",
                     CELL_ARG(cell));
}

LabelOutcome label_cells_add(LabelCells *labels, ListReader *list, const Columns *columns) {
    size_t size_before = labels->reals.size;
    for (size_t i = 0; i < columns->label_count; i++) {
        size_t column = columns->labels[i];
        Bytes cell = text_trim(list_cell(list, column));
        if (cell.size == 0) {
            list_set_error(list,
                           "has no label in column %s; fill it in, or read the list with "
                           "--label none; " TAGS_ADVICE,
                           column < list->column_count ? list->columns[column] : "");
            return LABELS_FAILED;
        }
        if (!label_cells_refuse_object(list, cell))
            return LABELS_FAILED;
        if (labels->as_names)
            return add_name(labels, list, cell);
        if (add_cell(labels, list, cell, columns->label_count > 1))
            continue;
        if (columns->label_count == 1 && !is_faulty_number(labels, cell))
            return LABELS_ARE_NAMES;
        list_set_error(list,
                       "the label '%.*s' is not a plain number; correct it, or choose "
                       "another column with --label%s",
                       CELL_ARG(cell), labels->forms.has_fraction ? "" : "; " TAGS_ADVICE);
        return LABELS_FAILED;
    }
    size_t width = (labels->reals.size - size_before) / sizeof(float);
    if (size_before == 0)
        labels->width = width;
    if (width && width == labels->width)
        return LABELS_ADDED;
    list_set_error(list,
                   "has %zu labels where the first row has %zu; every row needs as many, and "
                   "one at least; " TAGS_ADVICE,
                   width, labels->width);
    return LABELS_FAILED;
}

/* A few names among numbers are a slip; many are classes, such as 0 to 9 and A to Z. */
static bool check_mixture(const LabelCells *labels, ListReader *list, TableBuilder *table) {
    const NameMix *mixture = &labels->mixture;
    if (!mixture->number_row || !mixture->name_row)
        return true;
    const char *name = name_table_get(&labels->names, mixture->name);
    list->row = mixture->name_row;
    double numbers = (double)mixture->number_count * sizeof(int64_t) / (double)labels->wholes.size;
    bool is_word = has_letter(bytes_of_text(name)) && !strpbrk(name, "0123456789");
    if (!mixture->has_true_name || mixture->has_fraction || numbers >= 0.75 ||
        (numbers > 0.5 && !is_word))
        return LIST_FAIL(
            list,
            "the label '%.60s' stands among numbers; correct it, or if all are names, "
            "list them in --classes%s",
            name, !labels->tag_starts.size && strpbrk(name, TAG_MARKS) ? "; " TAGS_ADVICE : "");
    TABLE_NOTICE(table,
                 "line %" PRIu64 ": the label '%.60s' is a name, so the numbers beside it are "
                 "taken for names too",
                 list_line(list, list->row), name);
    return true;
}

static void move_buffer(Buffer *to, Buffer *from) {
    *to = *from;
    *from = (Buffer){0};
}

/* Columns of zeros and ones each stand for a class. */
static void name_by_columns(const ListReader *list, const Columns *columns, TableBuilder *table) {
    const float *values = (const float *)table->labels.data;
    for (size_t i = 0; i < table->labels.size / sizeof *values; i++) {
        if (values[i] != 0 && values[i] != 1)
            return;
    }
    for (size_t i = 0; i < columns->label_count; i++) {
        if (!*list->columns[columns->labels[i]])
            return;
    }
    for (size_t i = 0; i < columns->label_count; i++) {
        const char *name = list->columns[columns->labels[i]];
        buffer_append(&table->class_names, name, strlen(name) + 1);
    }
}

static void finish_reals(LabelCells *labels, const ListReader *list, const Columns *columns,
                         TableBuilder *table) {
    table->label_kind = labels->width > 1 ? LABEL_VECTOR : LABEL_REAL;
    table->label_width = (int)labels->width;
    move_buffer(&table->labels, &labels->reals);
    if (!labels->forms.has_fraction && list->has_header && columns->label_count == labels->width)
        name_by_columns(list, columns, table);
}

/* Names get their sorted places. Tags that are all numbers keep those, and lose their names. */
static void number_names(LabelCells *labels) {
    NameTable *names = &labels->names;
    size_t *sorted = name_table_sort(names);
    if (labels->tag_starts.size && !labels->mixture.name_row) {
        for (size_t i = 0; i < names->count; i++)
            sorted[i] = number_parse(bytes_of_text(name_table_get(names, sorted[i]))).whole;
        name_table_free(names);
    }
    int64_t *classes = (int64_t *)labels->wholes.data;
    for (size_t i = 0, count = labels->wholes.size / sizeof *classes; i < count; i++)
        classes[i] = (int64_t)sorted[classes[i]];
    free(sorted);
}

static void finish_classes(LabelCells *labels, TableBuilder *table) {
    if (labels->as_names)
        number_names(labels);
    const int64_t *classes = (const int64_t *)labels->wholes.data;
    int64_t largest = -1;
    for (size_t i = 0; !labels->names.count && i < labels->wholes.size / sizeof *classes; i++)
        largest = MAX(largest, classes[i]);
    table->class_count = MAX((uint64_t)largest + 1, labels->names.count);
    buffer_append(&table->class_names, labels->names.text.data, labels->names.text.size);
    table->label_kind = labels->tag_starts.size ? LABEL_TAGS : LABEL_CLASS;
    table->label_width = 1;
    if (labels->tag_starts.size)
        buffer_append(&labels->tag_starts, labels->wholes.data, labels->wholes.size);
    move_buffer(&table->labels, labels->tag_starts.size ? &labels->tag_starts : &labels->wholes);
}

bool label_cells_finish(LabelCells *labels, ListReader *list, const Columns *columns,
                        bool has_class_file, TableBuilder *table) {
    if (!number_forms_check(&labels->forms, list) ||
        (!has_class_file && !columns->by_folder && !check_mixture(labels, list, table)))
        return false;
    if (labels->width > 1 || labels->forms.has_fraction)
        finish_reals(labels, list, columns, table);
    else
        finish_classes(labels, table);
    return true;
}

void label_cells_free(LabelCells *labels) {
    buffer_free(&labels->wholes);
    buffer_free(&labels->reals);
    buffer_free(&labels->tags);
    buffer_free(&labels->tag_starts);
    name_table_free(&labels->names);
    *labels = (LabelCells){0};
}
