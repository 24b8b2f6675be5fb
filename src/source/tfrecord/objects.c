#include "source/tfrecord/objects.h"

#include <math.h>

#include "base/text.h"
#include "source/tfrecord/example.h"

typedef enum { X_MIN, Y_MIN, X_MAX, Y_MAX, CLASS, AREA, CROWD, DIFFICULT, KEY_COUNT } Key;

#define OBJECT "image/object/"
#define CLASS_TEXT OBJECT "class/text"
/* TensorFlow Datasets' rows of ymin, xmin, ymax and xmax. */
#define CORNER_ROWS "objects/bbox"

static const struct {
    const char *names[4];
    unsigned detail;
} KEYS[KEY_COUNT] = {
    [X_MIN] = {{OBJECT "bbox/xmin"}, 0},
    [Y_MIN] = {{OBJECT "bbox/ymin"}, 0},
    [X_MAX] = {{OBJECT "bbox/xmax"}, 0},
    [Y_MAX] = {{OBJECT "bbox/ymax"}, 0},
    [CLASS] = {{OBJECT "class/label", OBJECT "bbox/label", "objects/label"}, 0},
    [AREA] = {{OBJECT "area", "objects/area"}, DETAIL_BIT(DETAIL_AREA)},
    [CROWD] = {{OBJECT "is_crowd", "objects/is_crowd"}, DETAIL_BIT(DETAIL_CROWD)},
    [DIFFICULT] = {{OBJECT "difficult", "objects/is_difficult"}, DETAIL_BIT(DETAIL_DIFFICULT)},
};

/* Corners are fractions of the image, which may lie somewhat outside it; some tools write pixels.
 */
static const double LARGEST_FRACTION = 3;

static const Member *find_key(const Members *members, Key key) {
    const Member *found = NULL;
    for (const char *const *name = KEYS[key].names; *name && !found; name++)
        found = members_find(members, bytes_of_text(*name));
    return found;
}

static Lines class_texts(const Members *members) {
    Lines texts = {0};
    Error unwanted;
    if (!example_read_text(members, bytes_of_text(CLASS_TEXT), &texts.rest, &unwanted) ||
        (texts.rest.size && memchr(texts.rest.data, '\0', texts.rest.size)))
        texts.rest = (Bytes){0};
    return texts;
}

bool example_survey_objects(const Members *members, Survey *survey) {
    if (!find_key(members, X_MIN) && !members_find(members, bytes_of_text(CORNER_ROWS)))
        return false;
    ObjectScheme *scheme = &survey->catalog.header.objects;
    scheme->has_boxes = scheme->are_optional = true;
    for (Key key = 0; key < KEY_COUNT; key++)
        scheme->details |= find_key(members, key) ? KEYS[key].detail : 0;
    FeatureNumbers classes;
    Error unwanted;
    if (!example_read_numbers(members, find_key(members, CLASS), &classes, &unwanted))
        return true;
    Lines texts = class_texts(members);
    for (size_t i = 0;; i++) {
        Bytes name = {0};
        if (!lines_next(&texts, &name) && i >= classes.count)
            return true;
        double number = i < classes.count ? classes.values[i] : -1;
        if (!classes.count || (number >= 0 && number < 0x1p53))
            box_classes_add(&survey->box_classes, (int64_t)number, name);
    }
}

static bool read_corner_rows(const Members *members, FeatureNumbers *lists, Error *error) {
    static const Key ORDER[] = {Y_MIN, X_MIN, Y_MAX, X_MAX};
    FeatureNumbers rows;
    if (!example_read_numbers(members, members_find(members, bytes_of_text(CORNER_ROWS)), &rows,
                              error))
        return false;
    size_t count = rows.count / COUNT_OF(ORDER);
    for (size_t place = 0; place < COUNT_OF(ORDER); place++) {
        double *values = arena_alloc(members->arena, count * sizeof *values);
        for (size_t i = 0; i < count; i++)
            values[i] = rows.values[i * COUNT_OF(ORDER) + place];
        lists[ORDER[place]] = (FeatureNumbers){values, count};
    }
    return rows.count % COUNT_OF(ORDER) == 0 ||
           FAIL(error, ERROR_DATA, "its " CORNER_ROWS " is not four numbers for each object");
}

static bool read_lists(const Members *members, FeatureNumbers *lists, Error *error) {
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (!example_read_numbers(members, find_key(members, key), &lists[key], error))
            return false;
    }
    if (!find_key(members, X_MIN) && !read_corner_rows(members, lists, error))
        return false;
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (lists[key].count != lists[X_MIN].count && (key < CLASS || lists[key].count))
            return FAIL(error, ERROR_DATA, "has %zu of %s, but %zu of %s", lists[X_MIN].count,
                        KEYS[X_MIN].names[0], lists[key].count, KEYS[key].names[0]);
    }
    return true;
}

static bool take_classes(const Members *members, const Catalog *catalog, FeatureNumbers classes,
                         StoredSample *sample, Error *error) {
    Lines texts = catalog->header.objects.are_by_name ? class_texts(members) : (Lines){0};
    for (size_t i = 0; i < sample->box_count; i++) {
        Bytes name;
        int64_t *label = &sample->boxes[i].label;
        if (catalog->header.objects.are_by_name) {
            if (!lines_next(&texts, &name))
                return FAIL(error, ERROR_DATA, "an object has no " CLASS_TEXT);
            if (!class_number_find(catalog->class_names, catalog->header.name_count, name, label,
                                   error))
                return false;
        } else if (classes.count) {
            double number = classes.values[i];
            if (!(fabs(number) < 0x1p53) || number != floor(number))
                return FAIL(error, ERROR_DATA, "an object has the class %g", number);
            *label = (int64_t)number;
        }
    }
    return true;
}

static bool read_objects(const Members *members, const Catalog *catalog, int64_t usual_class,
                         StoredSample *sample, Error *error) {
    FeatureNumbers lists[KEY_COUNT];
    if (!read_lists(members, lists, error))
        return false;
    size_t count = sample->box_count = lists[X_MIN].count;
    ObjectDetails *details = arena_calloc(members->arena, count, sizeof *details);
    sample->boxes = arena_alloc(members->arena, count * sizeof *sample->boxes);
    sample->details = details;
    sample->boxes_are_fractions = true;
    for (size_t i = 0; i < count; i++) {
        float values[KEY_COUNT];
        for (Key key = 0; key < KEY_COUNT; key++) {
            values[key] = lists[key].count ? (float)lists[key].values[i] : 0;
            if (!isfinite(values[key]))
                return FAIL(error, ERROR_DATA, "its %s is %g", KEYS[key].names[0], values[key]);
        }
        sample->boxes[i] =
            (Box){values[X_MIN], values[Y_MIN], values[X_MAX], values[Y_MAX], usual_class};
        sample->boxes_are_fractions &= MAX(values[X_MAX], values[Y_MAX]) <= LARGEST_FRACTION;
        details[i] = (ObjectDetails){.area = values[AREA],
                                     .has_area = lists[AREA].count > 0,
                                     .is_crowd = values[CROWD] != 0,
                                     .is_difficult = values[DIFFICULT] != 0};
    }
    return take_classes(members, catalog, lists[CLASS], sample, error);
}

void example_read_objects(const Members *members, const Catalog *catalog, const StoredLabel *label,
                          StoredSample *sample) {
    Error fault;
    if (read_objects(members, catalog, label->kind == STORED_INTEGER ? label->integer : 0, sample,
                     &fault))
        return;
    sample->box_count = 0;
    sample->box_fault = arena_text(members->arena, bytes_of_text(fault.message));
}
