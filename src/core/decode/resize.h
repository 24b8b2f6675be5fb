/* Pillow's resize: weights, and two passes that each round to bytes. A pixel is a word. */
#pragma once

#include "core/decode/job.h"

HOST_AND_DEVICE double curve_at(const DecodeAxis *axis, int pixel, int position) {
    double distance = sampling_distance(&axis->sampling, pixel, position);
    return axis->source == TAPS_CUBIC ? cubic_at(distance) : triangle_at(distance);
}

/* An item is a resized pixel of the horizontal axis, or after those of the vertical one. */
HOST_AND_DEVICE void make_taps(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    bool is_vertical = item >= (uint32_t)job->axes[0].count;
    const DecodeAxis *axis = &job->axes[is_vertical];
    int number = (int)item - (is_vertical ? job->axes[0].count : 0), pixel = axis->start + number;
    size_t count = axis->count;
    int32_t *column = (int32_t *)(scratch + axis->table) + number;
    Interval span = sampling_span(&axis->sampling, pixel);
    int length = MIN(span.end - span.begin, axis->longest);
    column[TAPS_FIRST_ROW * count] = span.begin - axis->origin;
    column[TAPS_LENGTH_ROW * count] = length;
    double total = 0;
    for (int tap = 0; tap < length; tap++)
        total += curve_at(axis, pixel, span.begin + tap);
    total = total == 0 ? 1 : total;
    for (int tap = 0; tap < length; tap++)
        column[(TAPS_WEIGHT_ROWS + tap) * count] =
            round_weight(curve_at(axis, pixel, span.begin + tap) / total);
}

/* The pixel at `x` and `y` of an image that is resized along one axis. */
HOST_AND_DEVICE uint32_t filter_pixel(const DecodeJob *job, const uint8_t *scratch,
                                      bool is_vertical, const uint32_t *source, int source_width,
                                      int x, int y) {
    const DecodeAxis *axis = &job->axes[is_vertical];
    const uint8_t *memory = axis->source == TAPS_SENT ? (const uint8_t *)job : scratch;
    const int32_t *column = (const int32_t *)(memory + axis->table) + (is_vertical ? y : x);
    int count = axis->count, stride = is_vertical ? source_width : 1;
    int first = column[TAPS_FIRST_ROW * count], length = column[TAPS_LENGTH_ROW * count];
    source += is_vertical ? first * source_width + x : y * source_width + first;
    uint32_t red = SUM_START, green = SUM_START, blue = SUM_START;
    for (int tap = 0; tap < length; tap++) {
        uint32_t pixel = source[tap * stride];
        uint32_t weight = (uint32_t)column[(TAPS_WEIGHT_ROWS + tap) * count];
        red += (pixel & 255) * weight;
        green += (pixel >> 8 & 255) * weight;
        blue += (pixel >> 16) * weight;
    }
    return byte_of_sum(red) | byte_of_sum(green) << 8 | byte_of_sum(blue) << 16;
}

HOST_AND_DEVICE int width_between_passes(const DecodeJob *job) {
    return job->first_axis ? upright_width(job) : job->axes[0].count;
}

/* In both passes an item is a pixel of the result. */
HOST_AND_DEVICE void resize_first(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    int width = width_between_passes(job);
    ((uint32_t *)(scratch + job->planes[0]))[item] =
        filter_pixel(job, scratch, job->first_axis, (const uint32_t *)(scratch + job->coefficients),
                     upright_width(job), (int)item % width, (int)item / width);
}

/* `row` is the target's, which may be larger than the result. */
HOST_AND_DEVICE void resize_second(const DecodeJob *job, const uint8_t *scratch, uint32_t item,
                                   const DecodeTarget *target, uint8_t *row) {
    int width = job->axes[0].count, x = (int)item % width, y = (int)item / width;
    uint32_t pixel =
        filter_pixel(job, scratch, !job->first_axis, (const uint32_t *)(scratch + job->planes[0]),
                     width_between_passes(job), x, y);
    x = job->axes[0].is_flipped ? width - 1 - x : x;
    y = job->axes[1].is_flipped ? job->axes[1].count - 1 - y : y;
    int channels = job->channels;
    bool is_planar = target->layout == LAYOUT_NCHW;
    size_t plane = is_planar ? (size_t)target->width * target->height : 1;
    row += ((size_t)y * target->width + x) * (is_planar ? 1 : channels);
    for (int channel = 0; channel < channels; channel++)
        row[channel * plane] = (uint8_t)(pixel >> 8 * channel);
}
