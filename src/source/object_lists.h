/* One sample's objects as a list for each of their members, which is how Hugging Face's column
 * `objects` holds them. */
#pragma once

#include "base/name_table.h"
#include "source/stored.h"

#define OBJECTS_COLUMN "objects"

/* The last choice of --bbox-format. */
enum { BBOX_FORMAT_NONE = 2 * BOX_ORDER_COUNT };

typedef enum {
    MEMBER_BOX,
    MEMBER_CLASS,
    MEMBER_AREA,
    MEMBER_CROWD,
    MEMBER_DIFFICULT,
    MEMBER_COUNT
} ObjectMember;

/* A member's names, the most usual first; NULL after the last. */
extern const char *const OBJECT_MEMBER_NAMES[MEMBER_COUNT][8];

/* A DETAIL_BIT, or 0. */
unsigned object_member_detail(ObjectMember member);

typedef struct {
    Bytes members[MEMBER_COUNT]; /* JSON arrays, or a lone object's values; empty where absent */
} ObjectLists;

/* From a JSON object of lists, or list of objects. */
ObjectLists object_lists_of_json(Bytes json, Arena *arena);

/* What the classes of all samples show. Empty when zeroed. */
typedef struct {
    NameTable names; /* once settled: sorted, or empty where classes are numbers */
    bool has_name;
    size_t stated_count; /* of the names that the data set gives its numbers; or 0 */
} ObjectClasses;

void object_classes_add(ObjectClasses *classes, Bytes text);
void object_classes_add_all(ObjectClasses *classes, const ObjectLists *lists, Arena *arena);
void object_classes_settle(ObjectClasses *classes);

/* Sets the sample's boxes and details, or else its box_fault. `format` is --bbox-format. */
void object_lists_read(const ObjectLists *lists, const ObjectClasses *classes, int format,
                       Arena *arena, StoredSample *sample);
