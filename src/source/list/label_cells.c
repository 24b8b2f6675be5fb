#include "source/list/label_cells.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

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

static void add_number(LabelCells *labels, const Rows *rows, Number number) {
    number_forms_add(&labels->forms, rows, number);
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
        if (!number.is_valid)
            return false;
        add_number(labels, rows, number);
    }
    return true;
}

/* Among several labels, true and false can only be numbers. */
static bool add_cell(LabelCells *labels, const Rows *rows, Bytes cell, bool is_one_of_several) {
    static const char *const TRUTHS[] = {"false", "true"};
    Number number = number_parse(cell);
    for (int i = 0; !number.is_valid && is_one_of_several && i < 2; i++) {
        if (is_word_in_any_case(cell, TRUTHS[i]))
            number = (Number){.is_valid = true, .is_whole = true, .real = i, .whole = i};
    }
    if (!number.is_valid)
        return add_sequence(labels, rows, cell);
    add_number(labels, rows, number);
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

static LabelOutcome add_name(LabelCells *labels, Rows *rows, Bytes cell) {
    size_t known = labels->names.count;
    size_t name = name_table_add(&labels->names, cell);
    *(int64_t *)buffer_extend(&labels->wholes, sizeof(int64_t)) = (int64_t)name;
    Mixture *mixture = &labels->mixture;
    Number number = name == known || mixture->number_row ? number_parse(cell) : (Number){0};
    if (number.is_valid) {
        mixture->number_row = mixture->number_row ? mixture->number_row : rows->row;
        mixture->number_count++;
        mixture->has_fraction |= !number.is_whole;
    } else if (name == known) {
        mixture->name = mixture->name_row ? mixture->name : name;
        mixture->name_row = mixture->name_row ? mixture->name_row : rows->row;
        mixture->has_true_name |= !marks_missing_value(cell);
    }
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

/* A few names among numbers are a slip; many are classes, such as 0 to 9 and A to Z. */
static bool check_mixture(const LabelCells *labels, Rows *rows, bool has_class_file,
                          TableBuilder *table) {
    const Mixture *mixture = &labels->mixture;
    if (!mixture->number_row || has_class_file)
        return true;
    const char *name = name_table_get(&labels->names, mixture->name);
    rows->row = mixture->name_row;
    double numbers = (double)mixture->number_count / (double)table->count;
    bool is_word = has_letter(bytes_of_text(name)) && !strpbrk(name, "0123456789");
    if (!mixture->has_true_name || mixture->has_fraction || numbers >= 0.75 ||
        (numbers > 0.5 && !is_word))
        return ROWS_FAIL(rows,
                         "the label '%.60s' stands among numbers; correct it, or if all are names, "
                         "list them in --classes",
                         name);
    buffer_format(&table->note,
                  "line %" PRIu64 ": the label '%.60s' is a name, so the numbers beside it are "
                  "taken for names too",
                  rows_line(rows, rows->row), name);
    return true;
}

/* Takes the next character of UTF-8 as the byte that stands for it when names are compared. Every
 * accented Latin letter, written as one character or as two, is a question mark. */
static uint8_t take_folded(const uint8_t **text) {
    const uint8_t *at = *text;
    bool is_full_width = at[0] == 0xef && (at[1] == 0xbc || at[1] == 0xbd) && at[2];
    bool is_no_break_space = at[0] == 0xc2 && at[1] == 0xa0;
    bool is_accented = at[0] >= 0xc3 && at[0] <= 0xc5 && at[1];
    bool precedes_accent = at[1] == 0xcc && at[2];
    *text += is_full_width || precedes_accent ? 3 : is_no_break_space || is_accented ? 2 : 1;
    if (is_full_width)
        return (at[1] == 0xbc ? ' ' : '`') + (at[2] & 0x3f);
    return is_no_break_space ? ' ' : is_accented || precedes_accent ? '?' : at[0];
}

/* What is left of a name without case, spaces, full stops and underscores. */
static void fold_name(const uint8_t *name, Buffer *folded) {
    folded->size = 0;
    while (*name) {
        uint8_t byte = take_folded(&name);
        if (!strchr(" ._", byte))
            *(uint8_t *)buffer_extend(folded, 1) = (uint8_t)tolower(byte);
    }
}

/* Single letters are classes in both cases, where characters are recognised. */
static void note_twins(const NameTable *names, TableBuilder *table) {
    NameTable seen = {0};
    Buffer folded = {0};
    for (size_t i = 0; i < names->count && seen.count == i && table->note.size == 0; i++) {
        fold_name((const uint8_t *)name_table_get(names, i), &folded);
        size_t twin = name_table_add(&seen, buffer_bytes(&folded));
        if (twin != i && folded.size > 1)
            buffer_format(&table->note,
                          "'%.60s' and '%.60s' are taken for two classes; if they are one, spell "
                          "them alike",
                          name_table_get(names, twin), name_table_get(names, i));
    }
    buffer_free(&folded);
    name_table_free(&seen);
}

static void move_buffer(Buffer *to, Buffer *from) {
    *to = *from;
    *from = (Buffer){0};
}

bool label_cells_finish(LabelCells *labels, Rows *rows, bool has_class_file, TableBuilder *table) {
    if (!number_forms_check(&labels->forms, rows) ||
        !check_mixture(labels, rows, has_class_file, table))
        return false;
    if (labels->width > 1 || labels->forms.has_fraction) {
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
    note_twins(&labels->names, table);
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
