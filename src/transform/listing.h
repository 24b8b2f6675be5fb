/* The registry's schemas, written out. */
#pragma once

#include "transform/plan.h"

typedef enum {
    LISTING_TEXT,
    LISTING_JSON, /* an array, without a final newline */
    LISTING_ROFF, /* the operator list of stoker-transforms(7) */
} ListingStyle;

/* Appends every operator, by name. */
void operators_describe(Registry *registry, ListingStyle style, Buffer *out);
