/* From coefficients to RGB, as libjpeg-turbo's x86 vector code does it. Where damaged coefficients
 * overflow, sums wrap and saturate where they do there, since the host never sees the values. */
#pragma once

#include "codec/fastjpeg/dct_constants.h"
#include "core/cuda/group.h"
#include "core/decode/job.h"
#include "kernel/gray.h"

HOST_AND_DEVICE uint32_t weigh_pair(int a, int a_weight, int b, int b_weight) {
    return (uint32_t)(a * a_weight + b * b_weight);
}

/* Eight values of 16 bits that lie `stride` apart, in place. The results have up to 21 bits. */
HOST_AND_DEVICE void inverse_dct_line(int *line, int stride, int shift) {
    int x[8];
    UNROLL_ON_DEVICE
    for (int i = 0; i < 8; i++)
        x[i] = line[i * stride];
    uint32_t sum = weigh_pair((int16_t)(x[0] + x[4]), 1 << SCALE_BITS, 1, 1 << (shift - 1));
    uint32_t difference = weigh_pair((int16_t)(x[0] - x[4]), 1 << SCALE_BITS, 1, 1 << (shift - 1));
    uint32_t outer = weigh_pair(x[2], C0_541 + C0_765, x[6], C0_541);
    uint32_t inner = weigh_pair(x[2], C0_541, x[6], C0_541 - C1_847);
    uint32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    int sum73 = (int16_t)(x[7] + x[3]), sum51 = (int16_t)(x[5] + x[1]);
    uint32_t shared73 = weigh_pair(sum73, C1_175 - C1_961, sum51, C1_175);
    uint32_t shared51 = weigh_pair(sum73, C1_175, sum51, C1_175 - C0_390);
    uint32_t odd[4] = {weigh_pair(x[7], -C0_899, x[1], C1_501 - C0_899) + shared51,
                       weigh_pair(x[5], -C2_562, x[3], C3_072 - C2_562) + shared73,
                       weigh_pair(x[5], C2_053 - C2_562, x[3], -C2_562) + shared51,
                       weigh_pair(x[7], C0_298 - C0_899, x[1], -C0_899) + shared73};
    UNROLL_ON_DEVICE
    for (int i = 0; i < 4; i++) {
        line[i * stride] = (int32_t)(even[i] + odd[i]) >> shift;
        line[(7 - i) * stride] = (int32_t)(even[i] - odd[i]) >> shift;
    }
}

/* Dequantises a block into `values`, and returns whether it has more than a first row. */
HOST_AND_DEVICE bool load_block(const Vector128 *stored, const uint8_t *quantiser, int *values) {
    const uint8_t places[8][8] = ZIGZAG_PLACES;
    Vector128 zigzag[8];
    UNROLL_ON_DEVICE
    for (int i = 0; i < 8; i++)
        zigzag[i] = stored[i];
    int below = 0;
    UNROLL_ON_DEVICE
    for (int i = 0; i < DECODE_BLOCK_SIZE; i++) {
        int place = places[i / 8][i % 8];
        int coefficient = (int16_t)(zigzag[place / 8].words[place % 8 / 2] >> place % 2 * 16);
        below |= i < 8 ? 0 : coefficient;
        values[i] = (int16_t)(coefficient * quantiser[place]);
    }
    return below != 0;
}

HOST_AND_DEVICE int plane_pitch_of(const DecodeJob *job, int component) {
    return job->mcus.width * (component == 0 ? job->across : 1) * 8;
}

