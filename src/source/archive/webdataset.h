/* WebDataset: a tar in which adjacent members with one key make a sample. */
#pragma once

#include "source/archive/webdataset_keys.h"

/* Of a sample's fields, the image is the one that ranks highest; 0 is no image. */
int webdataset_image_rank(Bytes field);

/* Whether a member with this field is taken for the label, where --label names none. */
bool webdataset_is_label(Bytes field);
/* Finds whether `member` is JSON with a key that would be. */
bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error);
