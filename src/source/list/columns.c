#include "source/list/columns.h"

#include "base/json.h"
#include "base/suggest.h"
#include "base/text.h"
#include "io/path.h"
#include "source/detection.h"
#include "source/image_file.h"
#include "source/label_option.h"
#include "source/list/column_names.h"
#include "source/list/numbers.h"
#include "source/list/path_advice.h"

static const char *describe_columns(Rows *rows) {
    enum { MOST_SHOWN = 20 };
    if (!rows->has_header)
        return arena_format(&rows->arena, "without a header its columns are 1 to %zu",
                            rows->column_count);
    const char *text = "its columns are";
    for (size_t i = 0; i < MIN(rows->column_count, MOST_SHOWN); i++)
        text = arena_format(&rows->arena, "%s%s '%.40s'", text, i ? "," : "", rows->columns[i]);
    return text;
}

static bool fail_to_find(Rows *rows, const char *option, Bytes name) {
    Suggestion suggestion = {.typed = arena_text(&rows->arena, name)};
    for (size_t i = 0; rows->has_header && i < rows->column_count; i++)
        suggestion_offer(&suggestion, rows->columns[i]);
    return FAIL(rows->error, ERROR_USAGE, "%s: %s has no column '%s'; %s", option, rows->path,
                suggestion.typed,
                suggestion.nearest
                    ? arena_format(&rows->arena, "did you mean '%s'?", suggestion.nearest)
                    : describe_columns(rows));
}

/* Returns how many columns match, and the last of them. */
static size_t count_matches(const Rows *rows, Bytes name, bool (*match)(Bytes, Bytes),
                            size_t *column) {
    size_t count = 0;
    for (size_t i = 0; i < rows->column_count; i++) {
        if (match(bytes_of_text(rows->columns[i]), name)) {
            *column = i;
            count++;
        }
    }
    return count;
}

bool columns_find(Rows *rows, const char *option, Bytes name, size_t *column) {
    name = text_trim(name);
    size_t count = count_matches(rows, name, bytes_equal, column);
    if (count == 0)
        count = count_matches(rows, name, column_names_alike, column);
    if (count > 1)
        return FAIL(rows->error, ERROR_DATA,
                    "%s: %zu columns are named '%.*s'; give %s the number of one, such as %zu",
                    rows->path, count, BYTES_ARG(name), option, *column + 1);
    int64_t number;
    if (count == 0 && text_to_integer(name, &number) && number > 0 &&
        (uint64_t)number <= rows->column_count)
        *column = number - 1;
    else if (count == 0)
        return fail_to_find(rows, option, name);
    return true;
}

static bool names_image(const Rows *rows, size_t column) {
    return path_names_image(text_trim(rows_cell(rows, column)));
}

static bool is_number(const Rows *rows, size_t column) {
    return number_parse(text_trim(rows_cell(rows, column))).is_valid;
}

