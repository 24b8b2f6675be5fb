/* Pillow's arithmetic for a resized pixel's weights. The order of the operations is Pillow's, since
 * the last bit decides how a weight is rounded. Built without contraction of a * b + c, they round
 * alike on host and device. */
#pragma once

#include <math.h>

#include "base/device_code.h"
#include "kernel/fixed_point.h"

typedef struct {
    int begin, end;
} Interval;

typedef struct {
    double origin;
    double step;    /* between the centres of resized pixels, in source pixels */
    double squeeze; /* of distances: shrinking widens the curve, which is what antialiases */
    double radius;
    int source_size;
} Sampling;

HOST_AND_DEVICE double sampling_centre(const Sampling *sampling, int pixel) {
    return sampling->origin + (pixel + 0.5) * sampling->step;
}

/* The source pixels that make a resized one. */
HOST_AND_DEVICE Interval sampling_span(const Sampling *sampling, int pixel) {
    double centre = sampling_centre(sampling, pixel);
    int begin = (int)(centre - sampling->radius + 0.5);
    int end = (int)(centre + sampling->radius + 0.5);
    Interval span = {MAX(begin, 0), MIN(end, sampling->source_size)};
    return span;
}

/* Of the source pixel at `position` from a resized one, as a curve takes it. */
HOST_AND_DEVICE double sampling_distance(const Sampling *sampling, int pixel, int position) {
    return (position - sampling_centre(sampling, pixel) + 0.5) * sampling->squeeze;
}

HOST_AND_DEVICE double triangle_at(double distance) {
    return MAX(1 - fabs(distance), 0.0);
}

/* Keys' cubic with a = -1/2. */
HOST_AND_DEVICE double cubic_at(double distance) {
    double x = MIN(fabs(distance), 2.0);
    double inner = (1.5 * x - 2.5) * x * x + 1;
    double outer = -0.5 * (((x - 5) * x + 8) * x - 4);
    return x < 1 ? inner : outer;
}

/* `share` is a weight over the sum of its pixel's. */
HOST_AND_DEVICE int32_t round_weight(double share) {
    double weight = share * (1 << WEIGHT_SHIFT);
    return (int32_t)(weight + copysign(0.5, weight));
}
