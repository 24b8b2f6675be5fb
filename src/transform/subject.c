#include "transform/subject.h"

#include <math.h>

#include "base/bounds.h"

void subject_clamp_boxes(Subject *subject) {
    float width = (float)subject->image.width, height = (float)subject->image.height;
    for (size_t i = 0; i < subject->box_count; i++) {
        Box *box = &subject->boxes[i];
        *box = (Box){CLAMP(box->x1, 0, width), CLAMP(box->y1, 0, height), CLAMP(box->x2, 0, width),
                     CLAMP(box->y2, 0, height), box->label};
    }
}

bool subject_pad(Subject *subject, Rect frame, const Border *border, Error *error) {
    if (!canvas_frame(&subject->image, frame, border->mode, border->image, error) ||
        (subject->mask && !canvas_frame(subject->mask, frame, border->mode, border->mask, error)))
        return false;
    subject->x.origin += subject->x.step * frame.left;
    subject->y.origin += subject->y.step * frame.top;
    float left = (float)frame.left, top = (float)frame.top;
    for (size_t i = 0; i < subject->box_count; i++) {
        Box *box = &subject->boxes[i];
        *box = (Box){box->x1 - left, box->y1 - top, box->x2 - left, box->y2 - top, box->label};
    }
    subject_clamp_boxes(subject);
    return true;
}

/* Where the first `length` places of the canvas lie in the decoded image. */
static void find_span(Axis axis, int length, int *start, int *span) {
    const double farthest = LIMIT_IMAGE_PIXELS;
    double end = axis.origin + axis.step * length;
    double low = MIN(axis.origin, end), high = MAX(axis.origin, end);
    *start = (int)lrint(CLAMP(low, -farthest, farthest));
    *span = (int)lrint(CLAMP(high, -farthest, farthest)) - *start;
    *span = MAX(*span, 1);
}

bool subject_crop(Subject *subject, Rect frame, const Border *border, Error *error) {
    if (!subject_pad(subject, frame, border, error))
        return false;
    if (!subject->is_cropped) {
        Rect *crop = &subject->first_crop;
        find_span(subject->x, frame.width, &crop->left, &crop->width);
        find_span(subject->y, frame.height, &crop->top, &crop->height);
        subject->is_cropped = true;
    }
    return true;
}

bool subject_resize(Subject *subject, double width, double height, Filter filter, Error *error) {
    if (MAX(width, height) > LIMIT_IMAGE_PIXELS)
        return FAIL(error, ERROR_DATA,
                    "the transform would make it %.0fx%.0f pixels, which is too many; give Resize "
                    "a max_size",
                    width, height);
    int new_width = MAX((int)width, 1), new_height = MAX((int)height, 1);
    double scale_x = (double)new_width / subject->image.width;
    double scale_y = (double)new_height / subject->image.height;
    subject->x.step /= scale_x;
    subject->y.step /= scale_y;
    for (size_t i = 0; i < subject->box_count; i++) {
        Box *box = &subject->boxes[i];
        *box = (Box){(float)(box->x1 * scale_x), (float)(box->y1 * scale_y),
                     (float)(box->x2 * scale_x), (float)(box->y2 * scale_y), box->label};
    }
    return canvas_resize(&subject->image, new_width, new_height, filter, error) &&
           (!subject->mask ||
            canvas_resize(subject->mask, new_width, new_height, FILTER_NEAREST, error));
}

static Axis mirrored(Axis axis, int length) {
    return (Axis){axis.origin + axis.step * length, -axis.step};
}

void subject_flip_x(Subject *subject) {
    subject->image.flip_x ^= true;
    if (subject->mask)
        subject->mask->flip_x ^= true;
    subject->x = mirrored(subject->x, subject->image.width);
    float width = (float)subject->image.width;
    for (size_t i = 0; i < subject->box_count; i++) {
        Box *box = &subject->boxes[i];
        *box = (Box){width - box->x2, box->y1, width - box->x1, box->y2, box->label};
    }
}

void subject_flip_y(Subject *subject) {
    subject->image.flip_y ^= true;
    if (subject->mask)
        subject->mask->flip_y ^= true;
    subject->y = mirrored(subject->y, subject->image.height);
    float height = (float)subject->image.height;
    for (size_t i = 0; i < subject->box_count; i++) {
        Box *box = &subject->boxes[i];
        *box = (Box){box->x1, height - box->y2, box->x2, height - box->y1, box->label};
    }
}
