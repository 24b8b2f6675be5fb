/* Operators that look at a sample's boxes and key points. */
#include "transform/operators/builtin.h"
#include "transform/view/objects.h"
#include "transform/view/polygon_box.h"

typedef struct {
    Step step;
    double min_size, min_area, min_visibility, max_ratio, polygon_visibility;
    int labels_getter;
} Sanitize;

static bool apply_sanitize(const Step *step, View *view, Random *random, Error *error) {
    (void)random, (void)error;
    const Sanitize *self = (const Sanitize *)step;
    size_t kept = 0;
    for (size_t i = 0; i < view->box_count; i++) {
        bool is_fitted = self->polygon_visibility && view_fit_box_to_polygons(view, i);
        double least_share = is_fitted ? self->polygon_visibility : self->min_visibility;
        Box box = view->boxes[i];
        float width = box.x2 - box.x1, height = box.y2 - box.y1;
        bool is_inside = box.x1 >= 0 && box.y1 >= 0 && box.x2 <= (float)view->image.width &&
                         box.y2 <= (float)view->image.height;
        bool is_telling =
            1 - view_object(view, i)->share_lost >= least_share &&
            (!self->max_ratio || MAX(width, height) < self->max_ratio * MIN(width, height));
        if (is_inside && is_telling && MIN(width, height) >= self->min_size &&
            width * height >= self->min_area)
            view->boxes[kept++] = box;
    }
    view->box_count = kept;
    return true;
}

static bool apply_clamp(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    view_clamp_boxes(view);
    return true;
}

static bool is_outside(KeyPoint point, Size image) {
    bool is_within = point.x >= 0 && point.y >= 0 && point.x < (float)image.width &&
                     point.y < (float)image.height;
    return point_is_cut_off(point) || (point.visibility > 0 && !is_within);
}

static bool apply_sanitize_points(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    size_t kept = 0;
    for (size_t i = 0; i < view->box_count; i++) {
        bool is_whole = true;
        for (int point = 0; point < view->point_count; point++)
            is_whole &= !is_outside(view_object(view, i)->points[point], view_size(view));
        if (is_whole)
            view->boxes[kept++] = view->boxes[i];
    }
    view->box_count = kept;
    return true;
}

static bool apply_clamp_points(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    float right = (float)(view->image.width - 1), bottom = (float)(view->image.height - 1);
    for (size_t i = 0; i < view->box_count; i++) {
        KeyPoint *points = view_object(view, i)->points;
        for (int j = 0; j < view->point_count; j++)
            points[j] =
                (KeyPoint){fminf(fmaxf(points[j].x, 0), right),
                           fminf(fmaxf(points[j].y, 0), bottom), fabsf(points[j].visibility)};
    }
    return true;
}

static bool prepare_sanitize_points(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)chain;
    return planner_find_field(planner, field_is_points) ||
           REFUSE(step, error, "needs key points; add keypoints to --emit, or leave it out");
}

typedef struct {
    Step step;
    BoxNumbers format;
    bool normalize;
} BoxConversion;

static const ParameterType TYPE_BOX_FORMAT = {
    "one of", read_choice,
    .choices = (const Choice[]){{"xyxy", BOXES_XYXY, NO_CODE},
                                {"xywh", BOXES_XYWH, NO_CODE},
                                {"cxcywh", BOXES_CXCYWH, NO_CODE},
                                {0}}};

static bool prepare_conversion(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner, (void)error;
    const BoxConversion *self = (const BoxConversion *)step;
    chain->shape.boxes = (BoxFormat){self->format, self->normalize};
    return true;
}

typedef struct {
    Step step;
    int clamping_mode;
} Clamping;

/* They differ only for rotated boxes. */
static const ParameterType TYPE_CLAMPING_MODE = {
    "one of", read_choice,
    .choices =
        (const Choice[]){{"auto", 0, NO_CODE}, {"soft", 0, NO_CODE}, {"hard", 0, NO_CODE}, {0}}};

typedef struct {
    Step step;
    double min_scale, max_scale, min_aspect_ratio, max_aspect_ratio;
    Numbers sampler_options;
    int trials;
} OverlapCrop;

static bool prepare_overlap_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    static const double USUAL_OPTIONS[] = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
    OverlapCrop *self = (OverlapCrop *)step;
    if (self->sampler_options.count == 0)
        self->sampler_options = (Numbers){COUNT_OF(USUAL_OPTIONS), USUAL_OPTIONS};
    chain->shape.size = (Size){0};
    return planner_find_field(planner, field_is_boxes) ||
           REFUSE(step, error, "needs a source with boxes; use RandomResizedCrop");
}

static bool holds_center(Rect crop, Box box) {
    double x = (box.x1 + box.x2) / 2.0 - crop.left, y = (box.y1 + box.y2) / 2.0 - crop.top;
    return x > 0 && x < crop.width && y > 0 && y < crop.height;
}

/* Intersection over union, for a box whose centre is in the crop. */
static double overlap(Rect crop, Box box) {
    double shared = (fmin(box.x2, crop.left + crop.width) - fmax(box.x1, crop.left)) *
                    (fmin(box.y2, crop.top + crop.height) - fmax(box.y1, crop.top));
    double both = (double)crop.width * crop.height + (box.x2 - box.x1) * (box.y2 - box.y1);
    return shared / (both - shared);
}

