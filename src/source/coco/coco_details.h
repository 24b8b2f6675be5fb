/* What a COCO annotation has beside its box, and what a category says of key points. */
#pragma once

#include "base/objects.h"

/* Empty when zeroed. */
typedef struct {
    Buffer packed;     /* by details_pack, one object after another */
    ObjectFacts facts; /* without a flip order */
    Buffer flip_order; /* int32_t: that of the categories so far */
    bool has_unknown_flip;
    Buffer outline, numbers, runs; /* scratch */
} CocoDetails;

/* As an annotation spells each. */
extern const char *const COCO_DETAIL_NAMES[DETAIL_COUNT];

/* `members` has the JSON of each, or nothing. One that is malformed is marked as spoilt, with a
 * message that names the file and the annotation's `id`. */
void coco_details_add(CocoDetails *details, const Bytes members[DETAIL_COUNT], const char *path,
                      Bytes id, Arena *scratch);
void coco_details_add_category(CocoDetails *details, Bytes category, Arena *scratch);
/* As int32_t; empty unless all categories with key points tell the same. */
Bytes coco_details_flip_order(const CocoDetails *details);
void coco_details_free(CocoDetails *details);
