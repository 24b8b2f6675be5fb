/* A sample's objects as `stoker pack` stores them, without loss.
 *
 * The notes have "objects": {"version": 1, "details": their DETAIL_BITs, "points": how many,
 * "flip": [...], "classes": how many, "optional": as in SourceInfo, "are_label": whether the label
 * only repeats the boxes, as MXNet lays them out}.
 *
 * A sample has, in varints, its count of objects and whether they are in fractions; for each its
 * corners as floats and its class in zigzag; then, unless "details" is 0, what details_pack made of
 * each. In a tar that is a member. In RecordIO it follows the image, where decoders don't look,
 * and is followed by its size as 32 bits and a mark. */
#pragma once

#include "source/container/survey.h"

#define PACKED_OBJECTS_MEMBER "stoker_objects"

/* Appends the notes' value of "objects". */
void packed_objects_describe(const SourceInfo *source, Buffer *json);
/* Gives the survey what that says. */
bool packed_objects_tell(Bytes json, Survey *survey, Error *error);

/* Details that `facts` lack are left out. */
void packed_objects_append(const StoredSample *sample, const ObjectFacts *facts, Buffer *out);
bool packed_objects_read(Bytes packed, const ObjectScheme *scheme, Arena *arena,
                         StoredSample *sample, Error *error);

/* Appends them as they follow an image; and takes them off one, if it has any. */
void packed_objects_append_trailer(Bytes packed, Buffer *out);
Bytes packed_objects_take_trailer(Bytes *image);
