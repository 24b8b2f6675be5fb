/* A list as rows of cells, whichever way it was saved. */
#pragma once

#include "base/name_table.h"
#include "config/settings.h"

#define NO_COLUMN SIZE_MAX

/* How many rows decide what a list looks like. */
enum { SAMPLE_ROWS = 64 };

typedef struct {
    char delimiter; /* ' ' for any run of spaces and tabs; '\n' where a line is one cell */
    char quote;
    bool numbers_lead;  /* between spaces, numbers before the path are cells of their own */
    size_t rest_column; /* between spaces, the one that takes the rest of the line; 0 for none */
} Dialect;

typedef struct ListReader {
    const char *path;
    const char *text, *end; /* `*end` is NUL */
    const char *first;      /* where the rows start, below any title and header */
    const char *row, *next; /* where the present row starts, and ends */
    bool (*read)(struct ListReader *list);
    Dialect dialect;

    const char **columns; /* the header's names, or "1", "2", ... */
    size_t column_count;
    bool has_header;
    bool header_is_from_fields; /* only a wanted field's name shows it */
    NameTable members;          /* the same names, for JSON */

    Buffer cells; /* Bytes; they last until the next row is read */
    size_t count; /* of cells, without empty ones at the end */
    Arena row_arena, arena;
    Error *error;
    bool failed;
} ListReader;

/* Works out the dialect and the header of the list `path`, whose UTF-8 `text` must outlive `list`.
 * `root` is where its paths start. Later faults go to `error` too. Close it after a failure too. */
bool list_open(ListReader *list, const char *path, const Buffer *text, Bytes root,
               const SourceSettings *settings, Error *error);
void list_close(ListReader *list);

/* Moves to the next row that has something in it. False at the end, or with `failed` set. */
bool list_next_row(ListReader *list);
void list_rewind(ListReader *list);

static inline Bytes list_cell(const ListReader *list, size_t column) {
    return column < list->count ? ((const Bytes *)list->cells.data)[column] : bytes_of_text("");
}

/* The first cell that is named as an image, or NO_COLUMN. */
size_t list_image_cell(const ListReader *list);

bool list_is_comment(const ListReader *list);

static inline bool list_is_json(const ListReader *list) {
    return !list->dialect.delimiter;
}

/* The number of the line that holds `at`, counted on demand. */
uint64_t list_line(const ListReader *list, const char *at);
/* Sets `failed` and the error, which names the file and the present row's line. */
void list_set_error(ListReader *list, const char *format, ...) PRINTF_LIKE(2);
#define LIST_FAIL(...) (list_set_error(__VA_ARGS__), error_false())

/* For printf's "%.*s": no more of a cell than fits in a message. */
#define CELL_ARG(cell) (int)MIN((cell).size, 60), (const char *)(cell).data

/* The steps of list_open. */
bool json_rows_fit(Bytes text);
void json_rows_open(ListReader *list);
bool delimited_rows_read(ListReader *list);
/* `given` is a delimiter, or 0. May move `list->first`. */
Dialect dialect_detect(ListReader *list, Bytes root, char given);
size_t dialect_find_rest_column(ListReader *list);
void header_detect(ListReader *list, const SourceSettings *settings);
