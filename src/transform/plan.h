/* A transform list, compiled. A Plan is read-only, and shared by threads and forked children. */
#pragma once

#include "base/random.h"
#include "base/sample.h"
#include "codec/decoder.h"
#include "config/settings.h"
#include "kernel/store.h"
#include "sampler/bucket_list.h"
#include "transform/finish.h"

typedef struct Registry Registry; /* see transform/known_operators.h */
typedef struct Plan Plan;

typedef struct {
    const char *transform; /* NULL for none */
    const SampleSpec *sample;
    int dtype; /* DType, or SETTING_AUTO */
    Layout layout;
    SimdLevel simd;
    bool leave_finish;  /* always leave the finish to the caller */
    bool keeps_corners; /* whatever format the transform gives boxes */
    BucketList buckets; /* borrowed by the plan */
} PlanRequest;

typedef struct {
    int width, height;   /* of the image; 0 where they depend on the sample */
    bool follows_bucket; /* they are 0, but always those of PlanInput.bucket */
    int channels;        /* of every photo, as is the finish */
    ViewFinish finish;
    bool normalises; /* the finish does more than ToTensor would */
    /* plan_run writes `finish.pixel_type` in the requested layout, and the compute core applies
     * `finish`: so when asked, and with erasing or mixing. Otherwise plan_run applies it. */
    bool finish_is_left;
} ViewInfo;

typedef struct {
    bool has_views; /* an operator made views, so fields are named image.0, image.1, ... */
    int view_count;
    ViewInfo views[LIMIT_VIEWS];
    Mixing mixing;
    /* The first operator that does more to pixels than crops, one resize and flips; or NULL. */
    const char *pixel_work;
    int partner_count;       /* the most further samples that operators ask for, */
    const char *partner_use; /* and the first that does */
} PlanInfo;

/* The bands that a field of pixels has in that view. */
static inline int plan_channels(const PlanInfo *info, int view, const FieldSpec *field) {
    return field_traits(field)->is_photo ? info->views[view].channels : field->channels;
}

/* Their type where the finish is left. */
static inline DType plan_pixel_type(const PlanInfo *info, int view, const FieldSpec *field) {
    return field_traits(field)->is_photo ? info->views[view].finish.pixel_type : field->dtype;
}

/* Errors are ERROR_USAGE. The plan keeps its operators alive, so it may outlive the registry. */
Plan *plan_compile(Registry *registry, const PlanRequest *request, Error *error);
void plan_destroy(Plan *plan);
const PlanInfo *plan_info(const Plan *plan);
/* How a view's photos are written, but for the destination and flips. */
const Store *plan_store(const Plan *plan, int view);

/* What a transformed field has in one view: pixels, or `width` items in a `height` of 1.
 * Instance masks are the `width` bytes of a MaskSet (kernel/masks.h). */
typedef struct {
    int view, field;
    int width, height;
} PlanResult;

/* An image of which nothing is decoded yet, and all that is still to be done to it. */
typedef struct {
    Decoder *decoder;
    Rect region; /* the pixels that `resize` depends on */
    Resize resize;
    bool flip_x, flip_y;
} PendingPhoto;

/* As the first two members of PlanInput. */
typedef struct {
    const Datum *data;
    Decoder *const *decoders;
} PlanSample;

enum { NO_PARTNER = -1 };

/* Gives a sample's partners in turn, up to `partner_count`. Each lasts until plan_run returns. */
typedef struct PartnerSource {
    bool (*open_next)(struct PartnerSource *self, PlanSample *partner, Error *error);
    int failed; /* NO_PARTNER, until plan_run sets it to the one that it failed at, from 0 */
} PartnerSource;

typedef struct {
    const Datum *data;        /* for each field */
    Decoder *const *decoders; /* likewise; open for each field of pixels */
    Random random;            /* the sample's; the plan branches by view and operator */
    /* Where a result goes, once its size is known: room for exactly its elements. NULL fails. */
    void *(*place)(void *context, PlanResult result, Error *error);
    /* Optional, where the finish is left: may take over the image's work, in place of `place`. */
    bool (*hand_over)(void *context, PlanResult result, const PendingPhoto *photo);
    void *context;
    Size bucket; /* its batch's; 0 by 0 outside one, where the image takes the nearest */
    PartnerSource *partners; /* without it, an operator that asks for one fails */
    /* A bit for each view whose photos stay bytes, for the caller to cast by plan_store. Only for
     * gray or RGB ones whose finish isn't left. */
    uint32_t uncast_views;
} PlanInput;

typedef struct {
    int32_t crops[LIMIT_VIEWS][5];   /* the `crop` field of each view */
    int32_t offsets[LIMIT_VIEWS][2]; /* likewise, as is the next */
    float to_originals[LIMIT_VIEWS][2][BOX_NUMBERS];
} PlanOutput;

/* Decodes and transforms one sample, and places each field that field_is_transformed. Images on the
 * way live in `arena`; only blur and JPEG, which go through libraries, allocate beside it. Errors
 * give the cause alone. */
bool plan_run(const Plan *plan, const PlanInput *input, Arena *arena, PlanOutput *output,
              Error *error);
