#include "kernel/blur.h"

#include <math.h>

#include "kernel/opencv.h"

/* Taps beyond 3.5 sigma hold under 1/2000 of the weight: an eighth of a level at most. */
static int useful_size(int size, double sigma) {
    return (int)fmin(size, 2 * floor(3.5 * sigma + 0.5) + 1);
}

bool blur_image(const Blur *blur, const Image *source, const Image *target, Error *error) {
    return opencv_gaussian_blur(source, useful_size(blur->width, blur->sigma_x),
                                useful_size(blur->height, blur->sigma_y), blur->sigma_x,
                                blur->sigma_y, target, error);
}
