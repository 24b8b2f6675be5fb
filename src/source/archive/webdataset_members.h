/* What the members of a WebDataset's sample hold: its label, and the values of its columns. */
#pragma once

#include "source/archive/webdataset_keys.h"

/* Of a sample's fields, the image is the one that ranks highest; 0 is no image. */
int webdataset_image_rank(Bytes field);

/* Whether a member with this field is taken for the label, where --label names none. */
bool webdataset_is_label(Bytes field);
/* Finds whether `member` is JSON with a key that would be. */
bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error);

/* An empty list, for a sample in `window`. */
Members webdataset_members(Window *window, Arena *arena);
/* The member `field`, or else `field`.gz; or NULL. */
const Member *webdataset_find_member(const Members *members, Bytes field);
bool webdataset_read_inflated(const Members *members, const Member *member, Bytes *bytes,
                              Error *error);
/* Empty where the sample has no JSON member. */
bool webdataset_read_json(const Members *members, Bytes *json, Error *error);
