/* The end of a transform list, which works on tensors and whole batches: plain data that the plan
 * fuses into its last pass, or leaves to the compute core. */
#pragma once

#include "base/tensor.h"

/* torchvision's RandomErasing. The fill is in the units of the output. */
typedef struct {
    double probability; /* 0: none */
    double scale[2], ratio[2];
    float value[3];
    float noise[3]; /* the deviation of normal noise that is added to each erased element */
} Erasing;

typedef struct {
    DType dtype;
    float scale[3], bias[3]; /* output = pixel * scale + bias; 1 and 0 for DTYPE_U8 */
    Erasing erasing;
} ViewFinish;

typedef enum { MIX_NONE, MIX_UP, MIX_CUT } MixKind;

enum { MIX_MAX_CHOICES = 8 };

/* One of the choices is drawn for each batch. Their probabilities add up to 1. */
typedef struct {
    int choice_count; /* 0: no mixing */
    struct {
        MixKind kind;
        double alpha, probability;
    } choices[MIX_MAX_CHOICES];
    int class_count; /* num_classes; 0: the source's */
} Mixing;
