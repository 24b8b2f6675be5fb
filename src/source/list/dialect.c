/* Telling how a list's cells are separated. What follows the name of an image is the surest sign,
 * since captions and decimal commas hold every delimiter. */
#include <ctype.h>

#include "base/text.h"
#include "io/path.h"
#include "source/image_file.h"
#include "source/list/numbers.h"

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
} DelimiterClues;

static void add_clues(DelimiterClues *clues, Bytes line, size_t name_size) {
    Bytes rest = bytes_after(line, name_size);
    Bytes next = text_trim(rest);
    /* A quote here closes the name's own cell, or opens the next one. */
    if (next.size && (*next.data == '"' || *next.data == '\'') &&
        memchr(line.data, *next.data, name_size) &&
        !memchr(rest.data, '\t', next.data - rest.data)) {
        clues->single_quoted += *next.data == '\'';
        rest = bytes_after(next, 1);
        next = text_trim(rest);
    }
    if (clues->named++ == 0)
        clues->first_named = line;
    if (next.size && strchr(DELIMITERS, *next.data)) {
        clues->followers[*next.data]++;
    } else if (next.size) {
        clues->followers[memchr(rest.data, '\t', next.data - rest.data) ? '\t' : ' ']++;
    } else {
        const uint8_t *space = memchr(line.data, ' ', line.size);
        double number;
        clues->numbered += space && text_to_real(bytes_between(line.data, space), &number);
    }
}

static DelimiterClues read_clues(const ListReader *list) {
    DelimiterClues clues = {.heading = list->first};
    Lines lines = {.rest = bytes_between(list->first, list->end)};
    const char *previous = list->first;
    for (Bytes whole; clues.lines < SAMPLE_ROWS && lines_next(&lines, &whole);) {
        Bytes line = text_trim(whole);
        if (line.size == 0)
            continue;
        clues.lines++;
        clues.spaced += memchr(line.data, ' ', line.size) != NULL;
        size_t name_size = image_name_size(line);
        if (name_size && clues.named == 0)
            clues.heading = previous;
        if (name_size)
            add_clues(&clues, line, name_size);
        previous = (const char *)whole.data;
    }
    return clues;
}

static char most_frequent_follower(const DelimiterClues *clues) {
    const int *followers = clues->followers;
    char best = ' ';
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        if (followers[(int)*delimiter] > followers[(int)best])
            best = *delimiter;
    }
    if (best == '\t' && followers[' '])
        return ' ';
    return followers[(int)best] && 2 * followers[(int)best] >= clues->named - 1 ? best : '\0';
}

/* The share of the first rows that `dialect` splits. */
static double split_share(const ListReader *list, const char *start, Dialect dialect) {
    Error unwanted;
    ListReader trial = {.path = list->path,
                        .text = start,
                        .end = list->end,
                        .next = start,
                        .read = list->read,
                        .dialect = dialect,
                        .error = &unwanted};
    int seen = 0;
    int split = 0;
    for (; seen < SAMPLE_ROWS && list_next_row(&trial); seen++)
        split += trial.cells.size > sizeof(Bytes);
    list_close(&trial);
    return seen ? (double)split / seen : 0;
}

static char best_splitter(const ListReader *list, const char *start, char quote) {
    char best = '\0';
    double best_share = 0.49; /* half of the rows will do */
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        double share = split_share(list, start, (Dialect){.delimiter = *delimiter, .quote = quote});
        if (share > best_share) {
            best = *delimiter;
            best_share = share;
        }
    }
    return best;
}

/* Excel reads a first line such as "sep=;". */
static char take_declared_delimiter(ListReader *list) {
    const char *line = list->first + (*list->first == '"');
    if (strncasecmp(line, "sep=", 4) != 0 || !line[4] || !strchr(DELIMITERS, line[4]))
        return '\0';
    list->first = line + strcspn(line, "\r\n");
    return line[4];
}

Dialect dialect_detect(ListReader *list, Bytes root, char given) {
    Dialect dialect = {.delimiter = take_declared_delimiter(list)};
    DelimiterClues clues = read_clues(list);
    dialect.quote = 2 * clues.single_quoted > clues.named ? '\'' : '"';
    bool numbers_lead = clues.named && clues.numbered == clues.named;
    if (given)
        return (Dialect){.delimiter = given, .quote = dialect.quote, .numbers_lead = numbers_lead};
    if (!dialect.delimiter)
        dialect.delimiter = most_frequent_follower(&clues);
    if (dialect.delimiter)
        return dialect;
    /* "2024 trip/a.jpg" and "a, b.jpg" may be whole paths. */
    if (clues.named && path_exists(path_join(&list->arena, root, clues.first_named)))
        return (Dialect){.delimiter = '\n', .quote = dialect.quote};
    dialect.delimiter = best_splitter(list, clues.heading, dialect.quote);
    if (dialect.delimiter)
        return dialect;
    dialect.numbers_lead = numbers_lead;
    bool is_spaced = clues.named ? dialect.numbers_lead : 2 * clues.spaced > clues.lines;
    dialect.delimiter = is_spaced ? ' ' : '\n';
    return dialect;
}

/* Rows of unequal length, such as "0001 Acme 100" and "0002 Comet", end in a name with spaces. */
size_t dialect_find_rest_column(ListReader *list) {
    enum { ROWS_SEEN = 4096 };
    if (list->dialect.delimiter != ' ' || list->has_header)
        return 0;
    size_t fewest = SIZE_MAX, most = 0;
    bool ends_in_name = false; /* a row with the fewest cells does */
    list_rewind(list);
    for (int i = 0; i < ROWS_SEEN && list_next_row(list); i++) {
        Bytes last = list_cell(list, list->count - 1);
        bool is_name = !number_parse(last).is_valid && !path_names_image(last);
        if (list->count <= fewest)
            ends_in_name = is_name || (ends_in_name && list->count == fewest);
        fewest = MIN(fewest, list->count);
        most = MAX(most, list->count);
    }
    if (!ends_in_name || most == fewest || fewest == 1)
        return 0;
    list->column_count = fewest;
    return fewest - 1;
}
