/* The end of a transform list, which works on tensors and whole batches: plain data that the plan
 * fuses into its last pass, or leaves to the compute core. */
#pragma once

#include "base/bounds.h"
#include "base/tensor.h"

enum { ERASING_MAX_BOXES = 8 };

/* torchvision's and timm's RandomErasing. The fill is in the units of the output. */
typedef struct {
    double probability; /* 0: none */
    double scale[2], ratio[2];
    float value[LIMIT_BANDS];
    float noise[LIMIT_BANDS]; /* the deviation of normal noise added to each erased element */
    bool is_flat;             /* the noise is drawn once for each box and channel */
    int min_count, max_count; /* of boxes, which share the area; both 0 for one */
} Erasing;

typedef struct {
    DType dtype;
    /* output = pixel * (scale + remainder) + bias; 1 and 0 for whole numbers */
    float scale[LIMIT_BANDS], bias[LIMIT_BANDS];
    Erasing erasing;
    /* What a float can't hold of 1 / 255 or 1 / 65535, with which ToTensor alone comes out as an
     * exact division; otherwise 0. */
    float remainder;
    DType pixel_type; /* what the pixels are until then: U8, U16 or F32 */
} ViewFinish;

typedef enum { BOXES_XYXY, BOXES_XYWH, BOXES_CXCYWH } BoxNumbers;

/* How boxes are delivered. Until then they are corners, in pixels. */
typedef struct {
    BoxNumbers numbers;
    bool in_fractions; /* of the image's sides */
} BoxFormat;

typedef enum { MIX_NONE, MIX_UP, MIX_CUT } MixKind;

enum { MIX_MAX_CHOICES = 8 };

typedef struct {
    MixKind kind;
    double alpha, probability;
} MixChoice;

/* One of the choices is drawn for each batch. Their probabilities add up to 1. */
typedef struct {
    int choice_count; /* 0: no mixing */
    MixChoice choices[MIX_MAX_CHOICES];
    int class_count; /* num_classes; 0: the source's */
    /* The rest is timm's, and zeroed for torchvision. */
    bool is_timms; /* a row's partner is as far from the batch's other end; boxes keep odd sides */
    bool keeps_lambda;   /* the labels' weights don't follow a box that is cut by the edge */
    double cut_sides[2]; /* if not 0, the range of a box's sides, as shares of the image's */
    double smoothing;    /* this share of a label is spread evenly over the classes, */
    bool is_multi_label; /* or else over each one's 0 and 1 */
} Mixing;