static bool try_crop(const OverlapCrop *self, const View *view, double least_overlap,
                     Random *random, Rect *crop) {
    int width = view->image.width, height = view->image.height;
    crop->width = (int)(width * random_uniform(random, self->min_scale, self->max_scale));
    crop->height = (int)(height * random_uniform(random, self->min_scale, self->max_scale));
    crop->left = (int)((width - crop->width) * random_unit(random));
    crop->top = (int)((height - crop->height) * random_unit(random));
    if (crop->width < self->min_aspect_ratio * crop->height ||
        crop->width > self->max_aspect_ratio * crop->height)
        return false;
    for (size_t i = 0; i < view->box_count; i++)
        if (holds_center(*crop, view->boxes[i]) && overlap(*crop, view->boxes[i]) >= least_overlap)
            return true;
    return false;
}

static bool find_crop(const OverlapCrop *self, const View *view, Random *random, Rect *crop) {
    /* torchvision goes on for ever, which hangs on a sample that no crop suits. */
    enum { MOST_ROUNDS = 100 };
    const Numbers *options = &self->sampler_options;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double least_overlap = options->at[draw_up_to(random, options->count - 1)];
        if (least_overlap >= 1)
            return false;
        for (int trial = 0; trial < self->trials; trial++)
            if (try_crop(self, view, least_overlap, random, crop))
                return true;
    }
    return false;
}

static bool apply_overlap_crop(const Step *step, View *view, Random *random, Error *error) {
    Rect crop;
    if (!find_crop((const OverlapCrop *)step, view, random, &crop))
        return true;
    for (size_t i = 0; i < view->box_count; i++)
        if (!holds_center(crop, view->boxes[i]))
            view->boxes[i] = (Box){.label = view->boxes[i].label};
    return view_crop(view, crop, &(Border){0}, error);
}

const Operator BOX_OPERATORS[] = {
    {"SanitizeBoundingBoxes", "Drops boxes that are too small or past the edge, with their labels.",
     (const Parameter[]){
         {FIELD(Sanitize, min_size), &TYPE_NUMBER, "1.0", .min = 1, .max = INFINITY},
         {FIELD(Sanitize, min_area), &TYPE_NUMBER, "1.0", .min = 1, .max = INFINITY},
         {FIELD(Sanitize, labels_getter), &TYPE_LABELS_GETTER, "'default'", .allows_none = true},
         {FIELD(Sanitize, min_visibility), &TYPE_NUMBER, "0.0", FRACTION},
         {FIELD(Sanitize, max_ratio), &TYPE_NUMBER, "None", .min = 1, .max = INFINITY},
         {FIELD(Sanitize, polygon_visibility), &TYPE_NUMBER, "None", .min = 1e-6, .max = 1},
         {0},
     },
     sizeof(Sanitize), .apply = apply_sanitize, .traits = ONLY_BOXES},
    {"ClampBoundingBoxes", "Cuts boxes off at the image's edges.",
     (const Parameter[]){{FIELD(Clamping, clamping_mode), &TYPE_CLAMPING_MODE, "'auto'"}, {0}},
     sizeof(Clamping), .apply = apply_clamp, .traits = ONLY_BOXES},
    {"SanitizeKeyPoints", "Drops objects with a labelled key point that has left the image.",
     (const Parameter[]){
         {FIELD(Sanitize, labels_getter), &TYPE_LABELS_GETTER, "None", .allows_none = true}, {0}},
     sizeof(Sanitize), prepare_sanitize_points, .apply = apply_sanitize_points,
     .traits = ONLY_BOXES},
    {"ClampKeyPoints",
     "Puts key points that have left the image on its edge, with their visibility.",
     (const Parameter[]){{0}}, .apply = apply_clamp_points, .traits = ONLY_BOXES},
    {"ConvertBoundingBoxFormat",
     "Delivers boxes in this format; with normalize, as fractions of the image's sides.",
     (const Parameter[]){
         {FIELD(BoxConversion, format), &TYPE_BOX_FORMAT},
         {FIELD(BoxConversion, normalize), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(BoxConversion), .prepare = prepare_conversion},
    {"RandomIoUCrop", "SSD's crop, which overlaps a box well. Boxes outside it become empty.",
     (const Parameter[]){
         {FIELD(OverlapCrop, min_scale), &TYPE_NUMBER, "0.3", FRACTION},
         {FIELD(OverlapCrop, max_scale), &TYPE_NUMBER, "1.0", FRACTION},
         {FIELD(OverlapCrop, min_aspect_ratio), &TYPE_NUMBER, "0.5", NOT_NEGATIVE},
         {FIELD(OverlapCrop, max_aspect_ratio), &TYPE_NUMBER, "2.0", NOT_NEGATIVE},
         {FIELD(OverlapCrop, sampler_options), &TYPE_NUMBERS, "None"},
         {FIELD(OverlapCrop, trials), &TYPE_INTEGER, "40", .max = 1000},
         {0},
     },
     sizeof(OverlapCrop), prepare_overlap_crop, .apply = apply_overlap_crop,
     .traits = CROPS_OR_FLIPS},
    {0},
};
