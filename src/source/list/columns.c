#include "source/list/columns.h"

#include "base/column_names.h"
#include "base/json.h"
#include "base/suggest.h"
#include "base/text.h"
#include "io/file.h"
#include "io/path.h"
#include "source/detection.h"
#include "source/image_file.h"
#include "source/label_option.h"
#include "source/list/numbers.h"

static const char *describe_columns(ListReader *list) {
    enum { MOST_SHOWN = 20 };
    if (!list->has_header)
        return arena_format(&list->arena, "without a header its columns are 1 to %zu",
                            list->column_count);
    const char *text = "its columns are";
    for (size_t i = 0; i < MIN(list->column_count, MOST_SHOWN); i++)
        text = arena_format(&list->arena, "%s%s '%.40s'", text, i ? "," : "", list->columns[i]);
    return text;
}

static bool fail_to_find(ListReader *list, const char *option, Bytes name) {
    Suggestion suggestion = {.typed = arena_text(&list->arena, name)};
    for (size_t i = 0; list->has_header && i < list->column_count; i++)
        suggestion_offer(&suggestion, list->columns[i]);
    return FAIL(list->error, ERROR_USAGE, "%s: %s has no column '%s'; %s", option, list->path,
                suggestion.typed,
                suggestion.nearest
                    ? arena_format(&list->arena, "did you mean '%s'?", suggestion.nearest)
                    : describe_columns(list));
}

/* Returns how many columns match, and the last of them. */
static size_t count_matches(const ListReader *list, Bytes name, bool (*match)(Bytes, Bytes),
                            size_t *column) {
    size_t count = 0;
    for (size_t i = 0; i < list->column_count; i++) {
        if (match(bytes_of_text(list->columns[i]), name)) {
            *column = i;
            count++;
        }
    }
    return count;
}

bool columns_find(ListReader *list, const char *option, Bytes name, size_t *column) {
    name = text_trim(name);
    size_t count = count_matches(list, name, bytes_equal, column);
    if (count == 0)
        count = count_matches(list, name, column_names_alike, column);
    if (count > 1)
        return FAIL(list->error, ERROR_DATA,
                    "%s: %zu columns are named '%.*s'; give %s the number of one, such as %zu",
                    list->path, count, BYTES_ARG(name), option, *column + 1);
    int64_t number;
    if (count == 0 && text_to_integer(name, &number) && number > 0 &&
        (uint64_t)number <= list->column_count)
        *column = number - 1;
    else if (count == 0)
        return fail_to_find(list, option, name);
    return true;
}

const char *columns_name(ListReader *list, size_t column) {
    size_t found;
    const char *name = column < list->column_count ? list->columns[column] : "";
    return *name && count_matches(list, bytes_of_text(name), bytes_equal, &found) == 1
               ? name
               : arena_format(&list->arena, "%zu", column + 1);
}

static bool names_image(const ListReader *list, size_t column) {
    return path_names_image(text_trim(list_cell(list, column)));
}

static bool is_number(const ListReader *list, size_t column) {
    return number_parse(text_trim(list_cell(list, column))).is_valid;
}

