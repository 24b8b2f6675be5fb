#include "cli/preview/batch.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

enum { SHOWN_LABELS = 4, LONGEST_TEXT = 120 };

/* One row of a batch. */
typedef struct {
    const stoker_batch *batch;
    uint32_t number;
    const Dataset *dataset;
    Arena *arena;
} SheetRow;

/* That row's share of a field, which may be stacked, ragged or listed. */
typedef struct {
    const uint8_t *data; /* NULL where the batch has no such field */
    stoker_dtype dtype;
    int64_t shape[STOKER_MAX_RANK];
} Part;

static float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* With its fields moved to a float's places, it is off only by the exponents' bias. */
static double real_of_half(uint32_t bits) {
    return float_of_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112;
}

/* Of the types that images and the fields drawn here can have. An absent field is 0. */
static double element(const Part *part, size_t index) {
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
static Part slice(const stoker_tensor *tensor, int64_t index) {
    size_t size = tensor->shape[0] ? tensor->size / tensor->shape[0] : 0;
    Part part = {(const uint8_t *)tensor->data + index * size, tensor->dtype, {1}};
    memcpy(part.shape, tensor->shape + 1, (tensor->rank - 1) * sizeof *part.shape);
    return part;
}

static Part part_of(const SheetRow *row, const char *name) {
    const stoker_tensor *stacked = find(row, name, "");
    const stoker_tensor *values = find(row, name, ".values");
    const stoker_tensor *offsets = find(row, name, ".offsets");
    const stoker_tensor *shapes = find(row, name, ".shapes");
    if (stacked)
        return slice(stacked, row->number);
    if (!values || !offsets)
        return (Part){0};
    const int64_t *span = (const int64_t *)offsets->data + row->number;
    Part part = slice(values, span[0]);
    part.shape[0] = span[1] - span[0];
    if (shapes) {
        Part shape = slice(shapes, row->number);
        for (int axis = 0; axis < shape.shape[0]; axis++)
            part.shape[axis] = (int64_t)element(&shape, axis);
    }
    return part;
}

static Image restore_view(const SheetRow *row, const char *name, const ViewInfo *view) {
    Part part = part_of(row, name);
    bool is_planar = row->dataset->settings->transform.layout == LAYOUT_NCHW;
    const int64_t *sides = part.shape + is_planar;
    Image image = image_alloc(row->arena, (int)sides[1], (int)sides[0], 3);
    size_t count = (size_t)image.width * image.height;
    for (int c = 0; c < 3; c++) {
        int from = MIN(c, view->channels - 1);
        for (size_t i = 0; i < count; i++) {
            double value = element(&part, is_planar ? from * count + i : i * view->channels + from);
            value = (value - view->finish.bias[from]) / view->finish.scale[from];
            image.pixels[3 * i + c] = (uint8_t)lround(fmin(fmax(value, 0), 255));
        }
    }
    return image;
}

static Image restore_mask(const SheetRow *row, const Image *view) {
    Part part = part_of(row, "mask");
    if (!part.data)
        return (Image){0};
    Image mask = image_alloc(row->arena, view->width, view->height, 1);
    for (size_t i = 0; i < (size_t)mask.width * mask.height; i++)
        mask.pixels[i] = (uint8_t)element(&part, i);
    return mask;
}

static void cut_padding(const SheetRow *row, const char *size_name, Image *view) {
    Part size = part_of(row, size_name);
    if (size.data)
        *view = image_region(view, (Rect){0, 0, (int)element(&size, 1), (int)element(&size, 0)});
}

static void restore_boxes(const SheetRow *row, PreviewSample *sample) {
    Part corners = part_of(row, "boxes");
    Part labels = part_of(row, "labels");
    if (!corners.data || !labels.data)
        return;
    sample->box_count = corners.shape[0];
    Box *boxes = arena_calloc(row->arena, sample->box_count, sizeof *boxes);
    for (size_t i = 0; i < sample->box_count; i++) {
        const float *at = (const float *)corners.data + 4 * i;
        boxes[i] = (Box){at[0], at[1], at[2], at[3], (int64_t)element(&labels, i)};
    }
    sample->boxes = boxes;
}

static void describe_label(const SheetRow *row, Buffer *caption) {
    const SourceInfo *source = source_info(row->dataset->source);
    Part label = part_of(row, "label");
    if (!label.data)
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

static void describe_text(const SheetRow *row, const char *name, Buffer *caption) {
    Part text = name ? part_of(row, name) : (Part){0};
    if (text.data && text.dtype == STOKER_U8)
        buffer_format(caption, " %.*s",
                      BYTES_ARG(text_prefix((Bytes){text.data, text.shape[0]}, LONGEST_TEXT)));
}

/* The index, the label, and any text that is emitted. */
static const char *describe(const SheetRow *row) {
    const Emit *emit = &row->dataset->settings->transform.emit;
    Part index = part_of(row, "index");
    Part valid = part_of(row, "valid");
    Buffer caption = {0};
    if (element(&index, 0) >= 0)
        buffer_format(&caption, "#%" PRId64 " ", (int64_t)element(&index, 0));
    if (element(&valid, 0) == 0)
        buffer_format(&caption, " (filler)");
    describe_label(row, &caption);
    for (int i = 0; i < emit->field_count; i++)
        describe_text(row, emit->fields[i].name, &caption);
    describe_text(row, emit->key, &caption);
    const char *text = arena_text(row->arena, buffer_bytes(&caption));
    buffer_free(&caption);
    return text;
}

PreviewSample preview_sample_of(const stoker_batch *batch, uint32_t row, const Dataset *dataset,
                                Arena *arena) {
    const SheetRow at = {batch, row, dataset, arena};
    const PlanInfo *plan = plan_info(dataset->plan);
    const char *size_name = dataset->settings->transform.emit.size;
    PreviewSample sample = {.view_count = plan->view_count, .caption = describe(&at)};
    for (int i = 0; i < plan->view_count; i++) {
        const char *suffix = plan->has_views ? arena_format(arena, ".%d", i) : "";
        Image *view = &sample.views[i];
        *view = restore_view(&at, arena_format(arena, "image%s", suffix), &plan->views[i]);
        if (i == 0)
            sample.mask = restore_mask(&at, view);
        if (dataset->settings->transform.batchify == BATCHIFY_PAD)
            cut_padding(&at, arena_format(arena, "%s%s", size_name ? size_name : "size", suffix),
                        view);
    }
    restore_boxes(&at, &sample);
    return sample;
}