static size_t most_usual_column(const Rows *rows, ColumnRole role, bool must_name_image) {
    size_t best = NO_COLUMN;
    int best_rank = 0;
    for (size_t i = 0; rows->has_header && i < rows->column_count; i++) {
        int rank = column_name_rank(bytes_of_text(rows->columns[i]), role);
        if (rank > best_rank && (!must_name_image || names_image(rows, i))) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* Without a usual name or extension to go by, a column holds paths if it names a file. */
static size_t guess_path_column(Rows *rows, Bytes root, Timeout timeout) {
    size_t column = most_usual_column(rows, ROLE_PATH, true);
    if (column == NO_COLUMN)
        column = rows_image_cell(rows);
    if (column == NO_COLUMN)
        column = most_usual_column(rows, ROLE_PATH, false);
    if (json_is_array(rows_cell(rows, column)) || json_is_object(rows_cell(rows, column)))
        column = names_image(rows, column) ? column : NO_COLUMN;
    for (size_t i = 0; column == NO_COLUMN && i < rows->count; i++) {
        Bytes cell = text_trim(rows_cell(rows, i));
        if (cell.size &&
            (path_is_url(cell) || path_is_file(path_join(&rows->arena, root, cell), timeout)))
            column = i;
    }
    return column;
}

static bool parse_template(Rows *rows, const char *template, Columns *columns) {
    columns->path = arena_alloc(&rows->arena, (strlen(template) + 1) * sizeof(PathPiece));
    if (!strchr(template, '{')) {
        columns->path[columns->piece_count++].text = bytes_of_text("");
        return columns_find(rows, "--path", bytes_of_text(template), &columns->path->column);
    }
    for (const char *at = template; *at;) {
        PathPiece *piece = &columns->path[columns->piece_count++];
        *piece = (PathPiece){{(const uint8_t *)at, strcspn(at, "{")}, NO_COLUMN};
        at += piece->text.size;
        if (!*at)
            break;
        const char *close = strchr(at, '}');
        if (!close)
            return FAIL(rows->error, ERROR_USAGE, "--path: a brace in '%s' is never closed",
                        template);
        Bytes name = bytes_between(at + 1, close);
        if (!columns_find(rows, "--path", name, &piece->column))
            return false;
        at = close + 1;
    }
    return true;
}

static bool choose_path(Rows *rows, Bytes root, const SourceSettings *settings, Columns *columns) {
    if (settings->path)
        return parse_template(rows, settings->path, columns);
    size_t column = guess_path_column(rows, root, source_timeout(settings));
    for (int i = 1; column == NO_COLUMN && i < SAMPLE_ROWS && rows_next(rows); i++)
        column = rows_image_cell(rows);
    if (rows->failed)
        return false;
    if (column == NO_COLUMN)
        return fail_for_bare_ids(rows, root);
    columns->path = arena_alloc(&rows->arena, sizeof(PathPiece));
    columns->path[columns->piece_count++] = (PathPiece){bytes_of_text(""), column};
    columns->names_images = names_image(rows, column);
    return true;
}

bool columns_in_path(const Columns *columns, size_t column) {
    for (size_t i = 0; i < columns->piece_count; i++) {
        if (columns->path[i].column == column)
            return true;
    }
    return false;
}

bool columns_read_detection(const Rows *rows, Buffer *labels) {
    labels->size = 0;
    for (size_t i = 1; i + 1 < rows->count; i++) {
        Number number = number_parse(rows_cell(rows, i));
        if (!number.is_valid)
            return false;
        *(float *)buffer_extend(labels, sizeof(float)) = (float)number.real;
    }
    return true;
}

static size_t count_filled(const Rows *rows) {
    size_t filled = 0;
    for (size_t i = 0; i < rows->count; i++)
        filled += rows_cell(rows, i).size > 0;
    return filled;
}

/* The first row alone would not show a label that it lacks. */
static void move_to_fuller_row(Rows *rows) {
    rows_rewind(rows);
    rows_next(rows);
    size_t filled = count_filled(rows);
    if (!rows_next(rows) || count_filled(rows) <= filled) {
        rows_rewind(rows);
        rows_next(rows);
    }
}

/* Whether most of the first rows fit, some with an object: a row of labels may fit by chance, and
 * a faulty one is reported when it is read. */
static bool holds_detection(Rows *rows) {
    Buffer buffer = {0};
    int seen = 0;
    int fitting = 0;
    bool has_object = false;
    for (rows_rewind(rows); seen < SAMPLE_ROWS && rows_next(rows); seen++) {
        bool is_numeric = columns_read_detection(rows, &buffer);
        const float *labels = (const float *)buffer.data;
        size_t count = buffer.size / sizeof *labels;
        if (is_numeric && count && detection_labels_fit(labels, count)) {
            fitting++;
            has_object |= labels[0] < (float)count;
        }
    }
    buffer_free(&buffer);
    move_to_fuller_row(rows);
    return has_object && 2 * fitting > seen;
}

/* Without a header the labels are the other cells, less the index that im2rec and pandas write
 * first, and less the paths of masks. */
static bool choose_labels_by_place(Rows *rows, Columns *columns) {
    move_to_fuller_row(rows);
    bool has_index = (rows->count > 2 || text_ends_with(bytes_of_text(rows->path), ".lst")) &&
                     !columns_in_path(columns, 0) && is_number(rows, 0);
    if (has_index && columns->path[0].column == rows->count - 1 && holds_detection(rows)) {
        columns->is_detection = columns->is_ragged = true;
        return true;
    }
    bool all_numbers = true;
    for (size_t i = has_index; i < MIN(rows->count, rows->column_count); i++) {
        if (columns_in_path(columns, i) || names_image(rows, i) || rows_cell(rows, i).size == 0)
            continue;
        columns->labels[columns->label_count++] = i;
        all_numbers &= is_number(rows, i);
    }
    return columns->label_count < 2 || all_numbers ||
           ROWS_FAIL(rows,
                     "without a header it is unclear which cell is the label; give its number, as "
                     "in --label %zu, or --label none",
                     columns->labels[0] + 1);
}

/* Without a header, a row has as many cells behind its path as it has tags. */
static bool choose_trailing_tags(Rows *rows, Columns *columns) {
    size_t first = 0;
    for (size_t i = 0; i < rows->column_count; i++)
        first = columns_in_path(columns, i) ? i + 1 : first;
    size_t end = 0;
    for (rows_rewind(rows); rows_next(rows);)
        end = MAX(end, rows->count);
    if (end <= first)
        return false;
    columns->labels = arena_alloc(&rows->arena, end * sizeof *columns->labels);
    for (size_t i = first; i < end; i++)
        columns->labels[columns->label_count++] = i;
    columns->is_ragged = true;
    return true;
}

static bool choose_labels(Rows *rows, const SourceSettings *settings, Columns *columns) {
    const char *asked = settings->label;
    size_t most = asked ? strlen(asked) + 1 : rows->column_count + 1;
    columns->labels = arena_alloc(&rows->arena, most * sizeof *columns->labels);
    size_t column;
    columns->by_folder =
        labels_are_folders(settings) &&
        !count_matches(rows, bytes_of_text(FOLDER_LABEL), column_names_alike, &column);
    if (labels_are_off(settings) || columns->by_folder)
        return true;
    for (Bytes rest = label_columns(asked), name; label_take_column(&rest, &name);) {
        if (!columns_find(rows, "--label", name, &columns->labels[columns->label_count++]))
            return false;
    }
    if (asked)
        return true;
    bool wants_tags = settings->label_type == LABEL_TYPE_TAGS;
    if (!rows->has_header)
        return (wants_tags && choose_trailing_tags(rows, columns)) ||
               choose_labels_by_place(rows, columns);
    size_t usual = most_usual_column(rows, ROLE_LABEL, false);
    if (wants_tags && usual == NO_COLUMN)
        count_matches(rows, bytes_of_text("tags"), column_names_alike, &usual);
    return usual == NO_COLUMN || names_image(rows, usual) ||
           columns_find(rows, "--label", bytes_of_text(rows->columns[usual]),
                        &columns->labels[columns->label_count++]);
}

/* WebDataset's name for a caption serves for any list's, so that one recipe fits both. */
static bool choose_field(Rows *rows, const char *name, size_t *column) {
    *column = strcmp(name, "txt") == 0 ? most_usual_column(rows, ROLE_CAPTION, false) : NO_COLUMN;
    return *column != NO_COLUMN || columns_find(rows, "--emit", bytes_of_text(name), column);
}

bool columns_choose(Rows *rows, Bytes root, const SourceSettings *settings, Columns *columns) {
    *columns = (Columns){0};
    if (!rows_next(rows))
        return !rows->failed && FAIL(rows->error, ERROR_DATA, "%s: has no rows", rows->path);
    if (!choose_path(rows, root, settings, columns) || !choose_labels(rows, settings, columns) ||
        rows->failed)
        return false;
    for (int i = 0; i < settings->column_count; i++) {
        if (!choose_field(rows, settings->columns[i], &columns->fields[i]))
            return false;
    }
    rows_rewind(rows);
    return true;
}

bool columns_read_path(Rows *rows, const Columns *columns, Buffer *path) {
    path->size = 0;
    for (size_t i = 0; i < columns->piece_count; i++) {
        const PathPiece *piece = &columns->path[i];
        if (piece->text.size)
            buffer_append(path, piece->text.data, piece->text.size);
        if (piece->column == NO_COLUMN)
            continue;
        size_t column = columns->is_detection ? rows->count - 1 : piece->column;
        Bytes cell = text_trim(rows_cell(rows, column));
        if (cell.size == 0)
            return ROWS_FAIL(rows, "has no path in column %s; fill it in, or remove the row",
                             column < rows->column_count ? rows->columns[column] : "");
        buffer_append(path, cell.data, cell.size);
    }
    path_use_slashes((char *)path->data);
    return true;
}
