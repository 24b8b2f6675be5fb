/* The meaning of a job, element by element. The CUDA kernel and the CPU core are both made of these
 * functions. Built without contraction of a * b + c, they round alike on host and device. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "core/job.h"
#include "kernel/half.h"

typedef struct {
    int32_t channel, y, x;
} CorePlace;

HOST_AND_DEVICE const CoreRow *core_row(const CoreJob *job, int row) {
    return (const CoreRow *)(job + 1) + row;
}

HOST_AND_DEVICE int core_partner(const CoreJob *job, int row) {
    return job->mirrors ? job->rows - 1 - row : (row == 0 ? job->rows : row) - 1;
}

HOST_AND_DEVICE bool core_box_holds(CoreBox box, CorePlace place) {
    return place.x >= box.left && place.x < box.right && place.y >= box.top && place.y < box.bottom;
}

HOST_AND_DEVICE float core_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_AND_DEVICE CoreBox core_overlap(CoreBox a, CoreBox b) {
    CoreBox both = {a.left > b.left ? a.left : b.left, a.top > b.top ? a.top : b.top,
                    a.right < b.right ? a.right : b.right,
                    a.bottom < b.bottom ? a.bottom : b.bottom};
    return both;
}

/* Element `at` of the job's input. */
HOST_AND_DEVICE float core_pixel(const CoreJob *job, const uint8_t *input, size_t at) {
    if (job->pixel_type == DTYPE_F32)
        return ((const float *)input)[at];
    return job->pixel_type == DTYPE_U16 ? (float)((const uint16_t *)input)[at] : (float)input[at];
}

HOST_AND_DEVICE float core_normalise(float pixel, CoreScale by) {
    return scale_value(pixel, by.scale, by.remainder, by.bias);
}

HOST_AND_DEVICE float core_blend(float own, float own_weight, float partner, float partner_weight) {
    return partner * partner_weight + own * own_weight;
}

/* Within 0.001, for a positive value. */
HOST_AND_DEVICE float core_log2(float value) {
    uint32_t bits = float_bits(value);
    float m = core_bits_float((bits & 0x7fffff) | 0x3f800000) - 1;
    float slope = fmaf(m, fmaf(m, fmaf(m, -0.1065525f, 0.3632842f), -0.6991395f), 1.4416822f);
    return fmaf(m, slope, (float)((int32_t)(bits >> 23) - 127));
}

/* A normal draw: a hash of the counter through a fit of the inverse distribution function, good to
 * 0.004 out to 5.3 deviations. Unlike libm's functions it vectorises, and is the same anywhere. */
HOST_AND_DEVICE float core_noise(uint32_t key0, uint32_t key1, uint32_t counter) {
    uint32_t bits = (counter + key0) * 0x9e3779b1u;
    bits = (bits ^ bits >> 16 ^ key1) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    float u = (float)((int32_t)bits >> 8 | 1) * 0x1p-23f; /* symmetric in (-1, 1) */
    float w = -core_log2(fmaf(-u, u, 1));
    float low = fmaf(w, fmaf(w, 9.659033e-3f, 0.2258502f), 1.253632f);
    float high =
        fmaf(w, fmaf(w, fmaf(w, 5.298869e-8f, -4.164458e-6f), 1.292705e-4f), -1.918513e-3f);
    return u * fmaf(w * w * w, high, low);
}

/* Noise is numbered within the erased box, so neither layout nor padding changes it. */
HOST_AND_DEVICE uint32_t core_noise_counter(CoreBox erased, CorePlace place) {
    uint32_t line = (uint32_t)(place.channel * (erased.bottom - erased.top) + place.y - erased.top);
    return line * (uint32_t)(erased.right - erased.left) + (uint32_t)(place.x - erased.left);
}

/* Each erased box has noise of its own. */
HOST_AND_DEVICE uint32_t core_box_key(const CoreRow *row, int box) {
    return row->noise_key[1] + (uint32_t)box * 0x632be5abu;
}

HOST_AND_DEVICE float core_erased(const CoreJob *job, const CoreRow *row, int box,
                                  CorePlace place) {
    int channel = place.channel;
    if (!job->has_noise)
        return job->fill[channel];
    uint32_t counter =
        job->is_noise_flat ? (uint32_t)channel : core_noise_counter(row->erased[box], place);
    return job->fill[channel] +
           job->noise[channel] * core_noise(row->noise_key[0], core_box_key(row, box), counter);
}

/* One row's element before mixing. */
HOST_AND_DEVICE float core_unmixed(const CoreJob *job, const CoreRow *row, CorePlace place,
                                   float pixel) {
    if (place.y >= row->height || place.x >= row->width)
        return 0;
    for (int box = row->erased_count - 1; box >= 0; box--)
        if (core_box_holds(row->erased[box], place))
            return core_erased(job, row, box, place);
    return core_normalise(pixel, job->scales[place.channel]);
}

/* The finished element, from the pixels that the row and its partner have at that place. */
HOST_AND_DEVICE float core_element(const CoreJob *job, const CoreRow *own, const CoreRow *partner,
                                   CorePlace place, float own_pixel, float partner_pixel) {
    if (job->mix == MIX_CUT && core_box_holds(job->cut, place))
        return core_unmixed(job, partner, place, partner_pixel);
    float value = core_unmixed(job, own, place, own_pixel);
    if (job->mix != MIX_UP)
        return value;
    return core_blend(value, job->own_weight, core_unmixed(job, partner, place, partner_pixel),
                      job->partner_weight);
}

/* Where element `index` of a row lies. */
HOST_AND_DEVICE CorePlace core_place(const CoreJob *job, uint32_t index) {
    uint32_t width = (uint32_t)job->width;
    bool planar = job->layout == LAYOUT_NCHW;
    uint32_t step = planar ? width * (uint32_t)job->height : (uint32_t)job->channels;
    uint32_t pixel = planar ? index % step : index / step;
    CorePlace place = {(int32_t)(planar ? index / step : index % step), (int32_t)(pixel / width),
                       (int32_t)(pixel % width)};
    return place;
}

/* The place of the next element, without dividing. */
HOST_AND_DEVICE CorePlace core_next_place(const CoreJob *job, CorePlace place) {
    if (job->layout == LAYOUT_NHWC) {
        if (++place.channel < job->channels)
            return place;
        place.channel = 0;
    }
    if (++place.x < job->width)
        return place;
    place.x = 0;
    if (++place.y < job->height)
        return place;
    place.y = 0;
    place.channel++;
    return place;
}

/* To the nearest. */
HOST_AND_DEVICE uint8_t core_to_u8(float value) {
    return (uint8_t)(int32_t)((value < 0 ? 0 : value > 255 ? 255 : value) + 0.5f);
}

HOST_AND_DEVICE uint16_t core_to_f16(float value) {
#ifdef __CUDA_ARCH__
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return isnan(value) ? (uint16_t)F16_NAN : half;
#else
    return f16_from_float(value);
#endif
}

/* The element's bits, at the low end. */
HOST_AND_DEVICE uint32_t core_cast(DType dtype, float value) {
    return dtype == DTYPE_F32    ? float_bits(value)
           : dtype == DTYPE_F16  ? core_to_f16(value)
           : dtype == DTYPE_BF16 ? bf16_from_float(value)
           : dtype == DTYPE_U16  ? (uint32_t)value /* such pixels are only ever moved or erased */
                                 : core_to_u8(value);
}
