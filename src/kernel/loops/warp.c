#include "kernel/loops/warp.h"

static void sample(const Image *source, const WarpPoints *points, const WarpWeights *weights,
                   uint8_t *planes, size_t pitch) {
    int channels = source->channels, size = weights->size;
    for (int i = 0; i < WARP_RUN; i++) {
        for (int c = 0; c < channels; c++) {
            const uint8_t *row = square_corner(source, points, i, size) + c;
            float total = WARP_MARGIN;
            for (int y = 0; y < size; y++) {
                int32_t sum = 0;
                for (int x = 0; x < size; x++)
                    sum +=
                        row[y * source->stride + x * channels] * weights->across[x / 2][i][x % 2];
                total = fmaf((float)sum, weights->down[y][i], total);
            }
            planes[c * pitch + i] = (uint8_t)CLAMP((int)total, 0, 255);
        }
    }
}

void add_warp_kernels(Kernels *kernels) {
    kernels->locate = locate;
    kernels->weigh_points = weigh_points;
    kernels->sample = sample;
}
