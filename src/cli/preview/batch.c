#include "cli/preview/batch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum { SHOWN_LABELS = 4, LONGEST_TEXT = 120 };

/* One row of a batch. */
typedef struct {
    const stoker_batch *batch;
    uint32_t number;
    const Dataset *dataset;
    const SlotLayout *layout;
    Arena *arena;
} SheetRow;

/* That row's share of a field, which may be stacked, ragged or listed. */
typedef struct {
    const uint8_t *data; /* NULL where the batch has no such field */
    stoker_dtype dtype;
    int64_t shape[STOKER_MAX_RANK];
} RowValues;

static float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* With its fields moved to a float's places, it is off only by the exponents' bias. */
static double real_of_half(uint32_t bits) {
    if ((bits & 0x7c00) == 0x7c00)
        return NAN;
    return float_of_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112;
}

/* Of the types that images and the fields drawn here can have. An absent field is 0. */
static double element(const RowValues *part, size_t index) {
    const void *data = part->data;
    if (!data)
        return 0;
    switch (part->dtype) {
    case STOKER_F16:
        return real_of_half(((const uint16_t *)data)[index]);
    case STOKER_BF16:
        return float_of_bits((uint32_t)((const uint16_t *)data)[index] << 16);
    case STOKER_F32:
        return ((const float *)data)[index];
    case STOKER_U16:
        return ((const uint16_t *)data)[index];
    case STOKER_I64:
        return (double)((const int64_t *)data)[index];
    case STOKER_I32:
        return ((const int32_t *)data)[index];
    default:
        return part->data[index];
    }
}

static const stoker_tensor *find(const SheetRow *row, const char *name, const char *suffix) {
    return stoker_batch_find(row->batch, arena_format(row->arena, "%s%s", name, suffix));
}

/* What lies at `index` of a tensor's first axis. */
static RowValues slice(const stoker_tensor *tensor, int64_t index) {
    size_t size = tensor->shape[0] ? tensor->size / tensor->shape[0] : 0;
    RowValues part = {(const uint8_t *)tensor->data + index * size, tensor->dtype, {1}};
    memcpy(part.shape, tensor->shape + 1, (tensor->rank - 1) * sizeof *part.shape);
    return part;
}

static RowValues values_of(const SheetRow *row, const char *name) {
    const stoker_tensor *stacked = find(row, name, "");
    const stoker_tensor *values = find(row, name, ".values");
    const stoker_tensor *offsets = find(row, name, ".offsets");
    const stoker_tensor *shapes = find(row, name, ".shapes");
    if (stacked)
        return slice(stacked, row->number);
    if (!values || !offsets)
        return (RowValues){0};
    const int64_t *span = (const int64_t *)offsets->data + row->number;
    RowValues part = slice(values, span[0]);
    part.shape[0] = span[1] - span[0];
    if (shapes) {
        RowValues shape = slice(shapes, row->number);
        for (int axis = 0; axis < shape.shape[0]; axis++)
            part.shape[axis] = (int64_t)element(&shape, axis);
    }
    return part;
}

/* One row's pixels, with steps in elements. */
typedef struct {
    RowValues values;
    int width, height; /* without padding */
    int channels;
    size_t column_step, row_step, band_step;
} PixelGrid;

static PixelGrid plane_of(const SheetRow *row, const BatchField *field) {
    PixelGrid plane = {.values = values_of(row, field->name)};
    const int64_t *shape = plane.values.shape, *sides = shape + field->height_axis;
    bool is_planar = field->height_axis > 0;
    plane.channels = field->rank < 3 ? 1 : (int)shape[is_planar ? 0 : 2];
    plane.column_step = is_planar ? 1 : plane.channels;
    plane.row_step = plane.column_step * sides[1];
    plane.band_step = is_planar ? sides[0] * sides[1] : 1;
    const BatchField *size_field = row->layout->views[field->view].size;
    RowValues size = size_field ? values_of(row, size_field->name) : (RowValues){0};
    plane.height = size.data ? (int)element(&size, 0) * field->scale : (int)sides[0];
    plane.width = size.data ? (int)element(&size, 1) * field->scale : (int)sides[1];
    return plane;
}

static double value_at(const PixelGrid *plane, int x, int y, int band) {
    return element(&plane->values,
                   y * plane->row_step + x * plane->column_step + band * plane->band_step);
}

