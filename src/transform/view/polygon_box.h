/* Boxes that fit what shows of their objects' polygons. */
#pragma once

#include "transform/view/objects.h"

/* Shrinks that box of the view to the extent of the part of its polygons that lies in it, and adds
 * the rest to its `share_lost`. False, with nothing changed, unless its outline is polygons that
 * span half of its stored box. */
bool view_fit_box_to_polygons(View *view, size_t box);
