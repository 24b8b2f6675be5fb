#include "source/coco/coco_details.h"

#include <math.h>

#include "base/bounds.h"
#include "base/json.h"
#include "base/outline.h"
#include "base/text.h"
#include "io/path.h"

const char *const COCO_DETAIL_NAMES[DETAIL_COUNT] = {"segmentation", "keypoints", "iscrowd", "area",
                                                     "difficult"};

typedef struct {
    CocoDetails *all;
    ObjectDetails object;
    Arena *scratch;
} DetailsParse;

/* Some tools write numbers as strings. */
static bool read_number(Bytes value, Arena *scratch, double *number) {
    return text_to_real(value, number) ||
           text_to_real(text_trim(json_text(value, scratch)), number);
}

/* They last until the next call. NULL unless it is a list of numbers. */
static const double *read_numbers(CocoDetails *all, Bytes list, Arena *scratch, size_t *count) {
    if (!json_is_array(list))
        return NULL;
    buffer_reserve(&all->numbers, list.size / 2 * sizeof(double));
    double *numbers = (double *)all->numbers.data;
    JsonItems items = json_items(list);
    *count = 0;
    for (Bytes value; json_next(&items, NULL, &value); ++*count) {
        if (!read_number(value, scratch, &numbers[*count]))
            return NULL;
    }
    return numbers;
}

static bool is_count(double number, double most) {
    return number >= 0 && number <= most && number == floor(number);
}

static bool add_run(Buffer *runs, double run) {
    if (is_count(run, LIMIT_IMAGE_PIXELS))
        *(uint32_t *)buffer_extend(runs, sizeof(uint32_t)) = (uint32_t)run;
    return is_count(run, LIMIT_IMAGE_PIXELS);
}

/* Each character holds five bits, and from the fourth on a run is relative to the last but one. */
static bool read_spelt_runs(Bytes text, Buffer *runs) {
    enum { BITS = 5, SIGN = 16, MORE = 32, MOST_BITS = 40 };
    int64_t run = 0;
    int shift = 0;
    for (size_t i = 0; i < text.size; i++) {
        int code = text.data[i] - '0';
        if (code < 0 || code >= 2 * MORE || shift == MOST_BITS)
            return false;
        run |= (int64_t)(code % MORE) << shift;
        shift += BITS;
        if (code & MORE)
            continue;
        size_t count = runs->size / sizeof(uint32_t);
        run -= code & SIGN ? INT64_C(1) << shift : 0;
        run += count > 2 ? ((const uint32_t *)runs->data)[count - 2] : 0;
        if (!add_run(runs, (double)run))
            return false;
        run = shift = 0;
    }
    return shift == 0;
}

static bool read_runs(const DetailsParse *reading, Bytes object) {
    CocoDetails *all = reading->all;
    Bytes sides, counts;
    size_t count;
    if (!json_find(object, "size", &sides) || !json_find(object, "counts", &counts))
        return false;
    const double *numbers = read_numbers(all, sides, reading->scratch, &count);
    if (!numbers || count != 2 || !is_count(numbers[0], LIMIT_IMAGE_PIXELS) ||
        !is_count(numbers[1], LIMIT_IMAGE_PIXELS))
        return false;
    Size size = {(int)numbers[1], (int)numbers[0]};
    all->runs.size = 0;
    numbers = read_numbers(all, counts, reading->scratch, &count);
    bool ok = numbers || (counts.data[0] == '"' &&
                          read_spelt_runs(json_text(counts, reading->scratch), &all->runs));
    for (size_t i = 0; ok && numbers && i < count; i++)
        ok = add_run(&all->runs, numbers[i]);
    return ok && outline_add_runs(&all->outline, size, (const uint32_t *)all->runs.data,
                                  all->runs.size / sizeof(uint32_t));
}

/* As in pycocotools, lists of four numbers are boxes if the first is one. */
static bool read_polygon(const DetailsParse *reading, Bytes list, bool is_first, bool *are_boxes) {
    size_t count;
    const double *xy = read_numbers(reading->all, list, reading->scratch, &count);
    if (!xy)
        return false;
    *are_boxes = count == 4 && (is_first || *are_boxes);
    if (!*are_boxes)
        return outline_add_polygon(&reading->all->outline, xy, count / 2, false);
    double right = xy[0] + xy[2], bottom = xy[1] + xy[3];
    const double corners[] = {xy[0], xy[1], xy[0], bottom, right, bottom, right, xy[1]};
    return outline_add_polygon(&reading->all->outline, corners, 4, false);
}

/* Some tools leave out the list around a single polygon. */
static bool read_parts(const DetailsParse *reading, Bytes value) {
    if (!json_is_array(value))
        return bytes_are(value, "{}") || (json_is_object(value) && read_runs(reading, value));
    JsonItems parts = json_items(value);
    bool ok = true, is_first = true, are_boxes = false;
    for (Bytes part; ok && json_next(&parts, NULL, &part); is_first = false) {
        if (is_first && !json_is_array(part) && !json_is_object(part))
            return read_polygon(reading, value, true, &are_boxes);
        ok = json_is_object(part) ? read_runs(reading, part)
                                  : read_polygon(reading, part, is_first, &are_boxes);
    }
    return ok;
}

static bool read_outline(DetailsParse *reading, Bytes value) {
    reading->all->outline.size = 0;
    bool ok = read_parts(reading, value);
    if (ok)
        reading->object.outline = buffer_bytes(&reading->all->outline);
    return ok;
}

