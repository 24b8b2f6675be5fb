/* Runs plans on pixels that a test makes. Header only, so that fuzz targets can use it too. */
#pragma once

#include "transform/plan.h"

/* An image; and, as asked, a mask, then boxes with their classes. */
static inline SampleSpec test_spec(int channels, bool has_mask, bool has_boxes) {
    SampleSpec spec = {
        1, .fields = {{"image", ROLE_IMAGE, DTYPE_U8, .channels = channels, .scale = 1}}};
    if (has_mask)
        spec.fields[spec.count++] =
            (FieldSpec){"mask", ROLE_MASK, DTYPE_I64, .channels = 1, .scale = 1};
    if (has_boxes) {
        int boxes = spec.count;
        spec.fields[spec.count++] =
            (FieldSpec){"boxes", ROLE_BOXES, DTYPE_F32, true, 1, .shape = {BOX_NUMBERS}};
        spec.fields[spec.count++] =
            (FieldSpec){"labels", ROLE_INT, DTYPE_I64, true, .objects = boxes};
    }
    return spec;
}

typedef struct {
    Arena arena;
    PlanOutput output;
    Image views[LIMIT_VIEWS]; /* the image; for float types, only the size and `pixels` hold */
    Image fields[SAMPLE_MAX_FIELDS]; /* likewise, each field in the last view. Items are a row */
    const PlanInfo *info;
    Error error;
} PlanRunResult;

static inline void *place_in_result(void *context, PlanResult placed, Error *error) {
    enum { LARGEST_ITEM = BOX_NUMBERS * sizeof(float) };
    PlanRunResult *result = context;
    const ViewInfo *view = &result->info->views[placed.view];
    bool is_image = placed.field == IMAGE_FIELD;
    if (is_image && view->width && (placed.width != view->width || placed.height != view->height)) {
        error_set(error, ERROR_SYSTEM, "the size isn't that planned");
        return NULL;
    }
    size_t size = is_image ? view->channels * dtype_size(view->finish.dtype) : LARGEST_ITEM;
    Image *image = is_image ? &result->views[placed.view] : &result->fields[placed.field];
    *image = (Image){arena_alloc(&result->arena, size * placed.width * placed.height),
                     placed.width,
                     placed.height,
                     view->channels,
                     (ptrdiff_t)placed.width * view->channels,
                     DTYPE_U8};
    return image->pixels;
}

/* A sample, which is also each of its own partners. */
typedef struct {
    PartnerSource source;
    const Datum *data;
    int count, opened;
    Decoder *decoders[1 + LIMIT_PARTNERS][SAMPLE_MAX_FIELDS];
} SampleCopies;

static inline bool open_copy(PartnerSource *source, PlanSample *copy, Error *error) {
    (void)error;
    SampleCopies *copies = (SampleCopies *)source;
    const Datum *data = copies->data;
    Decoder **decoders = copies->decoders[copies->opened++];
    for (int i = 0; i < copies->count; i++) {
        if (!data[i].pixels.pixels)
            continue;
        decoders[i] = decoder_create(&(DecoderSettings){
            i == IMAGE_FIELD ? PIXELS_PHOTO : PIXELS_INDICES, .channels = data[i].pixels.channels});
        decoder_open_pixels(decoders[i], &data[i].pixels);
    }
    *copy = (PlanSample){data, decoders};
    return true;
}

/* `data` has `count` fields, whose pixels are decoded. Free the result's arena. */
static inline bool run_plan(const Plan *plan, const Datum *data, int count, Random random,
                            PlanRunResult *result) {
    *result = (PlanRunResult){.info = plan_info(plan)};
    SampleCopies copies = {{open_copy, NO_PARTNER}, data, .count = count};
    PlanSample own;
    open_copy(&copies.source, &own, &result->error);
    PlanInput input = {
        data, own.decoders, random, place_in_result, .context = result, .partners = &copies.source};
    bool ok = plan_run(plan, &input, &result->arena, &result->output, &result->error);
    for (int copy = 0; copy < copies.opened; copy++) {
        for (int i = 0; i < count; i++) {
            if (copies.decoders[copy][i])
                decoder_destroy(copies.decoders[copy][i]);
        }
    }
    return ok;
}
