/* What Stoker needs of a COCO annotation file. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "base/name_table.h"
#include "io/timeout.h"
#include "source/coco/coco_details.h"

/* A place in CocoFile.text. */
typedef struct {
    size_t start, size;
} CocoText;

typedef struct {
    size_t id;       /* in CocoFile.ids */
    CocoText object; /* as JSON */
} CocoImage;

typedef enum { COCO_BOX, COCO_CAPTION, COCO_CLASS, COCO_KIND_COUNT } CocoKind;

typedef struct {
    size_t id; /* its image's */
    CocoKind kind;
    union {
        Box box; /* COCO_CLASS has only its label */
        CocoText caption;
    };
    CocoText details; /* of a box; in CocoFile.details, not in its text */
} CocoAnnotation;

typedef struct {
    int64_t number;
    CocoText name;
} CocoCategory;

/* Empty when zeroed. All is in the file's order. */
typedef struct {
    NameTable ids; /* of images, as text: some sets use names */
    Buffer images, annotations, categories;
    Buffer text;
    CocoDetails details;
    const char *path;
    size_t counts[COCO_KIND_COUNT]; /* of annotations */
    Arena scratch;
} CocoFile;

/* Free it after a failure too. */
bool coco_file_read(const char *path, Timeout timeout, CocoFile *coco, Error *error);
void coco_file_free(CocoFile *coco);

static inline Bytes coco_text(const CocoFile *coco, CocoText text) {
    return (Bytes){coco->text.data + text.start, text.size};
}
