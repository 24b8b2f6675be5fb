#include "source/detection.h"

#include <math.h>

enum { SHORTEST_HEADER = 2, SHORTEST_OBJECT = 5, LARGEST_EXACT = 1 << 24 };

/* Corners are fractions of the image, which may lie somewhat outside it; some tools write pixels.
 */
static const float LARGEST_FRACTION = 3;

static bool is_whole(float value, float least) {
    return value >= least && value <= LARGEST_EXACT && value == floorf(value);
}

bool detection_labels_fit(const float *labels, size_t count) {
    return count >= SHORTEST_HEADER && is_whole(labels[0], SHORTEST_HEADER) &&
           is_whole(labels[1], SHORTEST_OBJECT) && (size_t)labels[0] <= count &&
           (count - (size_t)labels[0]) % (size_t)labels[1] == 0;
}

bool detection_labels_parse(const float *labels, size_t count, Arena *arena, StoredSample *sample,
                            Error *error) {
    if (!detection_labels_fit(labels, count))
        return FAIL(error, ERROR_DATA, "its %zu labels are not a header and whole objects", count);
    size_t width = (size_t)labels[1];
    sample->boxes = arena_alloc(arena, count / width * sizeof(Box));
    sample->box_count = 0;
    sample->boxes_are_fractions = true;
    for (const float *at = labels + (size_t)labels[0]; at < labels + count; at += width) {
        if (at[0] < 0 || !(at[3] > at[1] && at[4] > at[2]))
            continue;
        if (!is_whole(at[0], 0) || !isfinite(at[1] + at[2] + at[3] + at[4]))
            return FAIL(error, ERROR_DATA, "an object has the class %g, or a corner at infinity",
                        at[0]);
        sample->boxes[sample->box_count++] = (Box){at[1], at[2], at[3], at[4], (int64_t)at[0]};
        if (MAX(at[3], at[4]) > LARGEST_FRACTION)
            sample->boxes_are_fractions = false;
    }
    return true;
}
