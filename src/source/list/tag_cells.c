#include "source/list/tag_cells.h"

#include <ctype.h>

#include "base/json.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\u00a0"

static void add_tag(Buffer *tags, Bytes tag) {
    tag = text_trim(tag);
    if (tag.size)
        buffer_append(tags, &tag, sizeof tag);
}

/* Takes all before `separator`, and passes over that. */
static Bytes take_until(Bytes *rest, char separator) {
    const uint8_t *end = memchr(rest->data, separator, rest->size);
    Bytes piece = end ? bytes_between(rest->data, end) : *rest;
    *rest = bytes_after(*rest, piece.size + 1);
    return piece;
}

/* Tabs, line ends and no-break spaces count as spaces. */
static Bytes take_tag(Bytes *rest, char separator) {
    if (separator != ' ')
        return take_until(rest, separator);
    size_t size = 0;
    while (size < rest->size && !isspace(rest->data[size]) &&
           !bytes_start_with(bytes_after(*rest, size), NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        size++;
    Bytes tag = {rest->data, size};
    bool is_wide = size < rest->size && !isspace(rest->data[size]);
    *rest = bytes_after(*rest, size + (is_wide ? strlen(NO_BREAK_SPACE) : 1));
    return tag;
}

/* A list as JSON, Python or NumPy prints it. */
static bool split_brackets(Bytes cell, Arena *arena, Buffer *tags) {
    if (cell.data[cell.size - 1] != ']')
        return false;
    Bytes rest = {cell.data + 1, cell.size - 2};
    char separator = memchr(rest.data, ',', rest.size) ? ',' : ' ';
    while ((rest = json_skip_space(rest)).size) {
        Bytes tag;
        if (*rest.data == '[' || *rest.data == '{')
            return false;
        if (json_take_mark(&rest, '\''))
            tag = take_until(&rest, '\'');
        else if (*rest.data != '"')
            tag = take_tag(&rest, separator);
        else if (json_take_value(&rest, &tag))
            tag = json_text(tag, arena);
        else
            return false;
        add_tag(tags, tag);
    }
    return true;
}

/* Fills `labels->tags` from the present row. */
static bool split_row(LabelCells *labels, ListReader *list, const Columns *columns) {
    labels->tags.size = 0;
    for (size_t i = 0; i < columns->label_count; i++) {
        Bytes cell = text_trim(list_cell(list, columns->labels[i]));
        if (!label_cells_refuse_object(list, cell))
            return false;
        if (!json_is_array(cell)) {
            while (cell.size)
                add_tag(&labels->tags, take_tag(&cell, labels->separator));
        } else if (!split_brackets(cell, &list->row_arena, &labels->tags)) {
            return LIST_FAIL(list, "'%.*s' is not a plain list of tags; correct it",
                             CELL_ARG(cell));
        }
    }
    return true;
}

/* Spaces separate tags only where nothing else does, so that elsewhere a name may hold them. */
static char choose_separator(ListReader *list, const Columns *columns) {
    static const char SEPARATORS[] = TAG_MARKS " ";
    size_t best = strlen(TAG_MARKS);
    for (list_rewind(list); best && list_next_row(list);) {
        for (size_t i = 0; i < columns->label_count; i++) {
            Bytes cell = text_trim(list_cell(list, columns->labels[i]));
            for (size_t mark = 0; mark < best && !json_is_array(cell); mark++)
                best = memchr(cell.data, SEPARATORS[mark], cell.size) ? mark : best;
        }
    }
    bool has_cell_each = columns->label_count > 1 && list->dialect.delimiter != ' ';
    return SEPARATORS[has_cell_each && SEPARATORS[best] == ' ' ? 0 : best];
}

/* Rows that all read "0 1" are tags; "1 0" or "0 0" is no set that anyone would write. */
static bool is_multi_hot(LabelCells *labels, ListReader *list, const Columns *columns) {
    size_t width = 0;
    bool is_unlike_set = false;
    for (list_rewind(list); list_next_row(list) && split_row(labels, list, columns);) {
        size_t count = labels->tags.size / sizeof(Bytes);
        if (count < 2 || (width && count != width))
            return false;
        width = count;
        for (size_t i = 0; i < count; i++) {
            Number number = number_parse_flag(((const Bytes *)labels->tags.data)[i]);
            if (!number_is_flag(number))
                return false;
            is_unlike_set |= (size_t)number.whole != i;
        }
    }
    return is_unlike_set;
}

bool tag_cells_start(LabelCells *labels, ListReader *list, const Columns *columns) {
    labels->separator = choose_separator(list, columns);
    bool are_tags = !is_multi_hot(labels, list, columns);
    list_rewind(list);
    if (are_tags)
        buffer_append(&labels->tag_starts, &(int64_t){0}, sizeof(int64_t));
    labels->as_names = are_tags;
    return are_tags;
}

static bool check_tag(ListReader *list, Bytes tag) {
    Number number = number_parse(tag);
    return !number.is_valid || (number.is_whole && (uint64_t)number.whole < LIMIT_EXPANDED_NAMES) ||
           LIST_FAIL(list,
                     "the tag '%.*s' is not a name, nor a whole number from 0 to %d; correct it",
                     CELL_ARG(tag), LIMIT_EXPANDED_NAMES - 1);
}

LabelOutcome tag_cells_add(LabelCells *labels, ListReader *list, const Columns *columns) {
    if (!split_row(labels, list, columns))
        return LABELS_FAILED;
    for (size_t i = 0; i < labels->tags.size / sizeof(Bytes); i++) {
        Bytes tag = ((const Bytes *)labels->tags.data)[i];
        size_t known = labels->names.count;
        label_cells_add_name(labels, list, tag);
        if (labels->names.count > known && !check_tag(list, tag))
            return LABELS_FAILED;
    }
    int64_t end = (int64_t)(labels->wholes.size / sizeof end);
    buffer_append(&labels->tag_starts, &end, sizeof end);
    return LABELS_ADDED;
}
