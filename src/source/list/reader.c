#include "source/list/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "source/image_file.h"

bool list_open(ListReader *list, const char *path, const Buffer *text, Bytes root,
               const SourceSettings *settings, Error *error) {
    const char *start = (const char *)text->data;
    *list = (ListReader){.path = path, .text = start, .end = start + text->size, .error = error};
    list->first = start;
    list_rewind(list);
    if (!settings->delimiter && json_rows_fit(buffer_bytes(text))) {
        json_rows_open(list);
    } else {
        list->read = delimited_rows_read;
        list->dialect = dialect_detect(list, root, settings->delimiter);
        header_detect(list, settings);
        list->dialect.rest_column = dialect_find_rest_column(list);
    }
    list_rewind(list);
    return !list->failed;
}

void list_close(ListReader *list) {
    name_table_free(&list->members);
    buffer_free(&list->cells);
    arena_free(&list->row_arena);
    arena_free(&list->arena);
}

void list_rewind(ListReader *list) {
    list->row = list->next = list->first;
}

/* Joining files repeats the header. */
static bool repeats_header(const ListReader *list) {
    if (!list->has_header || list->count != list->column_count)
        return false;
    for (size_t i = list->count; i-- > 0;) {
        if (!bytes_are(list_cell(list, i), list->columns[i]))
            return false;
    }
    return true;
}

/* A caption or an id may start with # too, and so may a file's name, though hardly with "# ". */
bool list_is_comment(const ListReader *list) {
    if (list->row[0] != '#')
        return false;
    size_t image = list_image_cell(list);
    if (image != NO_COLUMN)
        return list->row[1] == ' ' && (image == 0 || list->dialect.delimiter == ' ');
    bool is_full = list->column_count > 1 && list->cells.size == list->column_count * sizeof(Bytes);
    return !is_full || list->dialect.delimiter == ' ';
}

bool list_next_row(ListReader *list) {
    while (!list->failed && list->read(list)) {
        if ((uint64_t)(list->next - list->row) > LIMIT_LINE_BYTES)
            return LIST_FAIL(list, "the row is longer than %d MiB", (int)(LIMIT_LINE_BYTES >> 20));
        if (list->count && !list_is_comment(list) && !repeats_header(list))
            return true;
    }
    return false;
}

size_t list_image_cell(const ListReader *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (path_names_image(text_trim(list_cell(list, i))))
            return i;
    }
    return NO_COLUMN;
}

uint64_t list_line(const ListReader *list, const char *at) {
    return text_line_number(bytes_between(list->text, list->end), at - list->text);
}

void list_set_error(ListReader *list, const char *format, ...) {
    char cause[sizeof list->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(list->error, ERROR_DATA, "%s: line %" PRIu64 ": %s", list->path,
              list_line(list, list->row), cause);
    list->failed = true;
}
