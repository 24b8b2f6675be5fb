/* Operators that resize, some after a crop. */
#include "transform/operators/builtin.h"

/* Every step here starts so. */
typedef struct {
    Step step;
    Filter interpolation;
    bool antialias;
} Resampling;

#define RESAMPLING_FILTER FIELD(Resampling, interpolation), &TYPE_INTERPOLATION, "'bilinear'"
#define RESAMPLING_ANTIALIAS FIELD(Resampling, antialias), &TYPE_BOOL, "True", .allows_none = true

/* On Pillow images torchvision antialiases whatever it is told. */
static bool prepare_resampling(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    const Resampling *self = (const Resampling *)step;
    chain->shape.size = (Size){0};
    bool is_tensor = chain->shape.is_tensor || chain->shape.is_plain;
    return self->antialias || !is_tensor || self->interpolation == FILTER_NEAREST ||
           REFUSE(step, error, "resizing is always antialiased here; pass antialias=True");
}

typedef struct {
    Resampling resampling;
    Numbers size;
    int max_size;
} ResizeStep;

/* Scales the shorter side to `shorter`, unless the longer would pass `most`. Either may be 0. */
static void fit_sides(double shorter, double most, double *width, double *height) {
    double *short_side = *width <= *height ? width : height;
    double *long_side = *width <= *height ? height : width;
    if (shorter > 0) {
        *long_side = trunc(shorter * *long_side / *short_side);
        *short_side = shorter;
    }
    if (most > 0 && (shorter == 0 || *long_side > most)) {
        *short_side = MAX(trunc(most * *short_side / *long_side), 1);
        *long_side = most;
    }
}

static void find_resized(const ResizeStep *self, double *width, double *height) {
    if (self->size.count == 2) {
        *height = self->size.at[0];
        *width = self->size.at[1];
    } else {
        fit_sides(self->size.count ? self->size.at[0] : 0, self->max_size, width, height);
    }
}

static bool prepare_resize(Step *step, Planner *planner, Chain *chain, Error *error) {
    const ResizeStep *self = (const ResizeStep *)step;
    if (self->size.count == 0 && !self->max_size)
        return REFUSE(step, error, "needs a size or a max_size");
    if (self->size.count == 2 && self->max_size)
        return REFUSE(step, error, "max_size goes with one size, that of the shorter side");
    if (self->size.count == 1 && self->max_size && self->max_size <= self->size.at[0])
        return REFUSE(step, error, "max_size must be greater than size");
    double width = chain->shape.size.width, height = chain->shape.size.height;
    if (width > 0 || self->size.count == 2)
        find_resized(self, &width, &height);
    if (!prepare_resampling(step, planner, chain, error))
        return false;
    if (MAX(width, height) > LONGEST_SIDE)
        return REFUSE(step, error, "would make images of %.0fx%.0f pixels; give it a max_size",
                      width, height);
    chain->shape.size = (Size){(int)width, (int)height};
    return true;
}

static bool apply_resize(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const ResizeStep *self = (const ResizeStep *)step;
    double width = view->image.width, height = view->image.height;
    find_resized(self, &width, &height);
    return view_resize(view, width, height, self->resampling.interpolation, error);
}

typedef struct {
    Resampling resampling;
    Size size;
    Range scale, ratio, log_ratio;
} ResizedCrop;

static bool prepare_resized_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    ResizedCrop *self = (ResizedCrop *)step;
    self->log_ratio = (Range){log(self->ratio.low), log(self->ratio.high)};
    if (!prepare_resampling(step, planner, chain, error))
        return false;
    chain->shape.size = self->size;
    return true;
}

static Rect draw_crop(const ResizedCrop *self, int width, int height, Random *random) {
    enum { MOST_ATTEMPTS = 10 };
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        double area = (double)width * height * draw_from(random, self->scale);
        double ratio = exp(draw_from(random, self->log_ratio));
        double across = rint(sqrt(area * ratio)), down = rint(sqrt(area / ratio));
        if (across > 0 && across <= width && down > 0 && down <= height) {
            int top = draw_up_to(random, height - (int)down);
            return (Rect){draw_up_to(random, width - (int)across), top, (int)across, (int)down};
        }
    }
    int across = width, down = height;
    if ((double)width / height < self->ratio.low)
        down = MAX((int)rint(width / self->ratio.low), 1);
    else if ((double)width / height > self->ratio.high)
        across = MAX((int)rint(height * self->ratio.high), 1);
    return (Rect){(width - across) / 2, (height - down) / 2, across, down};
}

static bool apply_resized_crop(const Step *step, View *view, Random *random, Error *error) {
    const ResizedCrop *self = (const ResizedCrop *)step;
    Rect crop = draw_crop(self, view->image.width, view->image.height, random);
    return view_crop(view, crop, &(Border){0}, error) &&
           view_resize(view, self->size.width, self->size.height, self->resampling.interpolation,
                       error);
}

