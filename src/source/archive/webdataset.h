/* WebDataset: a tar in which adjacent members with one key make a sample. */
#pragma once

#include "source/archive/tar_member.h"
#include "source/container/members.h"

typedef struct {
    Bytes path;
    Bytes key;   /* up to the first dot of the file's name */
    Bytes field; /* after it, in lower case */
} MemberName;

/* The field that stands for a column: in lower case, and without slashes. */
Bytes webdataset_field(Bytes column, Arena *arena);

/* Of a sample's fields, the image is the one that ranks highest; 0 is no image. */
int webdataset_image_rank(Bytes field);

/* False for a member that belongs to no sample. */
bool webdataset_name(const TarMember *member, Arena *arena, MemberName *name);

/* Whether a member with this field is taken for the label, where --label names none. */
bool webdataset_is_label(Bytes field);
/* Finds whether `member` is JSON with a key that would be. */
bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error);
