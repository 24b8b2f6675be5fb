/* MXNet's RecordIO. A record is one or more parts: the magic, a word that holds the part's kind and
 * length, and its data, padded to 4 bytes. Records are cut wherever the magic lies aligned in them.
 */
#pragma once

#include "source/container/survey.h"

#define RECORDIO_MAGIC UINT32_C(0xced7230a)
#define RECORDIO_LIST_EXTENSION ".idx"

enum { RECORDIO_PART_HEADER = 8, RECORDIO_LENGTH_BITS = 29 };

typedef enum { PART_WHOLE, PART_FIRST, PART_MIDDLE, PART_LAST } RecordioPartKind;

/* What a record starts with. The image follows it and its labels. */
typedef struct {
    uint32_t label_count; /* of floats after this, which replace `label` */
    float label;
    uint64_t id, id2;
} ImageHeader;

bool recordio_fits(Bytes head);

typedef struct {
    ImageHeader header;
    const float *labels; /* in the arena */
    size_t label_count;
    Span image;
    Bytes joined; /* of a record in several parts, in which `image` then lies */
} RecordioHead;

/* The record at `offset`; empty at the end. */
bool recordio_find(Window *window, uint64_t offset, Span *span, Error *error);
/* Reads all of the record at `span` but its image. Errors give the cause alone. */
bool recordio_read_head(Window *window, Span span, Arena *arena, RecordioHead *head, Error *error);

/* InsightFace's record 0 has two labels and no image; so have its records about identities. */
static inline bool recordio_is_about_faces(const RecordioHead *head) {
    return !head->image.size && head->label_count == 2;
}