typedef struct {
    Resampling resampling;
    int min_size, max_size;
} RandomResize;

static bool prepare_random_resize(Step *step, Planner *planner, Chain *chain, Error *error) {
    const RandomResize *self = (const RandomResize *)step;
    if (self->max_size <= self->min_size)
        return REFUSE(step, error, "max_size is never drawn, so it must be above min_size");
    return prepare_resampling(step, planner, chain, error);
}

static bool apply_random_resize(const Step *step, View *view, Random *random, Error *error) {
    const RandomResize *self = (const RandomResize *)step;
    double width = view->image.width, height = view->image.height;
    int shorter = self->min_size + draw_up_to(random, self->max_size - self->min_size - 1);
    fit_sides(shorter, 0, &width, &height);
    return view_resize(view, width, height, self->resampling.interpolation, error);
}

static bool resize_by(const Resampling *self, View *view, double factor, Error *error) {
    return view_resize(view, view->image.width * factor, view->image.height * factor,
                       self->interpolation, error);
}

typedef struct {
    Resampling resampling;
    Numbers min_size;
    int max_size;
} ShortestSize;

static bool apply_shortest_size(const Step *step, View *view, Random *random, Error *error) {
    const ShortestSize *self = (const ShortestSize *)step;
    int width = view->image.width, height = view->image.height;
    double shorter = self->min_size.at[draw_up_to(random, self->min_size.count - 1)];
    double factor = shorter / MIN(width, height);
    if (self->max_size)
        factor = fmin(factor, (double)self->max_size / MAX(width, height));
    return resize_by(&self->resampling, view, factor, error);
}

typedef struct {
    Resampling resampling;
    Numbers target_size; /* width first */
    Range scale_range;
} ScaleJitter;

static bool apply_scale_jitter(const Step *step, View *view, Random *random, Error *error) {
    const ScaleJitter *self = (const ScaleJitter *)step;
    double fit = fmin(self->target_size.at[0] / view->image.width,
                      self->target_size.at[1] / view->image.height);
    return resize_by(&self->resampling, view, fit * draw_from(random, self->scale_range), error);
}

typedef enum { CROP_CENTER, CROP_RANDOM } BucketCrop;

typedef struct {
    Resampling resampling;
    BucketCrop crop;
} ToBucket;

static const ParameterType TYPE_BUCKET_CROP = {
    "one of", read_choice,
    .choices =
        (const Choice[]){{"center", CROP_CENTER, NO_CODE}, {"random", CROP_RANDOM, NO_CODE}, {0}}};

static bool prepare_to_bucket(Step *step, Planner *planner, Chain *chain, Error *error) {
    if (!planner->request->buckets.count)
        return REFUSE(step, error, "needs --buckets, such as --buckets 1024");
    if (!prepare_resampling(step, planner, chain, error))
        return false;
    chain->shape.size = planner->bucket;
    planner->resizes_to_bucket = true;
    return true;
}

/* The middle is rounded down, as kohya does it, and not to even, as CenterCrop does. */
static int place_in_excess(BucketCrop crop, int excess, Random *random) {
    return crop == CROP_RANDOM ? draw_up_to(random, excess) : excess / 2;
}

static bool apply_to_bucket(const Step *step, View *view, Random *random, Error *error) {
    const ToBucket *self = (const ToBucket *)step;
    Size bucket = view->bucket;
    double width, height;
    bucket_cover(bucket, (Size){view->image.width, view->image.height}, &width, &height);
    if (!view_resize(view, width, height, self->resampling.interpolation, error))
        return false;
    int top = place_in_excess(self->crop, view->image.height - bucket.height, random);
    int left = place_in_excess(self->crop, view->image.width - bucket.width, random);
    return view_crop(view, (Rect){left, top, bucket.width, bucket.height}, &(Border){0}, error);
}

typedef struct {
    Step step;
    int x, y, width, height;
    Numbers size; /* width first */
    Filter interpolation;
} CropResize;

/* Gluon takes OpenCV's codes. */
static const ParameterType TYPE_GLUON_INTERPOLATION = {
    "OpenCV's code for, or one of", read_choice,
    .choices = (const Choice[]){{"nearest", FILTER_NEAREST, 0},
                                {"bilinear", FILTER_BILINEAR, 1},
                                {"bicubic", FILTER_BICUBIC, 2},
                                {"box", FILTER_BOX, 3},
                                {"lanczos", FILTER_LANCZOS, 4},
                                {0}}};

static Size crop_resize_size(const CropResize *self) {
    if (self->size.count == 0)
        return (Size){self->width, self->height};
    return (Size){(int)self->size.at[0], (int)self->size.at[self->size.count - 1]};
}

