/* What `stoker stats` has gathered, and how it is shown. */
#pragma once

#include "source/source.h"
#include "transform/plan.h"

/* Of one channel's finite values, before the view's finish. */
typedef struct {
    long double count, sum, squares;
} Totals;

typedef struct {
    const SourceInfo *source;
    const ViewInfo *view;
    const FieldSpec *image;
    uint64_t samples, skipped;
    Totals totals[LIMIT_BANDS];
    Buffer widths, heights, classes; /* of int64_t */
} Measurements;

/* To standard output. It sorts the three lists. */
void measurements_print(Measurements *measured, bool json);
