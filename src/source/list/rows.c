#include "source/list/rows.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "source/image_file.h"

bool rows_open(Rows *rows, const char *path, const Buffer *text, Bytes root,
               const SourceSettings *settings, Error *error) {
    const char *start = (const char *)text->data;
    *rows = (Rows){.path = path, .text = start, .end = start + text->size, .error = error};
    rows->first = start;
    rows_rewind(rows);
    if (json_rows_fit(buffer_bytes(text))) {
        json_rows_open(rows);
    } else {
        rows->read = delimited_rows_read;
        rows->dialect = dialect_detect(rows, root);
        header_detect(rows, settings);
    }
    rows_rewind(rows);
    return !rows->failed;
}

void rows_close(Rows *rows) {
    name_table_free(&rows->members);
    buffer_free(&rows->cells);
    arena_free(&rows->row_arena);
    arena_free(&rows->arena);
}

void rows_rewind(Rows *rows) {
    rows->row = rows->next = rows->first;
}

/* Joining files repeats the header. */
static bool repeats_header(const Rows *rows) {
    if (!rows->has_header || rows->count != rows->column_count)
        return false;
    for (size_t i = rows->count; i-- > 0;) {
        if (!bytes_are(rows_cell(rows, i), rows->columns[i]))
            return false;
    }
    return true;
}

/* A caption or an id may start with # too, and so may a file's name, though hardly with "# ". */
bool rows_is_comment(const Rows *rows) {
    if (rows->row[0] != '#')
        return false;
    size_t image = rows_image_cell(rows);
    if (image != NO_COLUMN)
        return rows->row[1] == ' ' && (image == 0 || rows->dialect.delimiter == ' ');
    bool is_full = rows->column_count > 1 && rows->cells.size == rows->column_count * sizeof(Bytes);
    return !is_full || rows->dialect.delimiter == ' ';
}

bool rows_next(Rows *rows) {
    while (!rows->failed && rows->read(rows)) {
        if ((uint64_t)(rows->next - rows->row) > LIMIT_LINE_BYTES)
            return ROWS_FAIL(rows, "the row is longer than %d MiB", (int)(LIMIT_LINE_BYTES >> 20));
        if (rows->count && !rows_is_comment(rows) && !repeats_header(rows))
            return true;
    }
    return false;
}

size_t rows_image_cell(const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        if (path_names_image(text_trim(rows_cell(rows, i))))
            return i;
    }
    return NO_COLUMN;
}

uint64_t rows_line(const Rows *rows, const char *at) {
    return text_line_number(bytes_between(rows->text, rows->end), at - rows->text);
}

void rows_set_error(Rows *rows, const char *format, ...) {
    char cause[sizeof rows->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(rows->error, ERROR_DATA, "%s: line %" PRIu64 ": %s", rows->path,
              rows_line(rows, rows->row), cause);
    rows->failed = true;
}
