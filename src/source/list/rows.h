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
    bool numbers_lead; /* between spaces, numbers before the path are cells of their own */
} Dialect;

typedef struct Rows {
    const char *path;
    const char *text, *end; /* `*end` is NUL */
    const char *first;      /* where the rows start, below any title and header */
    const char *row, *next; /* where the present row starts, and ends */
    bool (*read)(struct Rows *rows);
    Dialect dialect;

    const char **columns; /* the header's names, or "1", "2", ... */
    size_t column_count;
    bool has_header;
    NameTable members; /* the same names, for JSON */

    Buffer cells; /* Bytes; they last until the next row is read */
    size_t count; /* of cells, without empty ones at the end */
    Arena row_arena, arena;
    Error *error;
    bool failed;
} Rows;

/* Works out the dialect and the header of the list `path`, whose UTF-8 `text` must outlive `rows`.
 * `root` is where its paths start. Later faults go to `error` too. Close it after a failure too. */
bool rows_open(Rows *rows, const char *path, const Buffer *text, Bytes root,
               const SourceSettings *settings, Error *error);
void rows_close(Rows *rows);

/* Moves to the next row that has something in it. False at the end, or with `failed` set. */
bool rows_next(Rows *rows);
void rows_rewind(Rows *rows);

static inline Bytes rows_cell(const Rows *rows, size_t column) {
    return column < rows->count ? ((const Bytes *)rows->cells.data)[column] : bytes_of_text("");
}

/* The first cell that is named as an image, or NO_COLUMN. */
size_t rows_image_cell(const Rows *rows);

bool rows_is_comment(const Rows *rows);

/* The number of the line that holds `at`, counted on demand. */
uint64_t rows_line(const Rows *rows, const char *at);
/* Sets `failed` and the error, which names the file and the present row's line. */
void rows_set_error(Rows *rows, const char *format, ...) PRINTF_LIKE(2);
#define ROWS_FAIL(...) (rows_set_error(__VA_ARGS__), error_false())

/* For printf's "%.*s": no more of a cell than fits in a message. */
#define CELL_ARG(cell) (int)MIN((cell).size, 60), (const char *)(cell).data

/* The readers behind rows_open. */
bool json_rows_fit(Bytes text);
void json_rows_open(Rows *rows);
bool delimited_rows_read(Rows *rows);
/* May move `rows->first`. */
Dialect dialect_detect(Rows *rows, Bytes root);
void header_detect(Rows *rows, const SourceSettings *settings);
