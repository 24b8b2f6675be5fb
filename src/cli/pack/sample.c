/* A result is the class, the key, the reals, the objects, the requested fields and the image, each
 * after its size. */
#include "cli/pack/sample.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "cli/pack/objects.h"
#include "codec/encode.h"

/* A tar's members are told apart without regard to letter case. */
static bool check_names(const SourceSettings *settings, Error *error) {
    for (int i = 0; i < settings->field_count; i++) {
        const FieldRequest *field = &settings->fields[i];
        for (int j = 0; j < i; j++) {
            if (settings->fields[j].role != ROLE_CELL &&
                strcasecmp(field->name, settings->fields[j].name) == 0)
                return FAIL(error, ERROR_USAGE, "%s: '%s' and '%s' would be one member; rename one",
                            field->option, settings->fields[j].name, field->name);
        }
    }
    return true;
}

bool pack_check_dataset(const Dataset *dataset, Error *error) {
    const PlanInfo *plan = plan_info(dataset->plan);
    const ViewFinish *finish = &plan->views[0].finish;
    if (source_info(dataset->source)->payload == PAYLOAD_ARRAY)
        return FAIL(error, ERROR_USAGE, "%s: its rows are not images, and can't be packed",
                    dataset->settings->source.names.items[0]);
    if (plan->has_views || plan->mixing.choice_count || finish->erasing.probability > 0 ||
        finish->dtype != dataset_spec(dataset)->fields[IMAGE_FIELD].dtype ||
        plan->views[0].normalises)
        return FAIL(error, ERROR_USAGE,
                    "--transform: pack stores one image a sample, in the type that it has; leave "
                    "out ToTensor, "
                    "Normalize, Views, erasing and mixing");
    return check_names(&dataset->source_settings, error);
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
    sample.objects = take_sized(&result);
    for (int i = 0; i < field_count; i++)
        sample.fields[i] = take_sized(&result);
    sample.image = take_sized(&result);
    return sample;
}

static Bytes reals_of(const TaskItem *item) {
    const Schema *schema = &item->dataset->schema;
    const SourceInfo *source = source_info(schema->source);
    if (classes_are_of_boxes(source))
        return schema->has_boxes ? pack_objects_as_label(item) : (Bytes){0};
    return pack_has_reals(source) ? item->data[schema->label].bytes : (Bytes){0};
}

static void append_numbers(const FieldSpec *field, Bytes values, Buffer *out) {
    buffer_format(out, "%s", field->rank ? "[" : "");
    for (size_t i = 0; i < values.size / dtype_size(field->dtype); i++) {
        if (field->dtype == DTYPE_I64)
            buffer_format(out, "%s%" PRId64, i ? ", " : "", ((const int64_t *)values.data)[i]);
        else if (isnan(((const float *)values.data)[i]))
            buffer_format(out, "%sNaN", i ? ", " : "");
        else
            buffer_format(out, "%s%.9g", i ? ", " : "", ((const float *)values.data)[i]);
    }
    buffer_format(out, "%s", field->rank ? "]" : "");
}

/* A file that no transform has changed is copied. Of the others, only a photo that isn't raw loses
 * anything. */
static bool append_value(const TaskItem *item, int number, Buffer *out, Error *error) {
    const Settings *settings = item->dataset->settings;
    const FieldSpec *field = &dataset_spec(item->dataset)->fields[number];
    const Datum *datum = &item->data[number];
    if (datum->pixels.pixels && settings->transform.code && field_traits(field)->is_photo &&
        settings->transform.color != COLOR_RAW)
        return encode_jpeg(&datum->pixels, (int)settings->command.quality, out, error);
    if (datum->pixels.pixels)
        return encode_exactly(&datum->pixels, item->arena, out, error);
    if (field_traits(field)->form == FORM_NUMBERS)
        append_numbers(field, datum->bytes, out);
    else if (datum->bytes.size)
        buffer_append(out, datum->bytes.data, datum->bytes.size);
    return true;
}

static bool append_field(const TaskItem *item, int number, Buffer *result, Error *error) {
    size_t start = result->size, size;
    buffer_extend(result, sizeof size);
    if (!append_value(item, number, result, error))
        return false;
    size = result->size - start - sizeof size;
    memcpy(result->data + start, &size, sizeof size);
    return true;
}

/* Headers are read even where bytes are only copied, so that nothing but images is packed. */
bool pack_sample_make(const TaskItem *item, Buffer *result, Error *error) {
    const Dataset *dataset = item->dataset;
    const SourceSettings *kept = &dataset->source_settings;
    if (!decoders_open(item->decoders, item->data, (Bytes){0}, error) ||
        (dataset->settings->transform.code && !task_transform(item, error)))
        return false;
    int64_t label =
        source_info(dataset->source)->label_kind == LABEL_CLASS ? item->stored->label : 0;
    append_sized(result, (Bytes){(const uint8_t *)&label, sizeof label});
    append_sized(result, item->stored->key);
    append_sized(result, reals_of(item));
    Buffer objects = {0};
    if (dataset->schema.has_boxes)
        pack_objects_append(item, &objects);
    append_sized(result, buffer_bytes(&objects));
    buffer_free(&objects);
    for (int i = 0; i < kept->field_count; i++) {
        if (!append_field(item, schema_field_of(&dataset->schema, &kept->fields[i]), result, error))
            return false;
    }
    return append_field(item, IMAGE_FIELD, result, error);
}