static bool read_points(DetailsParse *reading, Bytes value) {
    size_t count;
    const double *numbers = read_numbers(reading->all, value, reading->scratch, &count);
    if (!numbers || count % KEY_POINT_NUMBERS || count / KEY_POINT_NUMBERS > LIMIT_KEY_POINTS)
        return false;
    KeyPoint *points = arena_alloc(reading->scratch, count * sizeof(float));
    count /= KEY_POINT_NUMBERS;
    for (size_t i = 0; i < count; i++, numbers += KEY_POINT_NUMBERS)
        points[i] = (KeyPoint){(float)numbers[0], (float)numbers[1], (float)numbers[2]};
    reading->object.points = points;
    reading->object.point_count = (int)count;
    reading->all->facts.point_count = MAX(reading->all->facts.point_count, (int)count);
    return true;
}

static bool read_flag(const DetailsParse *reading, Bytes value, bool *flag) {
    double number = bytes_are(value, "true");
    bool ok = number || bytes_are(value, "false") || read_number(value, reading->scratch, &number);
    *flag = number != 0;
    return ok;
}

static bool read_crowd(DetailsParse *reading, Bytes value) {
    return read_flag(reading, value, &reading->object.is_crowd);
}

static bool read_difficult(DetailsParse *reading, Bytes value) {
    return read_flag(reading, value, &reading->object.is_difficult);
}

static bool read_area(DetailsParse *reading, Bytes value) {
    double area = 0;
    reading->object.has_area = read_number(value, reading->scratch, &area);
    reading->object.area = (float)area;
    return reading->object.has_area;
}

static const struct {
    bool (*read)(DetailsParse *reading, Bytes value);
    const char *wanted;
} READERS[DETAIL_COUNT] = {
    [DETAIL_OUTLINE] = {read_outline, "polygons, or \"counts\" that fit a \"size\""},
    [DETAIL_POINTS] = {read_points, "x, y and visibility for at most 1024 points"},
    [DETAIL_CROWD] = {read_crowd, "0 or 1"},
    [DETAIL_AREA] = {read_area, "a number"},
    [DETAIL_DIFFICULT] = {read_difficult, "0 or 1"},
};

void coco_details_add(CocoDetails *details, const Bytes members[DETAIL_COUNT], const char *path,
                      Bytes id, Arena *scratch) {
    enum { LONGEST_ID = 64 };
    DetailsParse reading = {details, .scratch = scratch};
    const char *faults = "";
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++) {
        if (json_is_blank(members[detail]))
            continue;
        details->facts.details |= DETAIL_BIT(detail);
        if (READERS[detail].read(&reading, members[detail]))
            continue;
        faults = arena_format(scratch, "%s%s\"%s\" is not %s", faults, *faults ? ", and " : "",
                              COCO_DETAIL_NAMES[detail], READERS[detail].wanted);
        reading.object.spoilt |= DETAIL_BIT(detail);
    }
    id.size = MIN(id.size, LONGEST_ID);
    if (*faults)
        reading.object.fault = bytes_of_text(arena_format(
            scratch, "%.*s: in an annotation%s%.*s, %s", BYTES_ARG(path_name(bytes_of_text(path))),
            id.size ? " with the id " : "", BYTES_ARG(id), faults));
    details_pack(&details->packed, &reading.object);
}

static const int32_t *read_flip_order(CocoDetails *all, Bytes list, Arena *scratch, size_t *count) {
    const double *numbers = read_numbers(all, list, scratch, count);
    if (!numbers || *count > LIMIT_KEY_POINTS)
        return NULL;
    int32_t *order = arena_alloc(scratch, *count * sizeof *order);
    for (size_t i = 0; i < *count; i++)
        order[i] = is_count(numbers[i], LIMIT_KEY_POINTS) ? (int32_t)numbers[i] : -1;
    return flip_order_is_sound(order, (int)*count) ? order : NULL;
}

void coco_details_add_category(CocoDetails *details, Bytes category, Arena *scratch) {
    const char *names[LIMIT_KEY_POINTS];
    size_t count = 0;
    Bytes value;
    if (json_find(category, "keypoints", &value) && json_is_array(value)) {
        JsonItems items = json_items(value);
        while (count < LIMIT_KEY_POINTS && json_next(&items, NULL, &value))
            names[count++] = arena_text(scratch, text_trim(json_text(value, scratch)));
    }
    bool is_explicit = json_find(category, "flip_idx", &value) && !json_is_blank(value);
    if (!count && !is_explicit)
        return;
    details->facts.details |= count ? DETAIL_BIT(DETAIL_POINTS) : 0;
    details->facts.point_count = MAX(details->facts.point_count, (int)count);
    const int32_t *order = is_explicit ? read_flip_order(details, value, scratch, &count)
                                       : flip_order_of_names(names, (int)count, scratch);
    Bytes own = {(const uint8_t *)order, count * sizeof *order};
    if (order && !details->flip_order.size)
        buffer_append(&details->flip_order, own.data, own.size);
    details->has_unknown_flip |= !order || !bytes_equal(own, buffer_bytes(&details->flip_order));
}

Bytes coco_details_flip_order(const CocoDetails *details) {
    bool fits = details->flip_order.size == details->facts.point_count * sizeof(int32_t);
    return fits && !details->has_unknown_flip ? buffer_bytes(&details->flip_order) : (Bytes){0};
}

void coco_details_free(CocoDetails *details) {
    Buffer *buffers[] = {&details->packed, &details->flip_order, &details->outline,
                         &details->numbers, &details->runs};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
