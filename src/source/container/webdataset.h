/* WebDataset: a tar in which adjacent members with one key make a sample. */
#pragma once

#include "source/container/survey.h"
#include "source/container/tar_member.h"

typedef struct {
    Bytes path;
    Bytes key;   /* up to the first dot of the file's name */
    Bytes field; /* behind it, in lower case */
} MemberName;

/* False for a member that belongs to no sample. */
bool webdataset_name(const TarMember *member, Arena *arena, MemberName *name);

/* The `begin` of both kinds of tar: reads any notes, and chooses WEBDATASET_FRAMING unless the
 * first members are mere image files in folders. */
bool tar_choose_framing(Survey *survey, Window *window, Error *error);
