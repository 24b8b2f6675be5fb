/* Operators that lose detail: blur, noise and JPEG's artefacts. */
#include "codec/encode.h"
#include "kernel/blur.h"
#include "kernel/noise.h"
#include "transform/operators/builtin.h"

typedef struct {
    Step step;
    Numbers kernel_size; /* width first */
    Numbers sigma;
    Size kernel;
    Range sigmas;
} GaussianBlur;

static bool prepare_blur(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner, (void)chain;
    GaussianBlur *self = (GaussianBlur *)step;
    Range sides = numbers_ends(self->kernel_size);
    self->kernel = (Size){(int)sides.low, (int)sides.high};
    self->sigmas = numbers_ends(self->sigma);
    if (self->kernel.width % 2 == 0 || self->kernel.height % 2 == 0)
        return REFUSE(step, error, "kernel_size must be odd");
    return self->sigmas.low <= self->sigmas.high ||
           REFUSE(step, error, "sigma must be a number or a pair (low, high)");
}

static bool paint_blur(const Step *step, Canvas *canvas, Random *random, Error *error) {
    const GaussianBlur *self = (const GaussianBlur *)step;
    Blur blur = {self->kernel.width, self->kernel.height, draw_from(random, self->sigmas)};
    Image source, target;
    return canvas_read(canvas, &source, error) &&
           canvas_renew(canvas, source.width, source.height, source.channels, &target, error) &&
           blur_image(&blur, &source, &target, canvas->arena, error);
}

typedef struct {
    Step step;
    double mean, sigma;
    bool clip;
    const NoiseTable *table;
} GaussianNoise;

static bool prepare_noise(Step *step, Planner *planner, Chain *chain, Error *error) {
    GaussianNoise *self = (GaussianNoise *)step;
    if (!self->clip)
        return REFUSE(step, error,
                      "pixels are 8-bit here, and can't leave their range; pass clip=True");
    /* On bytes torchvision cuts off the noise's fraction. */
    NoiseRounding rounding = chain->shape.dtype == DTYPE_U8 ? NOISE_TRUNCATED : NOISE_NEAREST;
    self->table = noise_table_normal(255 * self->mean, 255 * self->sigma, rounding, planner->arena);
    return true;
}

static bool paint_noise(const Step *step, Canvas *canvas, Random *random, Error *error) {
    Image source, target;
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    noise_add(((const GaussianNoise *)step)->table, random, &source, &target);
    return true;
}

typedef struct {
    Step step;
    Range quality;
} Jpeg;

static const ParameterType TYPE_QUALITY = {"a whole number or a pair (low, high)", read_range,
                                           .counts = COUNT_ONE | COUNT_TWO, .is_whole = true};

static bool paint_jpeg(const Step *step, Canvas *canvas, Random *random, Error *error) {
    Range qualities = ((const Jpeg *)step)->quality;
    int quality = (int)qualities.low + draw_up_to(random, (int)(qualities.high - qualities.low));
    Image source, target;
    return canvas_edit(canvas, &source, &target, error) &&
           encode_jpeg_and_back(&source, quality, &target, error);
}

const Operator DEGRADE_OPERATORS[] = {
    {"GaussianBlur", "Blurs with a random sigma; a pair of kernel sizes is (width, height).",
     (const Parameter[]){
         {FIELD(GaussianBlur, kernel_size), &TYPE_SIDES, .min = 1, .max = 1023},
         {FIELD(GaussianBlur, sigma), &TYPE_ONE_OR_TWO, "(0.1, 2.0)", POSITIVE},
         {0},
     },
     sizeof(GaussianBlur), prepare_blur, .paint = paint_blur},
    {"GaussianNoise", "Adds normal noise to each value; mean and sigma are shares of the range.",
     (const Parameter[]){
         {FIELD(GaussianNoise, mean), &TYPE_NUMBER, "0.0"},
         {FIELD(GaussianNoise, sigma), &TYPE_NUMBER, "0.1", NOT_NEGATIVE},
         {FIELD(GaussianNoise, clip), &TYPE_BOOL, "True"},
         {0},
     },
     sizeof(GaussianNoise), prepare_noise, .paint = paint_noise, .traits = NEEDS_COLORS},
    {"JPEG", "Compresses the image as JPEG at a random quality, and decodes it.",
     (const Parameter[]){{FIELD(Jpeg, quality), &TYPE_QUALITY, .min = 1, .max = 100}, {0}},
     sizeof(Jpeg), .paint = paint_jpeg, .traits = NEEDS_COLORS},
    {0},
};
