#include "source/coco/coco_file.h"

#include <inttypes.h>
#include <math.h>

#include "base/bounds.h"
#include "base/json.h"
#include "base/text.h"
#include "io/json_walk.h"

static CocoText keep_text(CocoFile *coco, Bytes text) {
    buffer_append(&coco->text, text.data, text.size);
    return (CocoText){coco->text.size - text.size, text.size};
}

/* Some tools write numbers as strings. */
static Bytes scalar(CocoFile *coco, Bytes value) {
    return text_trim(json_text(value, &coco->scratch));
}

static size_t intern_id(CocoFile *coco, Bytes value) {
    Bytes id = scalar(coco, value);
    int64_t number;
    if (memchr(id.data, '.', id.size) && text_to_integer(id, &number))
        id = bytes_of_text(arena_format(&coco->scratch, "%" PRId64, number));
    return name_table_add(&coco->ids, id);
}

static bool read_category_number(CocoFile *coco, Bytes value, int64_t *number, Error *error) {
    return (text_to_integer(scalar(coco, value), number) && *number >= 0 &&
            *number < LIMIT_EXPANDED_NAMES) ||
           FAIL(error, ERROR_DATA, "a category's id must be a whole number from 0 to %d",
                LIMIT_EXPANDED_NAMES - 1);
}

static bool add_image(CocoFile *coco, Bytes object, Error *error) {
    Bytes id;
    if (!json_find(object, "id", &id))
        return FAIL(error, ERROR_DATA, "an image has no \"id\"");
    CocoImage image = {intern_id(coco, id), keep_text(coco, object)};
    buffer_append(&coco->images, &image, sizeof image);
    return true;
}

static bool add_category(CocoFile *coco, Bytes object, Error *error) {
    Bytes value;
    CocoCategory category = {0};
    if (!json_find(object, "id", &value))
        return FAIL(error, ERROR_DATA, "a category has no \"id\"");
    if (!read_category_number(coco, value, &category.number, error))
        return false;
    if (json_find(object, "name", &value))
        category.name = keep_text(coco, scalar(coco, value));
    coco_details_add_category(&coco->details, object, &coco->scratch);
    buffer_append(&coco->categories, &category, sizeof category);
    return true;
}

/* The sums are in single precision, as torchvision's are. */
static bool read_box(CocoFile *coco, Bytes array, Box *box, Error *error) {
    float sides[4];
    size_t count = 0;
    bool ok = json_is_array(array);
    JsonItems items = json_items(array);
    for (Bytes value; ok && json_next(&items, NULL, &value);) {
        double number = 0;
        ok = count < 4 && text_to_real(scalar(coco, value), &number) && fabs(number) < 1e9;
        if (ok)
            sides[count++] = (float)number;
    }
    if (!ok || count != 4)
        return FAIL(error, ERROR_DATA, "a \"bbox\" is not four numbers: x, y, width, height");
    *box = (Box){sides[0], sides[1], sides[0] + sides[2], sides[1] + sides[3], 0};
    return true;
}

static bool add_annotation(CocoFile *coco, Bytes object, Error *error) {
    enum { IMAGE_ID, BBOX, CATEGORY_ID, CAPTION, ID, MEMBER_COUNT };
    static const char *const NAMES[] = {"image_id", "bbox", "category_id", "caption", "id"};
    Bytes members[MEMBER_COUNT] = {0}, details[DETAIL_COUNT] = {0};
    JsonItems items = json_items(object);
    for (Bytes name, value; json_next(&items, &name, &value);) {
        name = json_text(name, &coco->scratch);
        for (int i = 0; i < MEMBER_COUNT; i++)
            members[i] = bytes_are(name, NAMES[i]) ? value : members[i];
        for (int i = 0; i < DETAIL_COUNT; i++)
            details[i] = bytes_are(name, COCO_DETAIL_NAMES[i]) ? value : details[i];
    }
    CocoKind kind = !json_is_blank(members[BBOX]) ? COCO_BOX
                    : members[CAPTION].size       ? COCO_CAPTION
                                                  : COCO_CLASS;
    if (!members[IMAGE_ID].size || (kind != COCO_CAPTION && !members[CATEGORY_ID].size))
        return FAIL(error, ERROR_DATA, "an annotation has no \"%s\"",
                    NAMES[members[IMAGE_ID].size ? CATEGORY_ID : IMAGE_ID]);
    CocoAnnotation annotation = {intern_id(coco, members[IMAGE_ID]), .kind = kind};
    if (kind == COCO_CAPTION)
        annotation.caption = keep_text(coco, json_text(members[CAPTION], &coco->scratch));
    else if ((kind == COCO_BOX && !read_box(coco, members[BBOX], &annotation.box, error)) ||
             !read_category_number(coco, members[CATEGORY_ID], &annotation.box.label, error))
        return false;
    size_t start = coco->details.packed.size;
    if (kind == COCO_BOX)
        coco_details_add(&coco->details, details, coco->path, members[ID], &coco->scratch);
    annotation.details = (CocoText){start, coco->details.packed.size - start};
    coco->counts[kind]++;
    buffer_append(&coco->annotations, &annotation, sizeof annotation);
    return true;
}

static bool add_element(void *context, Bytes section, Bytes element, Error *error) {
    static const struct {
        const char *name;
        bool (*add)(CocoFile *coco, Bytes object, Error *error);
    } SECTIONS[] = {
        {"annotations", add_annotation}, {"images", add_image}, {"categories", add_category}};
    CocoFile *coco = context;
    arena_reset(&coco->scratch);
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (json_string_is(section, SECTIONS[i].name))
            return SECTIONS[i].add(coco, element, error);
    }
    return true;
}

bool coco_file_read(const char *path, Timeout timeout, CocoFile *coco, Error *error) {
    coco->path = path;
    buffer_reserve(&coco->text, 0);
    return json_walk(path, timeout, add_element, coco, error) &&
           (coco->images.size ||
            FAIL(error, ERROR_DATA, "%s: lists no \"images\", as a COCO file must", path));
}

void coco_file_free(CocoFile *coco) {
    name_table_free(&coco->ids);
    buffer_free(&coco->images);
    buffer_free(&coco->annotations);
    buffer_free(&coco->categories);
    buffer_free(&coco->text);
    coco_details_free(&coco->details);
    arena_free(&coco->scratch);
}
