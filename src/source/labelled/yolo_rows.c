#include "source/labelled/yolo_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/outline.h"
#include "base/text.h"
#include "io/text_file.h"

enum { BOX_ROW = 5, SHORTEST_POLYGON_ROW = 7, VISIBLE = 2 };

/* How far a coordinate may lie outside the image, in fractions of it. */
static const double LEEWAY = 0.01;

typedef struct {
    uint64_t hash, line;
    size_t start, count; /* of its numbers */
} LabelLine;

#define FAIL_AT(row, error, format, ...)                                                           \
    FAIL(error, ERROR_DATA, "line %" PRIu64 ": " format, (row)->line, ##__VA_ARGS__)

static Bytes take_word(Bytes *rest) {
    Bytes word = *rest = text_trim(*rest);
    for (word.size = 0; word.size < rest->size && word.data[word.size] != ' ' &&
                        word.data[word.size] != '\t' && word.data[word.size] != 0xc2;)
        word.size++;
    word.size = word.size ?: rest->size; /* 0xc2 starts a no-break space, or else no number */
    *rest = bytes_after(*rest, word.size);
    return word;
}

static bool read_rows(YoloRows *reader, Bytes text, Error *error) {
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        LabelLine row = {.line = lines.number, .start = reader->numbers.size / sizeof(double)};
        for (Bytes word; (word = take_word(&line)).size; row.count++) {
            double *number = buffer_extend(&reader->numbers, sizeof *number);
            if (!text_to_real(word, number))
                return FAIL_AT(&row, error, "'%.*s' is no number%s",
                               BYTES_ARG(text_prefix(word, 40)),
                               memchr(word.data, ',', word.size)
                                   ? "; write decimal points, and spaces between numbers"
                                   : "");
        }
        if (!row.count)
            continue;
        row.hash =
            hash_bytes((double *)reader->numbers.data + row.start, row.count * sizeof(double), 0);
        buffer_append(&reader->rows, &row, sizeof row);
        reader->has_polygons |= row.count >= SHORTEST_POLYGON_ROW && !reader->data->point_count;
    }
    return true;
}

static int compare_lines(const void *a, const void *b) {
    const LabelLine *left = a, *right = b;
    return (left->line > right->line) - (left->line < right->line);
}

static int compare_hashes(const void *a, const void *b) {
    const LabelLine *left = a, *right = b;
    return (left->hash > right->hash) - (left->hash < right->hash) ?: compare_lines(a, b);
}

/* Keeps the first of equal rows, in its place. Returns how many are left. */
static size_t drop_repeats(LabelLine *rows, size_t count) {
    if (count < 2)
        return count;
    qsort(rows, count, sizeof *rows, compare_hashes);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (rows[i].hash != rows[kept - 1].hash)
            rows[kept++] = rows[i];
    }
    qsort(rows, kept, sizeof *rows, compare_lines);
    return kept;
}

static bool check_count(const YoloRows *reader, const LabelLine *row, Error *error) {
    const DataYaml *data = reader->data;
    size_t wanted = BOX_ROW + (size_t)data->point_count * data->point_numbers;
    if (!reader->has_polygons)
        return row->count == wanted ||
               FAIL_AT(row, error, "has %zu numbers, but a class and a box%s are %zu", row->count,
                       data->point_count ? " with the points of kpt_shape" : "", wanted);
    if (row->count < SHORTEST_POLYGON_ROW)
        return FAIL_AT(row, error, "has %zu numbers, but other rows are polygons, with %d or more",
                       row->count, SHORTEST_POLYGON_ROW);
    return row->count % 2 ||
           FAIL_AT(row, error,
                   "has %zu numbers, which are no class and pairs of x and y; key points need a "
                   "data.yaml with kpt_shape",
                   row->count);
}

static bool check_class(const YoloRows *reader, const LabelLine *row, double number, Error *error) {
    size_t count = reader->data->class_count ?: LIMIT_EXPANDED_NAMES;
    return (number >= 0 && number < (double)count && number == floor(number)) ||
           FAIL_AT(row, error, "the class %g is unknown; classes are 0 to %zu", number, count - 1);
}

static bool check_fractions(const LabelLine *row, const double *numbers, size_t count,
                            Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < -LEEWAY || numbers[i] > 1 + LEEWAY)
            return FAIL_AT(row, error,
                           "%g is outside the image; coordinates are fractions of its sides",
                           numbers[i]);
    }
    return true;
}