static bool prepare_crop_resize(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner, (void)error;
    chain->shape.size = crop_resize_size((const CropResize *)step);
    return true;
}

static bool apply_crop_resize(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const CropResize *self = (const CropResize *)step;
    const Canvas *image = &view->image;
    if (self->x + self->width > image->width || self->y + self->height > image->height)
        return FAIL(error, ERROR_DATA,
                    "CropResize reaches past its %dx%d pixels; put a Resize before it",
                    image->width, image->height);
    Size size = crop_resize_size(self);
    Rect crop = {self->x, self->y, self->width, self->height};
    return view_crop(view, crop, &(Border){0}, error) &&
           view_resize(view, size.width, size.height, self->interpolation, error);
}

const Operator RESIZE_OPERATORS[] = {
    {"Resize", "Scales to (height, width), or scales the shorter side to one size.",
     (const Parameter[]){
         {FIELD(ResizeStep, size), &TYPE_SIDES, SIDE, .allows_none = true},
         {RESAMPLING_FILTER},
         {FIELD(ResizeStep, max_size), &TYPE_INTEGER, "None", SIDE},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(ResizeStep), prepare_resize, .apply = apply_resize, .traits = RESIZES, .version = 2},
    {"RandomResizedCrop", "Crops a random share of the area at a random aspect, then resizes.",
     (const Parameter[]){
         {FIELD(ResizedCrop, size), &TYPE_SIZE, SIDE},
         {FIELD(ResizedCrop, scale), &TYPE_RANGE, "(0.08, 1.0)", NOT_NEGATIVE},
         {FIELD(ResizedCrop, ratio), &TYPE_RANGE, "(3/4, 4/3)", POSITIVE},
         {RESAMPLING_FILTER},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(ResizedCrop), prepare_resized_crop, .apply = apply_resized_crop, .traits = RESIZES,
     .version = 2},
    {"RandomResize", "Scales the shorter side to a size from min_size up to, not at, max_size.",
     (const Parameter[]){
         {FIELD(RandomResize, min_size), &TYPE_INTEGER, SIDE},
         {FIELD(RandomResize, max_size), &TYPE_INTEGER, SIDE},
         {RESAMPLING_FILTER},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(RandomResize), prepare_random_resize, .apply = apply_random_resize, .traits = RESIZES,
     .version = 2},
    {"RandomShortestSize",
     "Scales the shorter side to one of the sizes, the longer within max_size.",
     (const Parameter[]){
         {FIELD(ShortestSize, min_size), &TYPE_INTEGERS, SIDE},
         {FIELD(ShortestSize, max_size), &TYPE_INTEGER, "None", SIDE},
         {RESAMPLING_FILTER},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(ShortestSize), prepare_resampling, .apply = apply_shortest_size, .traits = RESIZES,
     .version = 2},
    {"ScaleJitter", "Scales to fit target_size, which is (width, height), times a random factor.",
     (const Parameter[]){
         {FIELD(ScaleJitter, target_size), &TYPE_PAIR, SIDE},
         {FIELD(ScaleJitter, scale_range), &TYPE_RANGE, "(0.1, 2.0)", POSITIVE},
         {RESAMPLING_FILTER},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(ScaleJitter), prepare_resampling, .apply = apply_scale_jitter, .traits = RESIZES,
     .version = 2},
    {"ResizeToBucket", "Scales to cover the sample's bucket, one of --buckets, and crops the rest.",
     (const Parameter[]){
         {FIELD(ToBucket, crop), &TYPE_BUCKET_CROP, .fallback = "'center'"},
         {RESAMPLING_FILTER},
         {RESAMPLING_ANTIALIAS},
         {0},
     },
     sizeof(ToBucket), prepare_to_bucket, .apply = apply_to_bucket, .traits = RESIZES},
    {"CropResize",
     "Gluon's: crops a fixed box, then resizes it if size is given as (width, height).",
     (const Parameter[]){
         {FIELD(CropResize, x), &TYPE_INTEGER, NOT_NEGATIVE},
         {FIELD(CropResize, y), &TYPE_INTEGER, NOT_NEGATIVE},
         {FIELD(CropResize, width), &TYPE_INTEGER, SIDE},
         {FIELD(CropResize, height), &TYPE_INTEGER, SIDE},
         {FIELD(CropResize, size), &TYPE_SIDES, "None", SIDE},
         {FIELD(CropResize, interpolation), &TYPE_GLUON_INTERPOLATION, .fallback = "'bilinear'"},
         {0},
     },
     sizeof(CropResize), prepare_crop_resize, .apply = apply_crop_resize, .traits = RESIZES,
     .version = 2},
    {0},
};