static size_t most_usual_column(const ListReader *list, ColumnUse use, bool must_name_image) {
    size_t best = NO_COLUMN;
    int best_rank = 0;
    for (size_t i = 0; list->has_header && i < list->column_count; i++) {
        int rank = column_name_rank(bytes_of_text(list->columns[i]), use);
        if (rank > best_rank && (!must_name_image || names_image(list, i))) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* Without a usual name or extension to go by, a column holds paths if it names a file. */
static size_t guess_path_column(ListReader *list, Bytes root, Timeout timeout) {
    size_t column = most_usual_column(list, COLUMN_PATH, true);
    if (column == NO_COLUMN)
        column = list_image_cell(list);
    if (column == NO_COLUMN)
        column = most_usual_column(list, COLUMN_PATH, false);
    if (json_is_array(list_cell(list, column)) || json_is_object(list_cell(list, column)))
        column = names_image(list, column) ? column : NO_COLUMN;
    for (size_t i = 0; column == NO_COLUMN && i < list->count; i++) {
        Bytes cell = text_trim(list_cell(list, i));
        if (cell.size &&
            (path_is_url(cell) || path_is_file(path_join(&list->arena, root, cell), timeout)))
            column = i;
    }
    return column;
}

static bool parse_template(ListReader *list, const char *template, Columns *columns) {
    columns->path = arena_alloc(&list->arena, (strlen(template) + 1) * sizeof(PathPiece));
    if (!strchr(template, '{')) {
        columns->path[columns->piece_count++].text = bytes_of_text("");
        return columns_find(list, "--path", bytes_of_text(template), &columns->path->column);
    }
    for (const char *at = template; *at;) {
        PathPiece *piece = &columns->path[columns->piece_count++];
        *piece = (PathPiece){{(const uint8_t *)at, strcspn(at, "{")}, NO_COLUMN};
        at += piece->text.size;
        if (!*at)
            break;
        const char *close = strchr(at, '}');
        if (!close)
            return FAIL(list->error, ERROR_USAGE, "--path: a brace in '%s' is never closed",
                        template);
        Bytes name = bytes_between(at + 1, close);
        if (!columns_find(list, "--path", name, &piece->column))
            return false;
        at = close + 1;
    }
    return true;
}

static bool choose_path(ListReader *list, Bytes root, const SourceSettings *settings,
                        Columns *columns) {
    if (settings->path)
        return parse_template(list, settings->path, columns);
    size_t column = guess_path_column(list, root, source_timeout(settings));
    for (int i = 1; column == NO_COLUMN && i < SAMPLE_ROWS && list_next_row(list); i++)
        column = list_image_cell(list);
    if (list->failed)
        return false;
    if (column == NO_COLUMN) {
        list_rewind(list);
        list_next_row(list);
        return LIST_FAIL(list,
                         "no cell is an image's path; if this is a list, build the paths from its "
                         "columns, as in --path '{%s}.jpg'",
                         columns_name(list, 0));
    }
    columns->path = arena_alloc(&list->arena, sizeof(PathPiece));
    columns->path[columns->piece_count++] = (PathPiece){bytes_of_text(""), column};
    columns->names_images = names_image(list, column);
    return true;
}

bool columns_in_path(const Columns *columns, size_t column) {
    for (size_t i = 0; i < columns->piece_count; i++) {
        if (columns->path[i].column == column)
            return true;
    }
    return false;
}

bool columns_read_detection(const ListReader *list, Buffer *labels) {
    labels->size = 0;
    for (size_t i = 1; i + 1 < list->count; i++) {
        Number number = number_parse(list_cell(list, i));
        if (!number.is_valid)
            return false;
        *(float *)buffer_extend(labels, sizeof(float)) = (float)number.real;
    }
    return true;
}

static size_t count_filled(const ListReader *list) {
    size_t filled = 0;
    for (size_t i = 0; i < list->count; i++)
        filled += list_cell(list, i).size > 0;
    return filled;
}

/* The first row alone would not show a label that it lacks. */
static void move_to_fuller_row(ListReader *list) {
    list_rewind(list);
    list_next_row(list);
    size_t filled = count_filled(list);
    if (!list_next_row(list) || count_filled(list) <= filled) {
        list_rewind(list);
        list_next_row(list);
    }
}

/* Whether most of the first rows fit, some with an object: a row of labels may fit by chance, and
 * a faulty one is reported when it is read. */
static bool holds_detection(ListReader *list) {
    Buffer buffer = {0};
    int seen = 0;
    int fitting = 0;
    bool has_object = false;
    for (list_rewind(list); seen < SAMPLE_ROWS && list_next_row(list); seen++) {
        bool is_numeric = columns_read_detection(list, &buffer);
        const float *labels = (const float *)buffer.data;
        size_t count = buffer.size / sizeof *labels;
        if (is_numeric && count && detection_labels_fit(labels, count)) {
            fitting++;
            has_object |= labels[0] < (float)count;
        }
    }
    buffer_free(&buffer);
    move_to_fuller_row(list);
    return has_object && 2 * fitting > seen;
}

/* Whether the first cell differs in every row, as a row number or an id does. A few classes may do
 * so by chance, but hardly in rising order. */
static bool starts_with_ids(ListReader *list) {
    enum { FEWEST_RISING = 3, FEWEST = 10 };
    NameTable seen = {0};
    bool are_ids = true, rise = true;
    double previous = -1;
    for (list_rewind(list); are_ids && list_next_row(list);) {
        Number number = number_parse(list_cell(list, 0));
        size_t known = seen.count;
        are_ids = (number.is_whole || !number.is_valid) &&
                  name_table_add(&seen, list_cell(list, 0)) == known;
        rise &= number.is_whole && number.real > previous;
        previous = number.real;
    }
    are_ids &= seen.count >= (rise ? FEWEST_RISING : FEWEST);
    name_table_free(&seen);
    return are_ids;
}

/* Without a header the labels are the other cells, less the index that im2rec and pandas write
 * first, and less the paths of masks. */
static bool choose_labels_by_place(ListReader *list, const SourceSettings *settings,
                                   Columns *columns) {
    move_to_fuller_row(list);
    bool has_index = (list->count > 2 || text_ends_with(bytes_of_text(list->path), ".lst")) &&
                     !columns_in_path(columns, 0) && is_number(list, 0);
    if (has_index && columns->path[0].column == list->count - 1 && holds_detection(list)) {
        columns->is_detection = columns->is_ragged = true;
        return true;
    }
    bool all_numbers = true;
    for (size_t i = has_index; i < MIN(list->count, list->column_count); i++) {
        if (columns_in_path(columns, i) || names_image(list, i) || list_cell(list, i).size == 0)
            continue;
        columns->labels[columns->label_count++] = i;
        all_numbers &= is_number(list, i);
    }
    if (columns->label_count == 1 && columns->labels[0] == 0 && !settings->classes &&
        starts_with_ids(list)) {
        columns->label_count = 0;
        columns->starts_with_ids = true;
    }
    return columns->label_count < 2 || all_numbers ||
           LIST_FAIL(list,
                     "without a header it is unclear which cell is the label; give its number, as "
                     "in --label %zu, or --label none",
                     columns->labels[0] + 1);
}

/* Without a header, a row has as many cells after its path as it has tags. */
static bool choose_trailing_tags(ListReader *list, Columns *columns) {
    size_t first = 0;
    for (size_t i = 0; i < list->column_count; i++)
        first = columns_in_path(columns, i) ? i + 1 : first;
    size_t end = 0;
    for (list_rewind(list); list_next_row(list);)
        end = MAX(end, list->count);
    if (end <= first)
        return false;
    columns->labels = arena_alloc(&list->arena, end * sizeof *columns->labels);
    for (size_t i = first; i < end; i++)
        columns->labels[columns->label_count++] = i;
    columns->is_ragged = true;
    return true;
}

/* Beside an x that is not the path, y is a coordinate. */
static size_t usual_label_column(const ListReader *list, const Columns *columns) {
    size_t x, usual = most_usual_column(list, COLUMN_LABEL, false);
    bool is_coordinate =
        usual != NO_COLUMN &&
        column_names_alike(bytes_of_text(list->columns[usual]), bytes_of_text("y")) &&
        count_matches(list, bytes_of_text("x"), column_names_alike, &x) &&
        !columns_in_path(columns, x);
    return is_coordinate ? NO_COLUMN : usual;
}

static bool choose_labels(ListReader *list, const SourceSettings *settings, Columns *columns) {
    const char *asked = settings->label;
    size_t most = asked ? strlen(asked) + 1 : list->column_count + 1;
    columns->labels = arena_alloc(&list->arena, most * sizeof *columns->labels);
    size_t column;
    columns->by_folder =
        labels_are_folders(settings) &&
        !count_matches(list, bytes_of_text(FOLDER_LABEL), column_names_alike, &column);
    if (labels_are_off(settings) || columns->by_folder)
        return true;
    for (Bytes rest = label_columns(asked), name; label_take_column(&rest, &name);) {
        if (!columns_find(list, "--label", name, &columns->labels[columns->label_count++]))
            return false;
    }
    if (asked)
        return true;
    bool wants_tags = settings->label_type == LABEL_TYPE_TAGS;
    if (!list->has_header)
        return (wants_tags && choose_trailing_tags(list, columns)) ||
               choose_labels_by_place(list, settings, columns);
    size_t usual = usual_label_column(list, columns);
    if (wants_tags && usual == NO_COLUMN)
        count_matches(list, bytes_of_text("tags"), column_names_alike, &usual);
    return usual == NO_COLUMN || names_image(list, usual) ||
           columns_find(list, "--label", bytes_of_text(list->columns[usual]),
                        &columns->labels[columns->label_count++]);
}

/* WebDataset's name for a caption serves for any list's, so that one recipe fits both. */
static bool choose_field(ListReader *list, const char *option, const char *name, size_t *column) {
    *column = strcmp(name, "txt") == 0 ? most_usual_column(list, COLUMN_CAPTION, false) : NO_COLUMN;
    return *column != NO_COLUMN || columns_find(list, option, bytes_of_text(name), column);
}

bool columns_choose(ListReader *list, Bytes root, const SourceSettings *settings,
                    Columns *columns) {
    *columns = (Columns){0};
    if (!list_next_row(list))
        return !list->failed && FAIL(list->error, ERROR_DATA, "%s: has no rows", list->path);
    if (!choose_path(list, root, settings, columns) || !choose_labels(list, settings, columns) ||
        list->failed)
        return false;
    for (int i = 0; i < settings->column_count; i++) {
        if (!choose_field(list, settings->column_options[i], settings->columns[i],
                          &columns->fields[i]))
            return false;
    }
    list_rewind(list);
    return true;
}

bool columns_read_path(ListReader *list, const Columns *columns, Buffer *path) {
    path->size = 0;
    for (size_t i = 0; i < columns->piece_count; i++) {
        const PathPiece *piece = &columns->path[i];
        if (piece->text.size)
            buffer_append(path, piece->text.data, piece->text.size);
        if (piece->column == NO_COLUMN)
            continue;
        size_t column = columns->is_detection ? list->count - 1 : piece->column;
        Bytes cell = text_trim(list_cell(list, column));
        if (cell.size == 0)
            return LIST_FAIL(list, "has no path in column %s; fill it in, or remove the row",
                             column < list->column_count ? list->columns[column] : "");
        buffer_append(path, cell.data, cell.size);
    }
    path_use_slashes((char *)path->data);
    return true;
}
