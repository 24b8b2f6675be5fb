/* What a source knows of an object beside its box and class. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef enum {
    DETAIL_OUTLINE,
    DETAIL_POINTS,
    DETAIL_CROWD,
    DETAIL_AREA,
    DETAIL_DIFFICULT,
    DETAIL_COUNT,
} Detail;

#define DETAIL_BIT(detail) (1U << (detail))

/* As --emit spells them: "masks", "keypoints", "iscrowd", "area", "difficult". */
extern const char *const DETAIL_NAMES[DETAIL_COUNT];

/* In the units of its sample's boxes: pixels, or fractions of the image's sides. */
typedef struct {
    float x, y;
    float visibility; /* 0 unlabelled, 1 hidden, 2 visible */
} KeyPoint;

enum { KEY_POINT_NUMBERS = 3 };

/* Borrows all that it points to. Zeroed, it stands for an empty mask, unlabelled points, no crowd,
 * the box's area, and no difficulty. */
typedef struct {
    Bytes outline; /* as base/outline.h makes it */
    const KeyPoint *points;
    int point_count; /* those that it lacks of the source's are unlabelled */
    float area;      /* in pixels, where `has_area` */
    bool has_area, is_crowd, is_difficult;
    /* A DETAIL_BIT for each that is malformed, and why. Asking for one makes a bad sample. */
    uint8_t spoilt;
    Bytes fault;
} ObjectDetails;

/* Of all the objects of a source. Zeroed, they are bare boxes. */
typedef struct {
    unsigned details; /* a DETAIL_BIT for each that it stores */
    int point_count;  /* at most LIMIT_KEY_POINTS */
    /* In a mirror, point i is what point flip_order[i] was. NULL where nothing tells. */
    const int32_t *flip_order;
} ObjectFacts;

/* The names of the details that it stores. Returns their number. */
size_t object_facts_list(ObjectFacts facts, const char *names[DETAIL_COUNT]);
/* What two sets have in common. */
ObjectFacts object_facts_shared(ObjectFacts a, ObjectFacts b);

/* Whether it has each number below `count` once. */
bool flip_order_is_sound(const int32_t *order, int count);
/* Pairs names that differ only in their side: left_eye and right_eye, LEar and REar, paw.l and
 * paw.r. NULL if none has a side, or one lacks its partner. */
const int32_t *flip_order_of_names(const char *const *names, int count, Arena *arena);

/* Appends one object's details, as bytes that need no alignment and are the same on any machine. */
void details_pack(Buffer *packed, const ObjectDetails *details);
/* Those of `count` objects, which borrow from `packed` and `arena`; NULL if it is not just that. */
ObjectDetails *details_unpack(Bytes packed, size_t count, Arena *arena);
