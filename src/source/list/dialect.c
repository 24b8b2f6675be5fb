/* Telling how a list's cells are separated. What follows the name of an image is the surest sign,
 * since captions and decimal commas hold every delimiter. */
#include <ctype.h>

#include "base/text.h"
#include "io/path.h"
#include "source/image_file.h"
#include "source/list/rows.h"

/* In the order in which they win a tie. */
static const char DELIMITERS[] = "\t;,|";

/* The size of `line` up to the end of the first image name in it, or 0. */
static size_t image_name_size(Bytes line) {
    for (size_t dot = 1; dot < line.size; dot++) {
        if (line.data[dot] != '.' || strchr(" *", line.data[dot - 1]))
            continue;
        size_t end = dot + 1;
        while (end < line.size && isalnum(line.data[end]))
            end++;
        if (path_names_image((Bytes){line.data, end}) &&
            (end == line.size || line.data[end] >= 0x80 || strchr(" \t;,|\"'", line.data[end])))
            return end;
    }
    return 0;
}

typedef struct {
    int lines, named;   /* that hold anything; that hold an image's name */
    int followers[128]; /* for each delimiter, the names that it follows */
    int single_quoted;
    int numbered;        /* lines that start with a number and a space, and end with the name */
    int spaced;          /* lines with a space inside */
    const char *heading; /* the line before the first name, or the first of all */
    Bytes first_named;
} Signs;

static void add_signs(Signs *signs, Bytes line, size_t name_size) {
    Bytes rest = bytes_after(line, name_size);
    Bytes next = text_trim(rest);
    /* A quote here closes the name's own cell, or opens the next one. */
    if (next.size && (*next.data == '"' || *next.data == '\'') &&
        memchr(line.data, *next.data, name_size) &&
        !memchr(rest.data, '\t', next.data - rest.data)) {
        signs->single_quoted += *next.data == '\'';
        rest = bytes_after(next, 1);
        next = text_trim(rest);
    }
    if (signs->named++ == 0)
        signs->first_named = line;
    if (next.size && strchr(DELIMITERS, *next.data)) {
        signs->followers[*next.data]++;
    } else if (next.size) {
        signs->followers[memchr(rest.data, '\t', next.data - rest.data) ? '\t' : ' ']++;
    } else {
        const uint8_t *space = memchr(line.data, ' ', line.size);
        double number;
        signs->numbered += space && text_to_real(bytes_between(line.data, space), &number);
    }
}

static Signs read_signs(const Rows *rows) {
    Signs signs = {.heading = rows->first};
    Lines lines = {.rest = bytes_between(rows->first, rows->end)};
    const char *previous = rows->first;
    for (Bytes whole; signs.lines < SAMPLE_ROWS && lines_next(&lines, &whole);) {
        Bytes line = text_trim(whole);
        if (line.size == 0)
            continue;
        signs.lines++;
        signs.spaced += memchr(line.data, ' ', line.size) != NULL;
        size_t name_size = image_name_size(line);
        if (name_size && signs.named == 0)
            signs.heading = previous;
        if (name_size)
            add_signs(&signs, line, name_size);
        previous = (const char *)whole.data;
    }
    return signs;
}

static char most_frequent_follower(const Signs *signs) {
    const int *followers = signs->followers;
    char best = ' ';
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        if (followers[(int)*delimiter] > followers[(int)best])
            best = *delimiter;
    }
    if (best == '\t' && followers[' '])
        return ' ';
    return followers[(int)best] && 2 * followers[(int)best] >= signs->named - 1 ? best : '\0';
}

/* The share of the first rows that `dialect` splits. */
static double split_share(const Rows *rows, const char *start, Dialect dialect) {
    Error unwanted;
    Rows trial = {.path = rows->path,
                  .text = start,
                  .end = rows->end,
                  .next = start,
                  .read = rows->read,
                  .dialect = dialect,
                  .error = &unwanted};
    int seen = 0;
    int split = 0;
    for (; seen < SAMPLE_ROWS && rows_next(&trial); seen++)
        split += trial.cells.size > sizeof(Bytes);
    rows_close(&trial);
    return seen ? (double)split / seen : 0;
}

static char best_splitter(const Rows *rows, const char *start, char quote) {
    char best = '\0';
    double best_share = 0.49; /* half of the rows will do */
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        double share = split_share(rows, start, (Dialect){*delimiter, quote, false});
        if (share > best_share) {
            best = *delimiter;
            best_share = share;
        }
    }
    return best;
}

/* Excel reads a first line such as "sep=;". */
static char take_declared_delimiter(Rows *rows) {
    const char *line = rows->first + (*rows->first == '"');
    if (strncasecmp(line, "sep=", 4) != 0 || !line[4] || !strchr(DELIMITERS, line[4]))
        return '\0';
    rows->first = line + strcspn(line, "\r\n");
    return line[4];
}

Dialect dialect_detect(Rows *rows, Bytes root) {
    Dialect dialect = {.delimiter = take_declared_delimiter(rows)};
    Signs signs = read_signs(rows);
    dialect.quote = 2 * signs.single_quoted > signs.named ? '\'' : '"';
    if (!dialect.delimiter)
        dialect.delimiter = most_frequent_follower(&signs);
    if (dialect.delimiter)
        return dialect;
    /* "2024 trip/a.jpg" and "a, b.jpg" may be whole paths. */
    if (signs.named && path_exists(path_join(&rows->arena, root, signs.first_named)))
        return (Dialect){'\n', dialect.quote, false};
    dialect.delimiter = best_splitter(rows, signs.heading, dialect.quote);
    if (dialect.delimiter)
        return dialect;
    dialect.numbers_lead = signs.named && signs.numbered == signs.named;
    bool is_spaced = signs.named ? dialect.numbers_lead : 2 * signs.spaced > signs.lines;
    dialect.delimiter = is_spaced ? ' ' : '\n';
    return dialect;
}
