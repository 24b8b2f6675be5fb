/* WebDataset: a tar in which adjacent members with one key make a sample. */
#pragma once

#include "source/archive/tar_member.h"
#include "source/container/survey.h"

typedef struct {
    Bytes path;
    Bytes key;   /* up to the first dot of the file's name */
    Bytes field; /* behind it, in lower case */
} MemberName;

/* The field that stands for a column: in lower case, and without slashes. */
Bytes webdataset_field(Bytes column, Arena *arena);

/* Of a sample's fields, the image is the one that ranks highest; 0 is no image. */
int webdataset_image_rank(Bytes field);

/* False for a member that belongs to no sample. */
bool webdataset_name(const TarMember *member, Arena *arena, MemberName *name);

/* The `begin` of both kinds of tar: reads any notes, and chooses WEBDATASET_FRAMING unless the
 * first members are mere image files in folders. */
bool tar_choose_framing(Survey *survey, Window *window, Error *error);
