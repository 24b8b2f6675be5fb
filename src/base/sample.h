/* The model of a sample: a list of named, typed fields. A SampleSpec describes all samples of a
 * data set, and one sample is a Datum for each of its fields, in the same order. */
#pragma once

#include "base/bounds.h"
#include "base/image.h"
#include "base/objects.h"
#include "base/role.h"

enum {
    FIELD_NAME_SIZE = 56, /* leaves room in a tensor's name for ".offsets" */
    /* Those of --fields and --emit, and the image, label, boxes, their labels and details, key,
       source and bytes. */
    SAMPLE_MAX_FIELDS = 2 * LIMIT_FIELDS + DETAIL_COUNT + 7,
    IMAGE_FIELD = 0, /* every sample starts with its image, which the geometry is drawn for */
    BOX_NUMBERS = 4,
};

/* Holds no pointer. */
typedef struct {
    char name[FIELD_NAME_SIZE];
    Role role;
    DType dtype;    /* of a photo: as decoded */
    bool is_ragged; /* a sample has any number of items, not one */
    int rank;       /* of one item; pixels have none until they are transformed */
    int64_t shape[TENSOR_MAX_RANK - 1];
    int channels, scale; /* of pixels: their bands, and their sides over the image's */
    int objects;         /* the field of boxes whose items these follow, one for one; or 0 */
} FieldSpec;

typedef struct {
    int count;
    FieldSpec fields[SAMPLE_MAX_FIELDS];
    bool has_flip_order; /* of key points, as ObjectFacts has it */
    uint16_t flip_order[LIMIT_KEY_POINTS];
} SampleSpec;

/* One field of one sample. It borrows all that it points to. */
typedef struct {
    Bytes bytes;       /* the items, in the field's type; for pixels, the encoded file */
    Image pixels;      /* in place of that file, where `pixels.pixels` is set */
    const char *path;  /* of the file that it was read from, if that is its own */
    Bytes outlines;    /* of boxes, as FORM_OUTLINES has them, even unasked for; or empty */
    bool in_fractions; /* boxes or points are shares of the image's sides, not pixels */
} Datum;

static inline const RoleTraits *field_traits(const FieldSpec *field) {
    return &ROLES[field->role];
}

static inline bool field_is_pixels(const FieldSpec *field) {
    return field_traits(field)->form == FORM_PIXELS;
}

static inline bool field_is_boxes(const FieldSpec *field) {
    return field_traits(field)->form == FORM_BOXES;
}

static inline bool field_is_points(const FieldSpec *field) {
    return field_traits(field)->form == FORM_POINTS;
}

static inline bool field_only_follows_geometry(const FieldSpec *field) {
    return field_is_boxes(field) || (field_is_pixels(field) && !field_traits(field)->is_photo);
}

/* Whether its pixels take the plain path: all but a photo's gray or RGB bytes. */
static inline bool field_is_plain(const FieldSpec *field) {
    return !field_traits(field)->is_photo || !pixels_are_photo(field->dtype, field->channels);
}

/* Whether each view has its own, which the transform makes. */
static inline bool field_is_transformed(const FieldSpec *field) {
    return field_is_pixels(field) || field_traits(field)->form == FORM_BOXES || field->objects;
}

/* Not for pixels. */
static inline size_t field_item_size(const FieldSpec *field) {
    size_t size = dtype_size(field->dtype);
    for (int axis = 0; axis < field->rank; axis++)
        size *= field->shape[axis];
    return size;
}

/* The first field of that name, or -1. */
static inline int sample_find(const SampleSpec *spec, const char *name) {
    for (int i = 0; i < spec->count; i++) {
        if (strcmp(spec->fields[i].name, name) == 0)
            return i;
    }
    return -1;
}