/* An item is a block. */
HOST_AND_DEVICE void transform_block(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    int mcu = (int)item / job->mcu_blocks, in_mcu = (int)item % job->mcu_blocks;
    int component = MAX(0, in_mcu - job->across * job->down + 1);
    int x = mcu % job->mcus.width, y = mcu / job->mcus.width;
    if (component == 0) {
        x = x * job->across + in_mcu % job->across;
        y = y * job->down + in_mcu / job->across;
    }
    size_t pitch = plane_pitch_of(job, component);
    uint8_t *out = scratch + job->planes[component] + (y * pitch + x) * 8;

    int values[DECODE_BLOCK_SIZE];
    bool has_rows = load_block((const Vector128 *)(scratch + job->coefficients) + (size_t)item * 8,
                               job->quantisers[component], values);
    UNROLL_ON_DEVICE
    for (int column = 0; column < 8; column++) {
        /* A first row alone is only shifted, which wraps where the transform would saturate. */
        if (!has_rows)
            values[column] = (int16_t)(values[column] * (1 << EXTRA_BITS)) >> EXTRA_BITS;
        inverse_dct_line(values + column, 8, FIRST_SHIFT);
    }
    UNROLL_ON_DEVICE
    for (int row = 0; row < 8; row++) {
        int *line = values + 8 * row;
        UNROLL_ON_DEVICE
        for (int i = 0; i < 8; i++)
            line[i] = CLAMP(line[i], INT16_MIN, INT16_MAX);
        inverse_dct_line(line, 1, SECOND_SHIFT);
        Vector64 samples = {{0, 0}};
        UNROLL_ON_DEVICE
        for (int i = 0; i < 8; i++)
            samples.words[i / 4] |= (uint32_t)CLAMP(line[i] + 128, 0, 255) << i % 4 * 8;
        *(Vector64 *)(out + row * pitch) = samples;
    }
}

/* The sample whose neighbour a subsampled pixel leans to. At the image's edges it is its own. */
HOST_AND_DEVICE int far_sample(int pixel, int size) {
    return CLAMP(pixel / 2 + pixel % 2 * 2 - 1, 0, (size - 1) / 2);
}

/* Chroma at a pixel of the image, less 128: blended 3:1 along each axis that is subsampled.
 * libjpeg rounds left and right halves differently, and differently again where there is one row.
 */
HOST_AND_DEVICE int chroma_at(const DecodeJob *job, const uint8_t *plane, int x, int y) {
    int pitch = plane_pitch_of(job, 1), left = job->mcus.left * 8, top = job->mcus.top * 8;
    bool two_rows = job->down == 2;
    const uint8_t *near = plane + (size_t)((two_rows ? y / 2 : y) - top) * pitch;
    if (job->across == 1)
        return near[x - left] - 128;
    const uint8_t *far =
        two_rows ? plane + (size_t)(far_sample(y, job->height) - top) * pitch : near;
    int own = x / 2 - left, other = far_sample(x, job->width) - left;
    int rounding = two_rows ? 8 - x % 2 : 4 + 4 * (x % 2);
    return ((9 * near[own] + 3 * (near[other] + far[own]) + far[other] + rounding) >> 4) - 128;
}

/* `offset` has 16 bits behind the point. */
HOST_AND_DEVICE uint8_t add_chroma(int luma, int offset) {
    int value = luma + ((offset + (1 << 15)) >> 16);
    return (uint8_t)CLAMP(value, 0, 255);
}

/* An item is a pixel of the upright region. It becomes a word, with its first channel in the lowest
 * byte. */
HOST_AND_DEVICE void convert_pixel(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    int across = (int)item % upright_width(job), down = (int)item / upright_width(job);
    int x = job->swaps_axes ? down : across, y = job->swaps_axes ? across : down;
    x = job->region.left + (job->mirrors_x ? job->region.width - 1 - x : x);
    y = job->region.top + (job->mirrors_y ? job->region.height - 1 - y : y);
    size_t row = (size_t)(y - job->mcus.top * job->down * 8) * plane_pitch_of(job, 0);
    int luma = scratch[job->planes[0] + row + (x - job->mcus.left * job->across * 8)];
    int cb = job->components == 1 ? 0 : chroma_at(job, scratch + job->planes[1], x, y);
    int cr = job->components == 1 ? 0 : chroma_at(job, scratch + job->planes[2], x, y);
    uint8_t red = add_chroma(luma, 91881 * cr), green = add_chroma(luma, -22554 * cb - 46802 * cr);
    uint8_t blue = add_chroma(luma, 116130 * cb);
    ((uint32_t *)(scratch + job->coefficients))[item] =
        job->channels == 1 ? color_gray_of(red, green, blue) : red | green << 8 | blue << 16;
}
