#include "cli/pack/objects.h"

#include "kernel/masks.h"
#include "source/container/packed_objects.h"

enum { DETECTION_HEADER = 2, DETECTION_OBJECT = 1 + BOX_NUMBERS };

/* Their classes are the next. */
static int field_of_boxes(const TaskItem *item) {
    int field = 0;
    while (item->dataset->schema.origins[field].kind != FROM_BOXES)
        field++;
    return field;
}

Bytes pack_objects_as_label(const TaskItem *item) {
    int field = field_of_boxes(item);
    const Datum *boxes = &item->data[field], *image = &item->data[IMAGE_FIELD];
    const ImageFacts *facts = decoder_facts(item->decoders->items[IMAGE_FIELD]);
    double sides[] = {image->pixels.width ?: facts->width, image->pixels.height ?: facts->height};
    const float *corners = (const float *)boxes->bytes.data;
    const int64_t *classes = (const int64_t *)item->data[field + 1].bytes.data;
    size_t count = boxes->bytes.size / (BOX_NUMBERS * sizeof *corners);
    size_t size = (DETECTION_HEADER + count * DETECTION_OBJECT) * sizeof(float);
    float *labels = arena_alloc(item->arena, size), *end = labels;
    *end++ = DETECTION_HEADER;
    *end++ = DETECTION_OBJECT;
    for (size_t i = 0; i < count; i++) {
        *end++ = (float)classes[i];
        for (int j = 0; j < BOX_NUMBERS; j++)
            *end++ = (float)(*corners++ * (boxes->in_fractions ? 1 : 1 / sides[j % 2]));
    }
    return (Bytes){(const uint8_t *)labels, size};
}

static Bytes outline_of(const uint8_t *mask, Size size, Arena *arena) {
    Buffer runs = {0}, outline = {0};
    uint32_t run = 0;
    uint8_t value = 0;
    for (size_t x = 0; x < (size_t)size.width; x++) {
        for (size_t y = 0; y < (size_t)size.height; y++, run++) {
            if (mask[y * size.width + x] == value)
                continue;
            buffer_append(&runs, &run, sizeof run);
            value = !value;
            run = 0;
        }
    }
    buffer_append(&runs, &run, sizeof run);
    outline_add_runs(&outline, size, (const uint32_t *)runs.data, runs.size / sizeof run);
    Bytes kept = arena_copy(arena, buffer_bytes(&outline));
    buffer_free(&runs);
    buffer_free(&outline);
    return kept;
}

static void take_masks(const MaskSet *set, ObjectDetails *details, Arena *arena) {
    uint8_t *pixels = arena_alloc(arena, (size_t)set->size.width * set->size.height);
    const uint64_t *at = (const uint64_t *)(set + 1);
    for (size_t i = 0; i < set->count; i++) {
        Mask mask = {(MaskChange *)(at + 1), *at};
        at = (const uint64_t *)(mask.changes + mask.count);
        mask_paint(mask, set->size, pixels);
        details[i].outline = outline_of(pixels, set->size, arena);
    }
}

static void take_item(Detail detail, const FieldSpec *field, const void *value,
                      ObjectDetails *details) {
    if (detail == DETAIL_POINTS) {
        details->points = value;
        details->point_count = (int)field->shape[0];
    } else if (detail == DETAIL_AREA) {
        details->area = *(const float *)value;
        details->has_area = true;
    } else {
        *(detail == DETAIL_CROWD ? &details->is_crowd : &details->is_difficult) =
            *(const int64_t *)value;
    }
}

static StoredSample transformed_objects(const TaskItem *item) {
    const Schema *schema = &item->dataset->schema;
    int boxes = field_of_boxes(item);
    const float *corners = (const float *)item->data[boxes].bytes.data;
    const int64_t *classes = (const int64_t *)item->data[boxes + 1].bytes.data;
    size_t count = item->data[boxes + 1].bytes.size / sizeof *classes;
    ObjectDetails *details = arena_calloc(item->arena, count, sizeof *details);
    StoredSample sample = {.boxes = arena_alloc(item->arena, count * sizeof(Box)),
                           .box_count = count,
                           .details = details};
    for (size_t i = 0; i < count; i++, corners += BOX_NUMBERS)
        sample.boxes[i] = (Box){corners[0], corners[1], corners[2], corners[3], classes[i]};
    for (int number = boxes + 2; number < schema->spec.count; number++) {
        const Origin *origin = &schema->origins[number];
        const FieldSpec *field = &schema->spec.fields[number];
        const uint8_t *items = item->data[number].bytes.data;
        if (origin->kind == FROM_DETAIL && origin->detail == DETAIL_OUTLINE)
            take_masks((const MaskSet *)items, details, item->arena);
        else
            for (size_t i = 0; origin->kind == FROM_DETAIL && i < count; i++)
                take_item(origin->detail, field, items + i * field_item_size(field), &details[i]);
    }
    return sample;
}

void pack_objects_append(const TaskItem *item, Buffer *out) {
    const Dataset *dataset = item->dataset;
    StoredSample sample =
        dataset->settings->transform.code ? transformed_objects(item) : *item->stored;
    packed_objects_append(&sample, &source_info(dataset->source)->objects, out);
}
