/* A result is the class, the key, the reals and the fields, each behind its size, and then the
 * image. */
#include "cli/pack/sample.h"

#include "codec/encode.h"

enum { DETECTION_HEADER = 2, DETECTION_OBJECT = 5 };

bool pack_check_pipeline(const Dataset *dataset, Error *error) {
    const SourceInfo *source = source_info(dataset->source);
    const PlanInfo *plan = plan_info(dataset->plan);
    if (source->payload == PAYLOAD_ARRAY)
        return FAIL(error, ERROR_USAGE, "%s: its rows are not images, and can't be packed",
                    dataset->settings->source.names.items[0]);
    if (source->has_masks)
        return FAIL(error, ERROR_USAGE,
                    "--mask: pack does not store masks; leave it out, and give it when reading");
    if (dataset->settings->transform.code && (plan->has_views || plan->views[0].finish_is_left ||
                                              plan->views[0].finish.dtype != DTYPE_U8))
        return FAIL(error, ERROR_USAGE,
                    "--transform: pack stores one 8-bit image a sample; leave out ToTensor, "
                    "Normalize, Views, erasing and mixing");
    return true;
}

static void append_sized(Buffer *result, Bytes bytes) {
    buffer_append(result, &bytes.size, sizeof bytes.size);
    buffer_append(result, bytes.data, bytes.size);
}

static Bytes take_sized(Bytes *rest) {
    Bytes bytes = {.data = rest->data + sizeof bytes.size};
    memcpy(&bytes.size, rest->data, sizeof bytes.size);
    *rest = (Bytes){bytes.data + bytes.size, rest->size - sizeof bytes.size - bytes.size};
    return bytes;
}

PackSample pack_sample_view(Bytes result, int field_count) {
    PackSample sample = {0};
    memcpy(&sample.label, take_sized(&result).data, sizeof sample.label);
    sample.key = take_sized(&result);
    sample.reals = take_sized(&result);
    for (int i = 0; i < field_count; i++)
        sample.fields[i] = take_sized(&result);
    sample.image = result;
    return sample;
}

/* A sample's boxes, in units of which the image has `width` by `height`. */
typedef struct {
    const Box *boxes;
    size_t count;
    float width, height;
} Objects;

static Objects objects_in_units(Objects objects, float width, float height, Arena *arena) {
    Box *boxes = arena_alloc(arena, objects.count * sizeof *boxes);
    double x = (double)width / objects.width, y = (double)height / objects.height;
    for (size_t i = 0; i < objects.count; i++) {
        Box box = objects.boxes[i];
        boxes[i] = (Box){box.x1 * x, box.y1 * y, box.x2 * x, box.y2 * y, box.label};
    }
    return (Objects){boxes, objects.count, width, height};
}

static Bytes detection_labels(Objects objects, Arena *arena) {
    size_t size = (DETECTION_HEADER + objects.count * DETECTION_OBJECT) * sizeof(float);
    float *labels = arena_alloc(arena, size), *end = labels + DETECTION_HEADER;
    labels[0] = DETECTION_HEADER;
    labels[1] = DETECTION_OBJECT;
    objects = objects_in_units(objects, 1, 1, arena);
    for (const Box *box = objects.boxes; box < objects.boxes + objects.count; box++) {
        float object[DETECTION_OBJECT] = {(float)box->label, box->x1, box->y1, box->x2, box->y2};
        end = mempcpy(end, object, sizeof object);
    }
    return (Bytes){(const uint8_t *)labels, size};
}

static bool transform(const Dataset *dataset, const SweepItem *item, Objects *objects, Image *image,
                      Error *error) {
    const ImageFacts *facts = decoder_facts(item->decoder);
    *objects = objects_in_units(*objects, facts->width, facts->height, item->arena);
    Transformed result;
    if (!sweep_transform(dataset, item, objects->boxes, objects->count, &result, error))
        return false;
    *image = result.first_view;
    *objects = (Objects){result.boxes, result.box_count, image->width, image->height};
    return true;
}

static void append_description(const Dataset *dataset, const SweepItem *item, Objects objects,
                               Buffer *result) {
    const SourceInfo *source = source_info(dataset->source);
    const Sample *sample = item->sample;
    int64_t label = source->label_kind == LABEL_CLASS ? sample->label : 0;
    Bytes reals = {0};
    if (source->has_boxes)
        reals = detection_labels(objects, item->arena);
    else if (pack_has_reals(source))
        reals = (Bytes){(const uint8_t *)sample->labels, source->label_width * sizeof(float)};
    append_sized(result, (Bytes){(const uint8_t *)&label, sizeof label});
    append_sized(result, sample->key);
    append_sized(result, reals);
    for (int i = 0; i < dataset->settings->transform.emit.field_count; i++)
        append_sized(result, sample->fields[i]);
}

/* The header is read even where bytes are only copied, so that nothing but images is packed. */
bool pack_sample_make(const Dataset *dataset, const SweepItem *item, Buffer *result, Error *error) {
    const Sample *sample = item->sample;
    if (!sweep_open_image(item, error))
        return false;
    const ImageFacts *facts = decoder_facts(item->decoder);
    Objects objects = {sample->boxes, sample->box_count, 1, 1};
    if (!sample->boxes_are_fractions)
        objects = (Objects){sample->boxes, sample->box_count, facts->width, facts->height};
    Image transformed = {0};
    if (dataset->settings->transform.code &&
        !transform(dataset, item, &objects, &transformed, error))
        return false;

    append_description(dataset, item, objects, result);
    if (transformed.pixels)
        return encode_jpeg(&transformed, (int)dataset->settings->command.quality, result, error);
    if (sample->pixels.pixels)
        return encode_png(&sample->pixels, result, error);
    buffer_append(result, sample->data.data, sample->data.size);
    return true;
}
