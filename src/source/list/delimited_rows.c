/* Splitting lines into cells. libcsv knows neither runs of spaces nor stray quotes, and copies
 * every cell. */
#include "base/text.h"
#include "source/image_file.h"
#include "source/list/rows.h"

enum { MOST_CELLS = 1 << 16 };

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static const char *skip_padding(const Rows *rows, const char *at) {
    while (*at == ' ' || (*at == '\t' && rows->dialect.delimiter != '\t'))
        at++;
    return at;
}

/* Whether a cell may end before `at`. */
static bool ends_cell(const Rows *rows, const char *at) {
    const char *after = skip_padding(rows, at);
    return ends_line(*after) || *after == rows->dialect.delimiter ||
           (rows->dialect.delimiter == ' ' && after > at);
}

static void add_cell(Rows *rows, Bytes cell) {
    if (rows->cells.size / sizeof cell == MOST_CELLS)
        rows_set_error(rows, "has more than %d cells", MOST_CELLS);
    *(Bytes *)buffer_extend(&rows->cells, sizeof cell) = cell;
    if (cell.size)
        rows->count = rows->cells.size / sizeof cell;
}

/* Drops the first half of each escaped quote, and the CR of line ends. */
static Bytes unescape(Rows *rows, Bytes inside) {
    uint8_t quote = rows->dialect.quote;
    if (!memchr(inside.data, quote, inside.size) && !memchr(inside.data, '\r', inside.size))
        return inside;
    uint8_t *text = arena_alloc(&rows->row_arena, inside.size);
    size_t size = 0;
    for (const uint8_t *at = inside.data, *end = at + inside.size; at < end; at++) {
        bool is_pair = *at == '\r'   ? at[1] == '\n'
                       : *at == '\\' ? at[1] == quote && at[2] != quote
                                     : *at == quote && at[1] == quote;
        at += is_pair && at + 1 < end;
        text[size++] = *at == '\r' ? '\n' : *at;
    }
    return (Bytes){text, size};
}

static const char *word_end(const char *at) {
    return at + strcspn(at, " \t\r\n");
}

/* The end of the first word from `at` that is named as an image; NULL if the line has none. */
static const char *image_name_end(const Rows *rows, const char *at) {
    for (const char *end; !ends_line(*at); at = skip_padding(rows, end)) {
        end = word_end(at);
        if (path_names_image(text_trim(bytes_between(at, end))))
            return end;
    }
    return NULL;
}

/* Without quoting, one caption may start with a quote and a later one end with an inch mark. */
static bool swallows_row(const Rows *rows, const char *open, const char *close) {
    const char *line_end = open + strcspn(open, "\r\n");
    return rows->dialect.delimiter == '\t' && line_end < close &&
           memchr(line_end, '\t', close - line_end) &&
           image_name_end(rows, line_end + strspn(line_end, "\r\n"));
}

/* The quote that closes the one at `open`; NULL if that is just part of the text. */
static const char *find_closing_quote(Rows *rows, const char *open) {
    const char *at = open;
    while ((at = strchr(at + 1, *open))) {
        if (at[1] == *open && !(at[-1] == '\\' && ends_cell(rows, at + 2)))
            at++;
        else if (ends_cell(rows, at + 1))
            return swallows_row(rows, open, at) ? NULL : at;
        else if (at[-1] != '\\')
            break;
    }
    /* Tab-separated files are often written without any quoting. */
    bool spans_lines = !at || open + strcspn(open, "\r\n") < at;
    if (spans_lines && rows->dialect.delimiter != '\t')
        rows_set_error(rows, "a quote is never closed; close it, or double one that is text");
    return NULL;
}

/* Adds the cell at `*at` if it is in quotes. */
static bool take_quoted(Rows *rows, const char **at) {
    const char *close = **at == rows->dialect.quote ? find_closing_quote(rows, *at) : NULL;
    if (!close)
        return false;
    add_cell(rows, unescape(rows, bytes_between(*at + 1, close)));
    *at = skip_padding(rows, close + 1);
    return true;
}

static const char *split_at_delimiters(Rows *rows, const char *at) {
    const char stops[] = {rows->dialect.delimiter, '\n', '\r', '\0'};
    for (;; at++) {
        at = skip_padding(rows, at);
        if (!take_quoted(rows, &at)) {
            const char *start = at;
            at += strcspn(at, stops);
            add_cell(rows, text_trim(bytes_between(start, at)));
        }
        if (ends_line(*at) || rows->failed)
            return at;
    }
}

static bool starts_with_number(const char *at) {
    const char *end = word_end(at);
    return end > at && at + strspn(at, "0123456789+-.,eE") == end && *at != 'e' && *at != 'E';
}

/* A path may hold spaces, and so may a name or caption after it. */
static const char *split_at_spaces(Rows *rows, const char *at) {
    bool before_path = true;
    bool after_path = false;
    for (at = skip_padding(rows, at); !ends_line(*at) && !rows->failed;
         at = skip_padding(rows, at)) {
        if (take_quoted(rows, &at))
            continue;
        const char *end = NULL;
        if (after_path && !starts_with_number(at) && !image_name_end(rows, at))
            end = at + strcspn(at, "\r\n");
        after_path = false;
        if (before_path && !(rows->dialect.numbers_lead && starts_with_number(at))) {
            end = image_name_end(rows, at);
            before_path = false;
            after_path = end != NULL;
        }
        end = end ? end : word_end(at);
        add_cell(rows, text_trim(bytes_between(at, end)));
        at = end;
    }
    return at;
}

bool delimited_rows_read(Rows *rows) {
    if (rows->next == rows->end)
        return false;
    arena_reset(&rows->row_arena);
    rows->cells.size = rows->count = 0;
    rows->row = rows->next;
    const char *end = rows->dialect.delimiter == ' ' ? split_at_spaces(rows, rows->row)
                                                     : split_at_delimiters(rows, rows->row);
    rows->next = end + (*end == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    return !rows->failed;
}
