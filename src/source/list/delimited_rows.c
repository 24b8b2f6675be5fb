/* Splitting lines into cells. libcsv knows neither runs of spaces nor stray quotes, and copies
 * every cell. */
#include "base/text.h"
#include "source/image_file.h"
#include "source/list/reader.h"

enum { MOST_CELLS = 1 << 16 };

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static const char *skip_padding(const ListReader *list, const char *at) {
    while (*at == ' ' || (*at == '\t' && list->dialect.delimiter != '\t'))
        at++;
    return at;
}

/* Whether a cell may end before `at`. */
static bool ends_cell(const ListReader *list, const char *at) {
    const char *after = skip_padding(list, at);
    return ends_line(*after) || *after == list->dialect.delimiter ||
           (list->dialect.delimiter == ' ' && after > at);
}

static void add_cell(ListReader *list, Bytes cell) {
    if (list->cells.size / sizeof cell == MOST_CELLS)
        list_set_error(list, "has more than %d cells", MOST_CELLS);
    *(Bytes *)buffer_extend(&list->cells, sizeof cell) = cell;
    if (cell.size)
        list->count = list->cells.size / sizeof cell;
}

/* Drops the first half of each escaped quote, and the CR of line ends. */
static Bytes unescape(ListReader *list, Bytes inside) {
    uint8_t quote = list->dialect.quote;
    if (!memchr(inside.data, quote, inside.size) && !memchr(inside.data, '\r', inside.size))
        return inside;
    uint8_t *text = arena_alloc(&list->row_arena, inside.size);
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
static const char *image_name_end(const ListReader *list, const char *at) {
    for (const char *end; !ends_line(*at); at = skip_padding(list, end)) {
        end = word_end(at);
        if (path_names_image(text_trim(bytes_between(at, end))))
            return end;
    }
    return NULL;
}

/* Without quoting, one caption may start with a quote and a later one end with an inch mark. */
static bool swallows_row(const ListReader *list, const char *open, const char *close) {
    const char *line_end = open + strcspn(open, "\r\n");
    return list->dialect.delimiter == '\t' && line_end < close &&
           memchr(line_end, '\t', close - line_end) &&
           image_name_end(list, line_end + strspn(line_end, "\r\n"));
}

/* The quote that closes the one at `open`; NULL if that is just part of the text. */
static const char *find_closing_quote(ListReader *list, const char *open) {
    const char *at = open;
    while ((at = strchr(at + 1, *open))) {
        if (at[1] == *open && !(at[-1] == '\\' && ends_cell(list, at + 2)))
            at++;
        else if (ends_cell(list, at + 1))
            return swallows_row(list, open, at) ? NULL : at;
        else if (at[-1] != '\\')
            break;
    }
    /* Tab-separated files are often written without any quoting. */
    bool spans_lines = !at || open + strcspn(open, "\r\n") < at;
    if (spans_lines && list->dialect.delimiter != '\t')
        list_set_error(list, "a quote is never closed; close it, or double one that is text");
    return NULL;
}

/* Adds the cell at `*at` if it is in quotes. */
static bool take_quoted(ListReader *list, const char **at) {
    const char *close = **at == list->dialect.quote ? find_closing_quote(list, *at) : NULL;
    if (!close)
        return false;
    add_cell(list, unescape(list, bytes_between(*at + 1, close)));
    *at = skip_padding(list, close + 1);
    return true;
}

static const char *split_at_delimiters(ListReader *list, const char *at) {
    const char stops[] = {list->dialect.delimiter, '\n', '\r', '\0'};
    for (;; at++) {
        at = skip_padding(list, at);
        if (!take_quoted(list, &at)) {
            const char *start = at;
            at += strcspn(at, stops);
            add_cell(list, text_trim(bytes_between(start, at)));
        }
        if (ends_line(*at) || list->failed)
            return at;
    }
}

static bool starts_with_number(const char *at) {
    const char *end = word_end(at);
    return end > at && at + strspn(at, "0123456789+-.,eE") == end && *at != 'e' && *at != 'E';
}

/* A path may hold spaces, and so may a name or caption after it. */
static const char *split_at_spaces(ListReader *list, const char *at) {
    bool before_path = true;
    bool after_path = false;
    for (at = skip_padding(list, at); !ends_line(*at) && !list->failed;
         at = skip_padding(list, at)) {
        if (take_quoted(list, &at))
            continue;
        const char *end = NULL;
        if (after_path && !starts_with_number(at) && !image_name_end(list, at))
            end = at + strcspn(at, "\r\n");
        after_path = false;
        if (before_path && !(list->dialect.numbers_lead && starts_with_number(at))) {
            end = image_name_end(list, at);
            before_path = false;
            after_path = end != NULL;
        }
        if (list->dialect.rest_column && list->count == list->dialect.rest_column)
            end = at + strcspn(at, "\r\n");
        end = end ? end : word_end(at);
        add_cell(list, text_trim(bytes_between(at, end)));
        at = end;
    }
    return at;
}

bool delimited_rows_read(ListReader *list) {
    if (list->next == list->end)
        return false;
    arena_reset(&list->row_arena);
    list->cells.size = list->count = 0;
    list->row = list->next;
    const char *end = list->dialect.delimiter == ' ' ? split_at_spaces(list, list->row)
                                                     : split_at_delimiters(list, list->row);
    list->next = end + (*end == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    return !list->failed;
}
