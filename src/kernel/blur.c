#include "kernel/blur.h"

#include <math.h>

#include "kernel/opencv.h"

/* On bytes OpenCV rounds the weights to 256ths, which is too coarse for a longer kernel. */
enum { LONGEST_ON_BYTES = 13 };

/* Taps beyond 3 sigma hold under 0.3% of the weight, too little to move a value by 1. */
static int useful_size(int size, double sigma) {
    return (int)fmin(size, 2 * floor(3 * sigma + 0.5) + 1);
}

bool blur_image(const Blur *blur, const Image *source, const Image *target, Arena *scratch,
                Error *error) {
    Blur useful = {useful_size(blur->width, blur->sigma), useful_size(blur->height, blur->sigma),
                   blur->sigma};
    size_t values = (size_t)source->width * source->height * source->channels;
    bool needs_floats = MAX(useful.width, useful.height) > LONGEST_ON_BYTES;
    float *floats = needs_floats ? arena_alloc(scratch, values * sizeof *floats) : NULL;
    return opencv_gaussian_blur(&useful, source, floats, target, error);
}
