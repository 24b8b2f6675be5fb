#pragma once

#include "base/image.h"

/* The cells that `region` touches, of a grid whose cells are `width` x `height`. */
static inline Rect cells_of(Rect region, int width, int height) {
    int left = region.left / width, top = region.top / height;
    return (Rect){left, top, DIVIDE_UP(region.left + region.width, width) - left,
                  DIVIDE_UP(region.top + region.height, height) - top};
}
