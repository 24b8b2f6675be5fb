#include "kernel/blur.h"

#include <math.h>

#include "kernel/opencv.h"

/* Taps beyond 5 sigma hold under a millionth of the weight. */
static int useful_size(int size, double sigma) {
    return (int)fmin(size, 2 * floor(5 * sigma + 0.5) + 1);
}

bool blur_image(const Blur *blur, const Image *source, const Image *target, Arena *scratch,
                Error *error) {
    Size useful = {useful_size(blur->width, blur->sigma), useful_size(blur->height, blur->sigma)};
    size_t values = (size_t)source->width * source->height * source->channels;
    float *floats = arena_alloc(scratch, values * sizeof *floats);
    return opencv_gaussian_blur(useful, blur->sigma, source, floats, target, error);
}
