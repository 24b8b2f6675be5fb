/* A field's role says what it is read from, what transforms do to it, and how it is delivered. All
 * other code goes by these traits, and never by the role. */
#pragma once

#include "base/tensor.h"

typedef enum {
    ROLE_IMAGE,
    ROLE_MAP,
    ROLE_MASK,
    ROLE_TEXT,
    ROLE_BYTES,
    ROLE_INT,
    ROLE_FLOAT,
    /* Those below come only from a source or from --emit. */
    ROLE_BOXES,
    ROLE_MASKS,
    ROLE_KEYPOINTS,
    ROLE_AREA,
    ROLE_ARRAY, /* a row of an array that is no image */
    ROLE_CELL,  /* text or bytes; its reader decides which */
    ROLE_COUNT,
    ROLE_CHOICES = ROLE_BOXES, /* how many --fields takes */
} Role;

typedef enum {
    FORM_PIXELS,  /* an image file, of the image's size or a multiple; it follows the geometry */
    FORM_STRING,  /* any number of bytes */
    FORM_NUMBERS, /* as many as in every other sample */
    FORM_BOXES,   /* any number of x1 y1 x2 y2, which follow the geometry */
    /* The rest have an item for each box. */
    FORM_OUTLINES, /* each after its size as a varint; delivered as a mask of the image's size */
    FORM_POINTS,   /* KeyPoints, which follow the geometry */
    FORM_AREAS,    /* as stored, and NaN for that of the stored box */
} Form;

typedef struct {
    const char *name; /* NULL where a consumer is told none */
    Form form;
    DType dtype;         /* as delivered, unless the transform or the source decides */
    bool is_photo;       /* it takes --color, colour operators, casts, erasing and mixing */
    bool is_categorical; /* one band and no axis for it; never interpolated; takes a mask's fill */
    bool is_utf8;
    int padding; /* of --batchify pad; only an I64 field may have one that isn't 0 */
} RoleTraits;

extern const RoleTraits ROLES[ROLE_COUNT];
