/* What `stoker check` says of objects that can be read, but are probably wrong. */
#pragma once

#include "base/report.h"
#include "engine/task.h"

typedef enum { FLAW_OUTSIDE, FLAW_EMPTY, FLAW_UNKNOWN_CLASS, FLAW_OTHER_SIZE, FLAW_COUNT } Flaw;

/* Of one sample. Holds no pointer. */
typedef struct {
    uint64_t objects, counts[FLAW_COUNT];
    Box first[FLAW_COUNT]; /* in pixels */
    Size image;
} ObjectFlaws;

/* In a worker, once the item's decoders are open. */
ObjectFlaws object_flaws_find(const TaskItem *item);

/* Zeroed, it is of a source without objects. */
typedef struct {
    const Dataset *dataset;
    Report *report, *entries;
    uint64_t objects, counts[FLAW_COUNT], named;
} ObjectCheck;

/* Adds the member "objects" to the report. */
void object_check_start(ObjectCheck *check, const Dataset *dataset, Report *report);
/* Returns whether the sample has any flaw, and so is to be listed. */
bool object_check_add(ObjectCheck *check, const ObjectFlaws *flaws);
void object_check_list(ObjectCheck *check, const ObjectFlaws *flaws, uint64_t index,
                       const char *name);
/* Gives the totals, and returns whether any object has a flaw. */
bool object_check_finish(const ObjectCheck *check);
