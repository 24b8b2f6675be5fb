/* Finding where a list's rows start, and the header above them, if there is one. */
#include <ctype.h>

#include "base/column_names.h"
#include "base/text.h"
#include "source/list/reader.h"

/* A copy of one of the first rows. */
typedef struct {
    const char *start, *end;
    const char **cells;
    size_t count, filled;
    size_t known; /* a score for cells that are known names of columns */
    bool is_comment;
} TopRow;

typedef struct {
    TopRow records[SAMPLE_ROWS];
    size_t count;
    size_t path_cell; /* in the last record, which is the first to name an image; or NO_COLUMN */
    bool is_spaced;
} Top;

static bool is_number(const char *cell) {
    return *cell && !cell[strspn(cell, "0123456789+-.,")];
}

/* Whether `name` stands in `setting` as a whole: in braces, between commas, or alone. */
static bool is_named_in(const char *setting, Bytes name) {
    for (const char *at = setting; at && *at;) {
        size_t size = strcspn(at, "{},");
        if (column_names_alike((Bytes){(const uint8_t *)at, size}, name))
            return true;
        at += size + (at[size] != '\0');
    }
    return false;
}

/* A name that the user gave counts double. */
static size_t name_score(const char *cell, const SourceSettings *settings) {
    Bytes name = bytes_of_text(cell);
    bool is_given = is_named_in(settings->path, name) || is_named_in(settings->label, name);
    return is_given && !is_number(cell) ? 2 : column_name_is_usual(name);
}

/* NumPy writes its header as a comment. */
static TopRow copy_record(ListReader *list, const SourceSettings *settings) {
    TopRow record = {.start = list->row, .end = list->next, .is_comment = list_is_comment(list)};
    record.cells = arena_alloc(&list->arena, list->count * sizeof *record.cells);
    for (size_t i = 0; i < list->count; i++) {
        Bytes cell = text_trim(list_cell(list, i));
        if (i == 0 && record.is_comment && cell.size > 1)
            cell = text_trim(bytes_after(cell, 1));
        else if (i == 0 && record.is_comment && list->dialect.delimiter == ' ')
            continue;
        const char *text = record.cells[record.count++] = arena_text(&list->arena, cell);
        record.filled += cell.size > 0;
        record.known += name_score(text, settings);
    }
    return record;
}

static void read_top(ListReader *list, const SourceSettings *settings, Top *top) {
    *top = (Top){.path_cell = NO_COLUMN, .is_spaced = list->dialect.delimiter == ' '};
    list_rewind(list);
    while (top->count < SAMPLE_ROWS && top->path_cell == NO_COLUMN && list->read(list)) {
        if (list->count == 0)
            continue;
        TopRow *record = &top->records[top->count++];
        *record = copy_record(list, settings);
        if (!list_is_comment(list))
            top->path_cell = list_image_cell(list);
    }
}

/* The record with the most known names. A title may hold one too, but is narrower than the rows,
 * unless spaces split it; and a class may be named like a column. */
static const TopRow *find_known_header(const Top *top) {
    const TopRow *row = &top->records[top->count - 1];
    const TopRow *best = NULL;
    size_t widest_above = 0;
    bool has_path = top->path_cell != NO_COLUMN;
    for (const TopRow *record = top->records; record < row + !has_path; record++) {
        bool is_sure = record->known > 1 || record->known >= row->count;
        bool is_likely = record->known && record->filled >= MIN(2, row->count) &&
                         (has_path ? !top->is_spaced || record->count > 2 * row->count / 3 + 1
                                   : record->filled > widest_above);
        if (top->is_spaced && (record->count > row->count || record->count + 1 < row->count))
            continue;
        if ((is_sure || is_likely) && (!best || record->known > best->known))
            best = record;
        widest_above = MAX(widest_above, record->is_comment ? 0 : record->filled);
    }
    return best;
}

/* pandas writes 0, 1, ... over columns that have no names. */
static bool counts_columns(const TopRow *record) {
    size_t first = !*record->cells[0];
    for (size_t i = first; i < record->count; i++) {
        int64_t number;
        if (!text_to_integer(bytes_of_text(record->cells[i]), &number) ||
            number != (int64_t)(i - first))
            return false;
    }
    return record->count > first;
}

