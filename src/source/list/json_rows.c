/* JSON Lines, or one JSON array: an object a row. */
#include "base/json.h"
#include "base/text.h"
#include "source/list/rows.h"

/* The columns are the members that these first rows have. */
enum { ROWS_THAT_NAME_COLUMNS = 4096 };

/* Passes over white space, comments, the commas and brackets of an array, and the marks of joined
 * files. */
static Bytes skip_to_row(Bytes text) {
    for (size_t before = SIZE_MAX; text.size < before;) {
        before = text.size;
        Bytes trimmed = text_trim(json_skip_space(text));
        text = bytes_between(trimmed.data, text.data + text.size);
        Lines lines = {.rest = text};
        if (bytes_start_with(text, "#", 1) || bytes_start_with(text, "//", 2)) {
            lines_next(&lines, &trimmed);
            text = lines.rest;
        }
        (void)(json_take_mark(&text, '[') || json_take_mark(&text, ',') ||
               json_take_mark(&text, ']'));
    }
    return text;
}

bool json_rows_fit(Bytes text) {
    text = skip_to_row(text);
    return json_take_mark(&text, '{') && json_take_mark(&text, '"');
}

static void set_cell(Rows *rows, Bytes name, Bytes value) {
    name = json_text(name, &rows->row_arena);
    size_t column = rows->columns ? name_table_find(&rows->members, name)
                                  : name_table_add(&rows->members, name);
    if (column >= rows->column_count)
        return;
    Bytes cell = ((Bytes *)rows->cells.data)[column] = json_text(value, &rows->row_arena);
    if (cell.size)
        rows->count = MAX(rows->count, column + 1);
}

static bool read_object(Rows *rows) {
    Bytes rest = skip_to_row(bytes_between(rows->next, rows->end));
    if (rest.size == 0)
        return false;
    rows->row = (const char *)rest.data;
    arena_reset(&rows->row_arena);
    rows->cells.size = rows->count = 0;
    Bytes *cells = buffer_extend(&rows->cells, rows->column_count * sizeof *cells);
    for (size_t i = 0; i < rows->column_count; i++)
        cells[i] = bytes_of_text("");
    if (!json_is_object(rest))
        return ROWS_FAIL(rows, "not a JSON object; each row needs one");
    JsonItems members = json_items(rest);
    for (Bytes name, value; json_next(&members, &name, &value);)
        set_cell(rows, name, value);
    rows->next = (const char *)members.rest.data;
    if (!members.failed)
        return true;
    json_fail(&members, rows->error);
    return ROWS_FAIL(rows, "%s", rows->error->message);
}

void json_rows_open(Rows *rows) {
    rows->read = read_object;
    for (int i = 0; i < ROWS_THAT_NAME_COLUMNS && read_object(rows); i++)
        continue;
    rows->has_header = true;
    rows->column_count = rows->members.count;
    rows->columns = arena_alloc(&rows->arena, rows->column_count * sizeof *rows->columns);
    for (size_t i = 0; i < rows->column_count; i++)
        rows->columns[i] = name_table_get(&rows->members, i);
}
