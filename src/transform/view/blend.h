/* Weighted sums of views of one size, whose layers are all photos. */
#pragma once

#include "transform/view/view.h"

/* A float for each value of each photo, in the views' arena. NULL holds nothing yet. */
typedef float **PhotoSums;

bool sums_add(PhotoSums *sums, View *view, double share, Error *error);
/* Makes `view` show the sums, without their fractions. */
bool sums_show(PhotoSums sums, View *view, Error *error);

/* Moves `view` that share of the way to `other`, as Pillow's Image.blend does. It gets new pixels,
 * so its branches keep theirs. */
bool view_blend(View *view, View *other, double share, Error *error);
