/* Which members of a WebDataset make a sample, going by their names. */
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

/* False for a member that belongs to no sample. */
bool webdataset_name(const TarMember *member, Arena *arena, MemberName *name);

Bytes field_without_gz(Bytes name);

/* For Framing.next. */
bool webdataset_next(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                     Error *error);

/* For each of a sample's members: keeps in `image`, zeroed at first, the one whose dots may be a
 * part of the key. */
void webdataset_note_dotted_image(const MemberName *name, MemberName *image);
/* With the image "v1.2.jpg", the key becomes "v1.2", and the field "2.txt" becomes "txt". */
void webdataset_lengthen_key(Members *members, const MemberName *image, Bytes *key);

/* Adds a column for each gzipped member, and tells of an image that may be a sample of its own. */
void webdataset_survey_names(const Members *members, const Member *image, Bytes key,
                             Survey *survey);
