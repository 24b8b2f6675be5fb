/* What `stoker stats` has gathered, and how it is shown. */
#pragma once

#include "source/source.h"
#include "transform/plan.h"

/* Of one channel's finite values, before the view's finish. */
typedef struct {
    long double count, sum, squares;
} Totals;

typedef enum { OBJECT_SMALL, OBJECT_MEDIUM, OBJECT_LARGE, OBJECT_SIZE_COUNT } ObjectSize;

typedef struct {
    const SourceInfo *source;
    const ViewInfo *view;
    const FieldSpec *image;
    uint64_t samples, skipped;
    Totals totals[LIMIT_BANDS];
    Buffer widths, heights, classes;   /* of int64_t */
    Buffer objects[OBJECT_SIZE_COUNT]; /* likewise: the class of each of that size */
} Measurements;

/* To standard output. It sorts the lists. */
void measurements_print(Measurements *measured, bool json);
