/* EXIF's orientation, 1 to 8: finding it as Pillow does, and turning pixels upright. */
#pragma once

#include "base/image.h"

enum { ORIENTATION_TRANSPOSED = 5 };

/* Either may be empty. XMP counts only where EXIF is silent. Damage in either gives 1. */
int orientation_of_metadata(Bytes exif, Bytes xmp);

static inline bool orientation_swaps_sides(int orientation) {
    return orientation >= ORIENTATION_TRANSPOSED;
}

/* Where `region` of the upright image lies in the stored one, which is `width` x `height`. */
Rect orientation_stored_region(int orientation, Rect region, int width, int height);
/* The reverse, for the same `width` and `height`. */
Rect orientation_upright_region(int orientation, Rect region, int width, int height);

/* `stored` itself for orientation 1, else a copy in the arena. */
Image orientation_apply(int orientation, const Image *stored, Arena *arena);
