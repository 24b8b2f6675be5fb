#include "kernel/loops/avx2.h"
#include "kernel/loops/warp.h"

/* One row of the squares of eight pixels: quads[c] gets four values of channel c for each. */
SPECIALISED void load_square_row(int channels, const uint8_t *const corners[8], ptrdiff_t offset,
                                 __m256i quads[4]) {
    static const uint8_t BY_CHANNEL[16] = {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11};
    for (int k = 0; k < 4; k++) {
        quads[k] = load_lanes(corners[k] + offset, corners[k + 4] + offset);
        if (channels == 3)
            quads[k] = _mm256_shuffle_epi8(quads[k], both_lanes(BY_CHANNEL));
    }
    transpose_lanes(quads);
}

SPECIALISED void sample_8(int channels, int size, const Image *source, const WarpPoints *points,
                          const WarpWeights *weights, int at, uint8_t *planes, size_t pitch) {
    const uint8_t *corners[8];
    for (int k = 0; k < 8; k++)
        corners[k] = square_corner(source, points, at + k, size);
    __m256 totals[3];
    for (int c = 0; c < channels; c++)
        totals[c] = _mm256_set1_ps(WARP_MARGIN);
    for (int y = 0; y < size; y++) {
        __m256 down = _mm256_loadu_ps(weights->down[y] + at);
        /* A shift or shear along the rows gives all the weight to one. */
        if (!_mm256_movemask_ps(_mm256_cmp_ps(down, _mm256_setzero_ps(), _CMP_NEQ_OQ)))
            continue;
        __m256i quads[4];
        load_square_row(channels, corners, y * source->stride, quads);
        for (int c = 0; c < channels; c++) {
            __m256i sum = add_taps(_mm256_setzero_si256(), quads[c], quad_picks(),
                                   weights->across[0][at], WARP_RUN, size == 4);
            totals[c] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), down, totals[c]);
        }
    }
    for (int c = 0; c < channels; c++)
        _mm_storel_epi64((__m128i *)(planes + c * pitch + at), to_bytes(totals[c], totals[c]));
}

static void sample(const Image *source, const WarpPoints *points, const WarpWeights *weights,
                   uint8_t *planes, size_t pitch) {
    Image image = *source; /* a copy that the stores can't be taken to change */
    for (int at = 0; at < WARP_RUN; at += 8) {
        if (image.channels == 1)
            sample_8(1, weights->size, &image, points, weights, at, planes, pitch);
        else if (weights->size == 2)
            sample_8(3, 2, &image, points, weights, at, planes, pitch);
        else
            sample_8(3, 4, &image, points, weights, at, planes, pitch);
    }
}

void add_warp_kernels_avx2(Kernels *kernels) {
    kernels->locate = locate;
    kernels->weigh_points = weigh_points;
    kernels->sample = sample;
}