static int compare_floats(const void *a, const void *b) {
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* What shows each of the first three bands from its 2nd percentile to its 98th, so that a few hot
 * pixels don't darken the rest; or where those are equal, from its lowest value to its highest. */
static ViewFinish stretch_of(const PixelGrid *plane, Arena *arena) {
    enum { MOST_VALUES = 1 << 14, LEFT_OUT = 50 };
    size_t pixels = (size_t)plane->width * plane->height, step = pixels / MOST_VALUES | 1;
    float *values = arena_alloc(arena, DIVIDE_UP(pixels, step) * sizeof *values);
    ViewFinish finish = {.scale = {1, 1, 1}};
    for (int band = 0; band < MIN(plane->channels, 3); band++) {
        size_t count = 0;
        for (size_t i = 0; i < pixels; i += step) {
            values[count] =
                (float)value_at(plane, (int)(i % plane->width), (int)(i / plane->width), band);
            count += isfinite(values[count]) != 0;
        }
        qsort(values, count, sizeof *values, compare_floats);
        size_t low = count / LEFT_OUT;
        if (count && values[low] == values[count - 1 - low])
            low = 0;
        finish.bias[band] = count ? values[low] : 0;
        if (count && values[count - 1 - low] > values[low])
            finish.scale[band] = values[count - 1 - low] / 255 - values[low] / 255;
    }
    return finish;
}

static Image restore_picture(const SheetRow *row, const BatchField *field, const FieldSpec *spec) {
    PixelGrid plane = plane_of(row, field);
    ViewFinish finish = field_is_plain(spec)
                            ? stretch_of(&plane, row->arena)
                            : plan_info(row->dataset->plan)->views[field->view].finish;
    Image image = image_alloc(row->arena, plane.width, plane.height, 3);
    for (int c = 0; c < 3; c++) {
        int band = MIN(c, plane.channels - 1);
        for (int y = 0; y < image.height; y++) {
            for (int x = 0; x < image.width; x++) {
                double value =
                    (value_at(&plane, x, y, band) - finish.bias[band]) / finish.scale[band];
                image_row(&image, y)[3 * x + c] = (uint8_t)lround(fmin(fmax(value, 0), 255));
            }
        }
    }
    return image;
}

/* At the image's size. Classes past a byte share the colours of lower ones. */
static Image restore_tint(const SheetRow *row, const BatchField *field) {
    PixelGrid plane = plane_of(row, field);
    Image tint =
        image_alloc(row->arena, plane.width / field->scale, plane.height / field->scale, 1);
    for (int y = 0; y < tint.height; y++) {
        for (int x = 0; x < tint.width; x++) {
            int64_t label = (int64_t)value_at(&plane, x * field->scale, y * field->scale, 0);
            image_row(&tint, y)[x] =
                (uint8_t)(label <= UINT8_MAX ? label : 1 + label % (UINT8_MAX - 1));
        }
    }
    return tint;
}

/* Later objects cover earlier ones. Padded masks are larger than the picture. */
static Image restore_instances(const SheetRow *row, const char *name, const Picture *picture) {
    const stoker_tensor *all = find(row, name, ".values");
    Image numbers = image_alloc(row->arena, picture->pixels.width, picture->pixels.height, 1);
    memset(numbers.pixels, 0, numbers.stride * numbers.height);
    size_t width = all->rank > 1 ? all->shape[2] : numbers.width;
    size_t height = all->rank > 1 ? all->shape[1] : numbers.height;
    const uint8_t *mask = values_of(row, name).data;
    for (size_t i = 0; i < picture->box_count; i++, mask += width * height) {
        for (int y = 0; y < numbers.height; y++) {
            for (int x = 0; x < numbers.width; x++) {
                if (mask[y * width + x])
                    image_row(&numbers, y)[x] = (uint8_t)(1 + i % (UINT8_MAX - 1));
            }
        }
    }
    return numbers;
}

static void restore_boxes(const SheetRow *row, const char *name, const char *classes,
                          Picture *picture) {
    RowValues corners = values_of(row, name), labels = values_of(row, classes);
    picture->box_count = corners.shape[0];
    Box *boxes = arena_calloc(row->arena, picture->box_count, sizeof *boxes);
    for (size_t i = 0; i < picture->box_count; i++) {
        const float *at = (const float *)corners.data + BOX_NUMBERS * i;
        boxes[i] = (Box){at[0], at[1], at[2], at[3], (int64_t)element(&labels, i)};
    }
    picture->boxes = boxes;
}

/* The classes are the first field that follows the boxes. */
static void restore_objects(const SheetRow *row, const ViewFields *view, Picture *picture) {
    const SampleSpec *spec = dataset_spec(row->dataset);
    for (int i = 0; i < spec->count; i++) {
        const FieldSpec *field = &spec->fields[i];
        if (!field->objects)
            continue;
        const char *name = view->fields[i]->name;
        if (!picture->boxes) {
            restore_boxes(row, view->fields[field->objects]->name, name, picture);
        } else if (field_traits(field)->form == FORM_OUTLINES) {
            picture->instances = restore_instances(row, name, picture);
        } else if (field_traits(field)->form == FORM_POINTS) {
            picture->points = (const KeyPoint *)arena_text(
                row->arena,
                (Bytes){values_of(row, name).data, picture->box_count * field_item_size(field)});
            picture->point_count = field->shape[0];
        }
    }
}

/* The first categorical field tints the image, and each later one a copy of it. */
static void add_pictures(const SheetRow *row, const ViewFields *view, PreviewSample *sample) {
    const SampleSpec *spec = dataset_spec(row->dataset);
    Picture *image = &sample->pictures[sample->picture_count];
    for (int i = 0; i < spec->count; i++) {
        if (!field_is_pixels(&spec->fields[i]))
            continue;
        bool is_tint = field_traits(&spec->fields[i])->is_categorical;
        Picture *picture = image;
        if (!is_tint || image->tint.pixels) {
            int shown = is_tint ? IMAGE_FIELD : i;
            picture = &sample->pictures[sample->picture_count++];
            picture->pixels = restore_picture(row, view->fields[shown], &spec->fields[shown]);
        }
        if (is_tint)
            picture->tint = restore_tint(row, view->fields[i]);
    }
    restore_objects(row, view, image);
}

static void describe_label(const SheetRow *row, Buffer *caption) {
    const SourceInfo *source = source_info(row->dataset->source);
    RowValues label = values_of(row, "label");
    if (row->dataset->schema.label < 0)
        return;
    if (label.dtype == STOKER_I64) {
        buffer_format(caption, " %s",
                      preview_class_name(source, (int64_t)element(&label, 0), row->arena));
        return;
    }
    bool has_weights = source->label_kind == LABEL_CLASS || source->is_multi_hot; /* a class each */
    for (int64_t i = 0, shown = 0; i < label.shape[0] && shown < SHOWN_LABELS; i++) {
        double value = element(&label, i);
        if (!has_weights)
            buffer_format(caption, " %g", value);
        else if (value == 1 && source->is_multi_hot)
            buffer_format(caption, " %s", preview_class_name(source, i, row->arena));
        else if (value > 0)
            buffer_format(caption, " %.0f%% %s", 100 * value,
                          preview_class_name(source, i, row->arena));
        shown += !has_weights || value > 0;
    }
}

static void describe_value(const SheetRow *row, const FieldSpec *field, Buffer *caption) {
    const RoleTraits *role = field_traits(field);
    RowValues values = values_of(row, field->name);
    if (role->form == FORM_NUMBERS) {
        buffer_format(caption, " %s", field->name);
        for (int64_t i = 0; i < MIN(values.shape[0], SHOWN_LABELS); i++)
            buffer_format(caption, "%c%.9g", i ? ',' : '=', element(&values, i));
    } else if (role->is_utf8 || !role->name) {
        buffer_format(caption, " %.*s",
                      BYTES_ARG(text_prefix((Bytes){values.data, values.shape[0]}, LONGEST_TEXT)));
    }
}

/* The index, the label, the values that were asked for, and the key. */
static const char *describe(const SheetRow *row) {
    const Schema *schema = &row->dataset->schema;
    RowValues index = values_of(row, "index");
    RowValues valid = values_of(row, "valid");
    Buffer caption = {0};
    if (element(&index, 0) >= 0)
        buffer_format(&caption, "#%" PRId64 " ", (int64_t)element(&index, 0));
    if (element(&valid, 0) == 0)
        buffer_format(&caption, " (filler)");
    describe_label(row, &caption);
    for (int i = 0; i < schema->spec.count; i++) {
        if (schema->origins[i].request && !field_is_transformed(&schema->spec.fields[i]))
            describe_value(row, &schema->spec.fields[i], &caption);
    }
    for (int i = 0; i < schema->spec.count; i++) {
        if (schema->origins[i].kind == FROM_KEY)
            describe_value(row, &schema->spec.fields[i], &caption);
    }
    const char *text = arena_text(row->arena, buffer_bytes(&caption));
    buffer_free(&caption);
    return text;
}

PreviewSample preview_sample_of(const stoker_batch *batch, uint32_t row, const Engine *engine,
                                Arena *arena) {
    const SheetRow at = {batch, row, engine_dataset(engine), engine_layout(engine), arena};
    PreviewSample sample = {.pictures =
                                arena_calloc(arena, at.layout->field_count, sizeof(Picture)),
                            .caption = describe(&at)};
    for (int view = 0; view < at.layout->view_count; view++)
        add_pictures(&at, &at.layout->views[view], &sample);
    return sample;
}
