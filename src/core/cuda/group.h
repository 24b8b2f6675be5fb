/* What one CUDA thread does: a group of elements that it can load and store as aligned vectors. It
 * also compiles for the host, where it is tested. */
#pragma once

#include "core/element.h"

enum { GROUP_ELEMENTS = 8 };

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} Vector128;

typedef struct __attribute__((aligned(8), may_alias)) {
    uint32_t words[2];
} Vector64;

/* Groups are aligned in the batch, so one that is cut by the end of a row counts in both rows. */
static inline size_t groups_in_row(const CoreJob *job) {
    return (core_row_elements(job) + GROUP_ELEMENTS - 2) / GROUP_ELEMENTS + 1;
}

HOST_AND_DEVICE bool boxes_meet(CoreBox a, CoreBox b) {
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

HOST_AND_DEVICE bool box_lies_in(CoreBox inner, CoreBox outer) {
    return inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top &&
           inner.bottom <= outer.bottom;
}

/* A box around the group that starts at `place`. It reaches below the image if the group does. */
HOST_AND_DEVICE CoreBox group_bounds(const CoreJob *job, CorePlace place) {
    int span = job->layout == LAYOUT_NHWC && job->channels == 3
                   ? (place.channel + GROUP_ELEMENTS + 2) / 3
                   : GROUP_ELEMENTS;
    CoreBox bounds = {place.x, place.y, place.x + span, place.y + 1};
    if (bounds.right > job->width) {
        bounds.bottom += job->width < GROUP_ELEMENTS ? GROUP_ELEMENTS : 1;
        bounds.left = 0;
        bounds.right = job->width;
    }
    return bounds;
}

HOST_AND_DEVICE bool is_only_normalised(const CoreRow *row, CoreBox bounds) {
    for (int box = 0; box < row->erased_count; box++)
        if (boxes_meet(row->erased[box], bounds))
            return false;
    return bounds.right <= row->width && bounds.bottom <= row->height;
}

HOST_AND_DEVICE void normalise_group(const CoreJob *job, int channel, const uint8_t *pixels,
                                     float values[GROUP_ELEMENTS]) {
    Vector64 loaded = {{0, 0}};
    if ((uintptr_t)pixels % sizeof loaded == 0)
        loaded = *(const Vector64 *)pixels;
    else
        for (int i = 0; i < GROUP_ELEMENTS; i++)
            loaded.words[i / 4] |= (uint32_t)pixels[i] << 8 * (i % 4);
    int step = job->layout == LAYOUT_NHWC && job->channels == 3;
    CoreScale scales[3];
    for (int i = 0; i < 3; i++)
        scales[i] = job->scales[(channel + i * step) % 3];
    for (int i = 0; i < GROUP_ELEMENTS; i++)
        values[i] = core_normalise((uint8_t)(loaded.words[i / 4] >> 8 * (i % 4)), scales[i % 3]);
}

HOST_AND_DEVICE void store_group(DType dtype, void *output, size_t at,
                                 const float values[GROUP_ELEMENTS]) {
    int each_word = dtype == DTYPE_F32 ? 1 : dtype == DTYPE_U8 ? 4 : 2;
    uint32_t words[GROUP_ELEMENTS] = {0};
    for (int i = 0; i < GROUP_ELEMENTS; i++)
        words[i / each_word] |= core_cast(dtype, values[i]) << 32 / each_word * (i % each_word);
    uint32_t *out = (uint32_t *)output + at / each_word;
    if (dtype == DTYPE_U8) {
        Vector64 vector = {{words[0], words[1]}};
        *(Vector64 *)out = vector;
        return;
    }
    for (int i = 0; i < GROUP_ELEMENTS / each_word; i += 4) {
        Vector128 vector = {{words[i], words[i + 1], words[i + 2], words[i + 3]}};
        *(Vector128 *)(out + i) = vector;
    }
}

HOST_AND_DEVICE void store_element(DType dtype, void *output, size_t at, float value) {
    uint32_t bits = core_cast(dtype, value);
    if (dtype == DTYPE_F32)
        ((uint32_t *)output)[at] = bits;
    else if (dtype == DTYPE_U8)
        ((uint8_t *)output)[at] = (uint8_t)bits;
    else
        ((uint16_t *)output)[at] = (uint16_t)bits;
}

/* `dtype` is the job's, given apart so that it can be a constant. */
HOST_AND_DEVICE void finish_group(const CoreJob *job, DType dtype, const uint8_t *input,
                                  void *output, int row, uint32_t group) {
    int elements = job->channels * job->height * job->width;
    size_t origin = (size_t)elements * (size_t)row;
    int begin = (int)group * GROUP_ELEMENTS - (int)(origin % GROUP_ELEMENTS);
    int end = begin + GROUP_ELEMENTS < elements ? begin + GROUP_ELEMENTS : elements;
    begin = begin < 0 ? 0 : begin;
    if (begin >= end)
        return;
    const CoreRow *own = core_row(job, row);
    const CoreRow *partner = core_row(job, core_partner(job, row));
    size_t partner_origin = (size_t)elements * (size_t)core_partner(job, row);
    CorePlace place = core_place(job, (uint32_t)begin);

    /* Most groups of a photo meet no edge of any box, and need no test for each element. */
    CoreBox bounds = group_bounds(job, place);
    bool is_cut = job->mix == MIX_CUT && boxes_meet(job->cut, bounds);
    if (job->is_photo && end - begin == GROUP_ELEMENTS &&
        (!is_cut || box_lies_in(bounds, job->cut)) &&
        is_only_normalised(is_cut ? partner : own, bounds) &&
        (job->mix != MIX_UP || is_only_normalised(partner, bounds))) {
        float values[GROUP_ELEMENTS], more[GROUP_ELEMENTS];
        normalise_group(job, place.channel, input + (is_cut ? partner_origin : origin) + begin,
                        values);
        if (job->mix == MIX_UP) {
            normalise_group(job, place.channel, input + partner_origin + begin, more);
            for (int i = 0; i < GROUP_ELEMENTS; i++)
                values[i] = core_blend(values[i], job->own_weight, more[i], job->partner_weight);
        }
        store_group(dtype, output, origin + (size_t)begin, values);
        return;
    }
    for (int i = begin; i < end; i++, place = core_next_place(job, place))
        store_element(dtype, output, origin + (size_t)i,
                      core_element(job, own, partner, place,
                                   core_pixel(job, input, origin + (size_t)i),
                                   core_pixel(job, input, partner_origin + (size_t)i)));
}
