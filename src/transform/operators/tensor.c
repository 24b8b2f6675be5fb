/* Casts and Normalize. They change what the pixels stand for, and cost nothing for each sample. */
#include "transform/operators/builtin.h"

typedef struct {
    Step step;
    int dtype; /* DType, or SETTING_AUTO to keep it */
    bool scale;
} Cast;

static bool read_dtype(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    if (value->kind != VALUE_DICT)
        return read_choice(parameter, value, arena, field);
    const Value *own = value_for_image(value);
    *(int *)field = SETTING_AUTO;
    return !own || own->kind == VALUE_NONE || read_choice(parameter, own, arena, field);
}

static const ParameterType TYPE_DTYPE = {
    "a type, or a dict such as {Image: torch.float32}; the types are", read_dtype,
    .choices = (const Choice[]){{"uint8", DTYPE_U8, NO_CODE},
                                {"uint16", DTYPE_U16, NO_CODE},
                                {"float32", DTYPE_F32, NO_CODE},
                                {"float", DTYPE_F32, NO_CODE},
                                {"float16", DTYPE_F16, NO_CODE},
                                {"half", DTYPE_F16, NO_CODE},
                                {"bfloat16", DTYPE_BF16, NO_CODE},
                                {0}}};

/* Makes each value of the channel value * factor + term, in erased boxes too. */
static void rescale(Shape *shape, int channel, double factor, double term) {
    shape->scale[channel] *= factor;
    shape->bias[channel] = shape->bias[channel] * factor + term;
    Erasing *erasing = &shape->erasing;
    erasing->value[channel] = (float)(erasing->value[channel] * factor + term);
    erasing->noise[channel] = (float)(erasing->noise[channel] * fabs(factor));
}

static bool cast(const Step *step, Shape *shape, DType dtype, bool scales, Error *error) {
    double from = dtype_largest_pixel(shape->dtype), to = dtype_largest_pixel(dtype);
    if (to && dtype != shape->stored)
        return REFUSE(step, error, "can't make %s of pixels that are %s; cast them to floats",
                      dtype_name(dtype), dtype_name(shape->stored));
    for (int channel = 0; from && !to && scales && channel < LIMIT_BANDS; channel++)
        rescale(shape, channel, 1 / from, 0);
    if (to && !from) {
        if (!shape_scales_by(shape, scales ? 1 / to : 1) || shape->erasing.probability > 0 ||
            shape->mixing.choice_count > 0)
            return REFUSE(step, error, "these values no longer fit in %s; keep them as floats",
                          dtype == DTYPE_U8 ? "bytes" : "16 bits");
        for (int channel = 0; channel < LIMIT_BANDS; channel++)
            shape->scale[channel] = 1;
        shape->has_fractions = false;
    }
    shape->dtype = dtype;
    shape->is_tensor = true;
    return true;
}

static bool prepare_to_dtype(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    const Cast *self = (const Cast *)step;
    return self->dtype == SETTING_AUTO ||
           cast(step, &chain->shape, (DType)self->dtype, self->scale, error);
}

static bool prepare_convert(Step *step, Planner *planner, Chain *chain, Error *error) {
    ((Cast *)step)->scale = true;
    return prepare_to_dtype(step, planner, chain, error);
}

/* As in v2, it lets a tensor pass. */
static bool prepare_to_tensor(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    return chain->shape.is_tensor || cast(step, &chain->shape, DTYPE_F32, true, error);
}

static bool prepare_to_image(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)step, (void)planner, (void)error;
    chain->shape.is_tensor = true;
    return true;
}

typedef struct {
    Step step;
    const char *mode;
} ToPillow;

static bool prepare_to_pillow(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    const char *mode = ((const ToPillow *)step)->mode;
    const char *own = chain->shape.channels == 1 ? "L" : "RGB";
    if (chain->shape.is_plain)
        return REFUSE(step, error, "needs RGB or gray bytes; leave it out with --color raw");
    if (mode && strcmp(mode, own) != 0)
        return REFUSE(step, error, "mode can only be '%s' here", own);
    if (!cast(step, &chain->shape, DTYPE_U8, true, error))
        return false;
    chain->shape.is_tensor = false;
    return true;
}

typedef struct {
    Step step;
    Numbers mean, std;
    bool inplace;
} Normalize;

static bool prepare_normalize(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    const Normalize *self = (const Normalize *)step;
    Shape *shape = &chain->shape;
    if (dtype_largest_pixel(shape->dtype))
        return REFUSE(
            step, error,
            "needs floats; put ToTensor() or ToDtype(torch.float32, scale=True) before it");
    if (!shape_check_channels(shape, step, "mean", self->mean, error) ||
        !shape_check_channels(shape, step, "std", self->std, error))
        return false;
    for (int channel = 0; channel < LIMIT_BANDS; channel++) {
        double std = self->std.at[channel % self->std.count];
        rescale(shape, channel, 1 / std, -self->mean.at[channel % self->mean.count] / std);
        if (!isfinite((float)shape->scale[channel]) || !isfinite((float)shape->bias[channel]))
            return REFUSE(step, error, "a std of %g would divide by zero", std);
    }
    return true;
}

const Operator TENSOR_OPERATORS[] = {
    {"ToTensor", "Makes float32 values: from 0 to 1 of whole numbers, and floats as they are.",
     .prepare = prepare_to_tensor},
    {"ToImage", "Makes a tensor of bytes.", .prepare = prepare_to_image},
    {"PILToTensor", "Makes a tensor of bytes.", .prepare = prepare_to_image},
    {"ToPureTensor", .help = "Changes nothing."},
    {"ToPILImage", "Goes back to bytes.",
     (const Parameter[]){{FIELD(ToPillow, mode), &TYPE_TEXT, "None"}, {0}}, sizeof(ToPillow),
     .prepare = prepare_to_pillow},
    {"ToDtype", "Casts the image; with scale, bytes become values from 0 to 1.",
     (const Parameter[]){
         {FIELD(Cast, dtype), &TYPE_DTYPE},
         {FIELD(Cast, scale), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(Cast), .prepare = prepare_to_dtype},
    {"ConvertImageDtype", "Casts the image, and scales it.",
     (const Parameter[]){{FIELD(Cast, dtype), &TYPE_DTYPE, "torch.float32"}, {0}}, sizeof(Cast),
     .prepare = prepare_convert},
    {"Normalize", "Subtracts mean from each channel, and divides by std.",
     (const Parameter[]){
         {FIELD(Normalize, mean), &TYPE_PER_CHANNEL},
         {FIELD(Normalize, std), &TYPE_PER_CHANNEL},
         {FIELD(Normalize, inplace), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(Normalize), .prepare = prepare_normalize},
    {0},
};
