/* The matrices of warps, as torchvision and Pillow work them out. Angles are in degrees. */
#pragma once

#include <stdbool.h>

typedef struct {
    double x, y;
} Point;

typedef struct {
    double matrix[8];  /* as Warp's: from the result back to the source */
    int width, height; /* both 0 to keep the size; otherwise they hold the whole warped image */
} Projection;

typedef struct {
    Point center, translate, shear;
    double angle; /* clockwise */
    double scale;
} Affine;

/* The result's point that shows the source's `point`. */
Point projection_reverse(const double m[8], Point point);

Projection projection_of_affine(const Affine *affine);

/* Counter-clockwise, about `center`, or about the middle if that is NULL. */
Projection projection_of_rotation(int width, int height, double angle, const Point *center,
                                  bool expands);

/* Takes the corner pixels, clockwise from the top left, to `corners`. False if those are so placed
 * that no projection does. */
bool projection_of_corners(int width, int height, const Point corners[4], Projection *projection);