static bool take_polygon(YoloRows *reader, const LabelLine *row, const double *xy, Box *box,
                         ObjectDetails *details, Error *error) {
    if (!check_fractions(row, xy, row->count - 1, error))
        return false;
    *box = (Box){INFINITY, INFINITY, -INFINITY, -INFINITY, box->label};
    for (size_t i = 0; i + 1 < row->count; i += 2) {
        float x = (float)xy[i], y = (float)xy[i + 1];
        *box =
            (Box){MIN(box->x1, x), MIN(box->y1, y), MAX(box->x2, x), MAX(box->y2, y), box->label};
    }
    reader->outline.size = 0;
    outline_add_polygon(&reader->outline, xy, row->count / 2, true);
    details->outline = buffer_bytes(&reader->outline);
    return true;
}

/* A point that isn't labelled may lie anywhere, as at -1. */
static bool take_points(YoloRows *reader, const LabelLine *row, const double *at,
                        ObjectDetails *details, Error *error) {
    const DataYaml *data = reader->data;
    KeyPoint *points = arena_calloc(&reader->arena, data->point_count, sizeof *points);
    for (int i = 0; i < data->point_count; i++, at += data->point_numbers) {
        double visibility = data->point_numbers == KEY_POINT_NUMBERS ? at[2]
                            : at[0] < 0 || at[1] < 0                 ? 0
                                                                     : VISIBLE;
        if (visibility < 0 || visibility > VISIBLE)
            return FAIL_AT(row, error, "a point's visibility is %g, not 0, 1 or 2", visibility);
        if (visibility && !check_fractions(row, at, 2, error))
            return false;
        if (visibility || (MIN(at[0], at[1]) >= 0 && MAX(at[0], at[1]) <= 1))
            points[i] = (KeyPoint){(float)at[0], (float)at[1], (float)visibility};
    }
    details->points = points;
    details->point_count = data->point_count;
    return true;
}

static bool take_box(YoloRows *reader, const LabelLine *row, const double *numbers, Box *box,
                     ObjectDetails *details, Error *error) {
    double x = numbers[0], y = numbers[1], width = numbers[2], height = numbers[3];
    if (width < 0 || height < 0)
        return FAIL_AT(row, error, "a box has a negative size");
    if (!check_fractions(row, numbers, BOX_ROW - 1, error))
        return false;
    *box = (Box){(float)(x - width / 2), (float)(y - height / 2), (float)(x + width / 2),
                 (float)(y + height / 2), box->label};
    if (!reader->boxes.size) { /* once is enough to make the sample bad */
        details->spoilt = DETAIL_BIT(DETAIL_OUTLINE);
        details->fault = bytes_of_text("its label file has boxes, not polygons");
    }
    return take_points(reader, row, numbers + BOX_ROW - 1, details, error);
}

static bool take_row(YoloRows *reader, const LabelLine *row, Error *error) {
    const double *numbers = (const double *)reader->numbers.data + row->start;
    if (!check_count(reader, row, error) || !check_class(reader, row, *numbers, error))
        return false;
    Box box = {.label = (int64_t)*numbers};
    ObjectDetails details = {0};
    if (!(reader->has_polygons ? take_polygon : take_box)(reader, row, numbers + 1, &box, &details,
                                                          error))
        return false;
    buffer_append(&reader->boxes, &box, sizeof box);
    details_pack(&reader->details, &details);
    return true;
}

bool yolo_rows_parse(YoloRows *reader, Bytes file, Error *error) {
    reader->boxes.size = reader->details.size = reader->numbers.size = reader->rows.size = 0;
    reader->has_polygons = false;
    arena_reset(&reader->arena);
    Bytes text;
    if (!text_file_convert(file, TEXT_DEFAULT_CODE_PAGE, &reader->arena, &text, error) ||
        !read_rows(reader, text, error))
        return false;
    LabelLine *rows = (LabelLine *)reader->rows.data;
    size_t count = drop_repeats(rows, reader->rows.size / sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        if (!take_row(reader, &rows[i], error))
            return false;
    }
    return true;
}

void yolo_rows_free(YoloRows *reader) {
    Buffer *buffers[] = {&reader->boxes, &reader->details, &reader->numbers, &reader->rows,
                         &reader->outline};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    arena_free(&reader->arena);
}
