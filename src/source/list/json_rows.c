/* JSON Lines, or one JSON array: an object a row. */
#include "base/json.h"
#include "base/text.h"
#include "source/list/reader.h"

/* The columns are the members that these first rows have. */
enum { ROWS_THAT_NAME_COLUMNS = 4096 };

/* Passes over white space, comments, Markdown's fences, the commas and brackets of an array, and
 * the marks of joined files. */
static Bytes skip_to_row(Bytes text) {
    for (size_t before = SIZE_MAX; text.size < before;) {
        before = text.size;
        Bytes trimmed = text_trim(json_skip_space(text));
        text = bytes_between(trimmed.data, text.data + text.size);
        Lines lines = {.rest = text};
        if (bytes_start_with(text, "#", 1) || bytes_start_with(text, "//", 2) ||
            bytes_start_with(text, "```", 3)) {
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

static void set_cell(ListReader *list, Bytes name, Bytes value) {
    name = json_text(name, &list->row_arena);
    size_t column = list->columns ? name_table_find(&list->members, name)
                                  : name_table_add(&list->members, name);
    if (column >= list->column_count)
        return;
    Bytes cell = ((Bytes *)list->cells.data)[column] = json_text(value, &list->row_arena);
    if (cell.size)
        list->count = MAX(list->count, column + 1);
}

static bool read_object(ListReader *list) {
    Bytes rest = skip_to_row(bytes_between(list->next, list->end));
    if (rest.size == 0)
        return false;
    list->row = (const char *)rest.data;
    arena_reset(&list->row_arena);
    list->cells.size = list->count = 0;
    Bytes *cells = buffer_extend(&list->cells, list->column_count * sizeof *cells);
    for (size_t i = 0; i < list->column_count; i++)
        cells[i] = bytes_of_text("");
    if (!json_is_object(rest))
        return LIST_FAIL(list, "not a JSON object; each row needs one");
    JsonItems members = json_items(rest);
    for (Bytes name, value; json_next(&members, &name, &value);)
        set_cell(list, name, value);
    list->next = (const char *)members.rest.data;
    if (!members.failed)
        return true;
    json_fail(&members, list->error);
    return LIST_FAIL(list, "%s", list->error->message);
}

void json_rows_open(ListReader *list) {
    list->read = read_object;
    for (int i = 0; i < ROWS_THAT_NAME_COLUMNS && read_object(list); i++)
        continue;
    list->has_header = true;
    list->column_count = list->members.count;
    list->columns = arena_alloc(&list->arena, list->column_count * sizeof *list->columns);
    for (size_t i = 0; i < list->column_count; i++)
        list->columns[i] = name_table_get(&list->members, i);
}
