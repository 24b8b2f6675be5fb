#include "kernel/blur.h"

#include <math.h>

#include "kernel/opencv.h"

/* Taps beyond 3 sigma hold under 0.3% of the weight, too little to move a value by 1. */
static int useful_size(int size, double sigma) {
    return (int)fmin(size, 2 * floor(3 * sigma + 0.5) + 1);
}

bool blur_image(const Blur *blur, const Image *source, const Image *target, Error *error) {
    return opencv_gaussian_blur(source, useful_size(blur->width, blur->sigma_x),
                                useful_size(blur->height, blur->sigma_y), blur->sigma_x,
                                blur->sigma_y, target, error);
}
