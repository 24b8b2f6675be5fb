/* Reads pixels as a mask's class numbers. */
#pragma once

#include "codec/raster.h"

/* The whole area in 1 channel: of U8 for a raster of bytes, else of U16. Fails where a pixel is no
 * such number. */
bool raster_to_indices(const Raster *raster, Arena *arena, Image *indices, Error *error);
