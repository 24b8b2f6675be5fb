#include "source/container/packed_objects.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "base/varint.h"

enum { VERSION = 1, CORNERS_SIZE = 4 * sizeof(float) };

static const char MARK[8] = "stkr-obj";

void packed_objects_describe(const SourceInfo *source, Buffer *json) {
    const ObjectFacts *facts = &source->objects;
    bool are_label = classes_are_of_boxes(source);
    buffer_format(json,
                  "{\"version\":%d,\"details\":%u,\"points\":%d,\"classes\":%zu,\"optional\":%d,"
                  "\"are_label\":%d,\"flip\":[",
                  VERSION, facts->details, facts->point_count, are_label ? source->class_count : 0,
                  source->boxes_are_optional, are_label);
    for (int i = 0; facts->flip_order && i < facts->point_count; i++)
        buffer_format(json, "%s%d", i ? "," : "", facts->flip_order[i]);
    buffer_format(json, "]}");
}

/* -1 unless it is from 0 to `most`. */
static int64_t number_of(Bytes text, int64_t most) {
    int64_t number;
    return text_to_integer(text, &number) && number >= 0 && number <= most ? number : -1;
}

static int64_t member_of(Bytes json, const char *name, int64_t most) {
    Bytes value;
    return json_find(json, name, &value) ? number_of(value, most) : -1;
}

bool packed_objects_tell(Bytes json, Survey *survey, Error *error) {
    if (member_of(json, "version", INT64_MAX) > VERSION)
        return FAIL(error, ERROR_DATA,
                    "its objects were packed by a newer Stoker; upgrade this one");
    int64_t details = member_of(json, "details", DETAIL_BIT(DETAIL_COUNT) - 1);
    int64_t points = member_of(json, "points", LIMIT_KEY_POINTS);
    int64_t classes = member_of(json, "classes", INT64_MAX);
    Catalog *catalog = &survey->catalog;
    int32_t *flips = arena_calloc(&catalog->arena, MAX(points, 0), sizeof *flips);
    int count = 0;
    Bytes list, value;
    bool has_list = json_find(json, "flip", &list);
    for (JsonItems items = json_items(has_list ? list : bytes_of_text("[]"));
         count < points && json_next(&items, NULL, &value);)
        flips[count++] = (int32_t)number_of(value, LIMIT_KEY_POINTS);
    if (details < 0 || points < 0 || classes < 0 ||
        (count && (count != points || !flip_order_is_sound(flips, count))))
        return FAIL(error, ERROR_DATA, "the notes on its objects are damaged; pack it again");
    catalog->header.objects = (ObjectScheme){.details = (uint32_t)details,
                                             .point_count = (uint32_t)points,
                                             .flip_count = count,
                                             .has_boxes = true,
                                             .are_optional = member_of(json, "optional", 1) == 1,
                                             .are_packed = true,
                                             .are_label = member_of(json, "are_label", 1) == 1};
    catalog->flip_order = flips;
    survey->box_classes.count = classes;
    return true;
}

void packed_objects_append(const StoredSample *sample, const ObjectFacts *facts, Buffer *out) {
    varint_append(out, sample->box_count);
    varint_append(out, sample->boxes_are_fractions);
    for (const Box *box = sample->boxes; box < sample->boxes + sample->box_count; box++) {
        buffer_append(out, (float[]){box->x1, box->y1, box->x2, box->y2}, CORNERS_SIZE);
        varint_append(out, zigzag_fold(box->label));
    }
    for (size_t i = 0; facts->details && i < sample->box_count; i++) {
        ObjectDetails details = sample->details ? sample->details[i] : (ObjectDetails){0};
        details.outline.size *= (facts->details & DETAIL_BIT(DETAIL_OUTLINE)) != 0;
        details.point_count *= (facts->details & DETAIL_BIT(DETAIL_POINTS)) != 0;
        details.spoilt &= facts->details;
        details_pack(out, &details);
    }
}

static bool take_box(Bytes *rest, Box *box) {
    float corners[4];
    uint64_t label;
    if (rest->size < sizeof corners)
        return false;
    memcpy(corners, rest->data, sizeof corners);
    *rest = bytes_after(*rest, sizeof corners);
    if (!varint_take(rest, &label))
        return false;
    *box = (Box){corners[0], corners[1], corners[2], corners[3], zigzag_unfold(label)};
    return isfinite(box->x1) && isfinite(box->y1) && isfinite(box->x2) && isfinite(box->y2);
}

bool packed_objects_read(Bytes packed, const ObjectScheme *scheme, Arena *arena,
                         StoredSample *sample, Error *error) {
    uint64_t count = 0, in_fractions = 0;
    bool ok = varint_take(&packed, &count) && varint_take(&packed, &in_fractions) &&
              count <= packed.size / CORNERS_SIZE;
    sample->box_count = ok ? count : 0;
    sample->boxes = arena_alloc(arena, sample->box_count * sizeof *sample->boxes);
    sample->boxes_are_fractions = in_fractions;
    for (size_t i = 0; ok && i < count; i++)
        ok = take_box(&packed, &sample->boxes[i]);
    if (ok && scheme->details)
        ok = (sample->details = details_unpack(packed, count, arena)) != NULL;
    return ok || FAIL(error, ERROR_DATA, "its objects are missing or damaged; pack it again");
}

void packed_objects_append_trailer(Bytes packed, Buffer *out) {
    buffer_append(out, packed.data, packed.size);
    buffer_append(out, &(uint32_t){packed.size}, sizeof(uint32_t));
    buffer_append(out, MARK, sizeof MARK);
}

Bytes packed_objects_take_trailer(Bytes *image) {
    size_t end_size = sizeof(uint32_t) + sizeof MARK;
    if (image->size < end_size ||
        memcmp(image->data + image->size - sizeof MARK, MARK, sizeof MARK) != 0)
        return (Bytes){0};
    size_t size = load_le32(image->data + image->size - end_size);
    if (size > image->size - end_size)
        return (Bytes){0};
    image->size -= end_size + size;
    return (Bytes){image->data + image->size, size};
}
