/* What `stoker stats` has gathered, and how it is shown. */
#pragma once

#include "source/source.h"
#include "transform/plan.h"

typedef struct {
    const SourceInfo *source;
    const ViewInfo *view;
    uint64_t samples, skipped;
    uint64_t pixels;                 /* 0 where the samples are no images */
    long double sums[3], squares[3]; /* of 8-bit values, before the view's finish */
    Buffer widths, heights, classes; /* of int64_t */
} Measurements;

/* To standard output. It sorts the three lists. */
void measurements_print(Measurements *measured, bool json);