/* Whether `record` is a row like `row`, although its path has no image's extension. */
static bool is_row_like(const TopRow *record, const TopRow *row, size_t path_cell) {
    if (record->is_comment || record->count != row->count || counts_columns(record))
        return false;
    for (size_t i = 0; i < row->count; i++) {
        if (i != path_cell && is_number(row->cells[i]) && is_number(record->cells[i]))
            return true;
    }
    const char *path = record->cells[path_cell];
    const char *dot = strrchr(path, '.');
    return (dot && isalpha((uint8_t)dot[1]) && !strchr(dot, ' ')) ||
           (strchr(path, '/') && !strchr(path, ' '));
}

static bool heads_numbers(const TopRow *record, const TopRow *row) {
    bool any = false;
    for (size_t i = 0; i < record->count; i++) {
        if (is_number(record->cells[i]))
            return false;
        any |= i < row->count && is_number(row->cells[i]);
    }
    return any;
}

/* The first record that is neither a comment nor a title of one cell. */
static const TopRow *find_full_record(const Top *top) {
    const TopRow *first = top->records, *last = &top->records[top->count - 1];
    while (first < last && (first->is_comment || first->filled < MIN(2, last->filled)))
        first++;
    return first;
}

/* Where no name is known, only shape tells the first row, and a header, from a title. */
static const TopRow *find_first_row(const Top *top, const TopRow **header) {
    const TopRow *last = &top->records[top->count - 1];
    const TopRow *first = last;
    if (top->path_cell == NO_COLUMN) {
        first = find_full_record(top);
        if (first < last && !top->is_spaced && heads_numbers(first, first + 1))
            *header = first;
        return first;
    }
    while (first > top->records && is_row_like(first - 1, last, top->path_cell))
        first--;
    const TopRow *above = first > top->records ? first - 1 : NULL;
    if (above && !top->is_spaced && !above->is_comment && above->filled > 1 &&
        above->count + 1 >= last->count && !counts_columns(above))
        *header = above;
    return first;
}

static size_t width_of_first_rows(ListReader *list) {
    size_t width = 1;
    list_rewind(list);
    for (int i = 0; i < 2 && list_next_row(list); i++)
        width = MAX(width, list->count);
    return width;
}

/* The record, down to `first`, that names a field which no column would have without it. */
static const TopRow *find_field_names(const Top *top, const TopRow *first,
                                      const SourceSettings *settings) {
    const TopRow *record =
        first + (top->path_cell == NO_COLUMN || first < &top->records[top->count - 1]);
    while (record > top->records) {
        record--;
        for (size_t i = 0; i < record->count; i++) {
            for (int j = 0; j < settings->column_count && !is_number(record->cells[i]); j++) {
                if (is_named_in(settings->columns[j], bytes_of_text(record->cells[i])))
                    return record;
            }
        }
    }
    return NULL;
}

/* Returns the header or NULL, and moves `list->first` to the first row. */
static const TopRow *find_header(ListReader *list, const Top *top, const SourceSettings *settings) {
    if (settings->header == HEADER_ABSENT)
        return NULL;
    const TopRow *header = find_known_header(top);
    const TopRow *first = header ? NULL : find_first_row(top, &header);
    if (!header) {
        header = find_field_names(top, first, settings);
        list->header_is_from_fields = header && settings->header == HEADER_INFERRED;
    }
    if (!header && settings->header == HEADER_PRESENT)
        header = find_full_record(top);
    list->first = header ? header->end : first->start;
    return header;
}

void header_detect(ListReader *list, const SourceSettings *settings) {
    Top top;
    read_top(list, settings, &top);
    if (top.count == 0 || list->failed)
        return;
    const TopRow *last = &top.records[top.count - 1];
    const TopRow *header = find_header(list, &top, settings);
    list->has_header = header != NULL;
    /* R, and CelebA's lists, give the first column no name. */
    size_t unnamed = header && top.path_cell == 0 && header->count + 1 == last->count &&
                     !column_name_rank(bytes_of_text(header->cells[0]), COLUMN_PATH) &&
                     top.is_spaced;
    list->column_count = header ? header->count + unnamed : width_of_first_rows(list);
    list->columns = arena_alloc(&list->arena, list->column_count * sizeof *list->columns);
    for (size_t i = 0; i < list->column_count; i++)
        list->columns[i] = header && i >= unnamed ? header->cells[i - unnamed]
                                                  : arena_format(&list->arena, "%zu", i + 1);
}
