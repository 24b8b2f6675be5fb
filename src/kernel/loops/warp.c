#include "kernel/loops/warp.h"

static void gather(const Image *source, const WarpPoints *points, int down, WarpQuads quads) {
    int channels = source->channels;
    for (int i = 0; i < WARP_RUN; i++) {
        const uint8_t *values = image_row(source, down) + points->offset[i] - channels;
        for (int c = 0; c < channels; c++) {
            quads[c][i] = 0;
            for (int column = 0; column < 4; column++)
                quads[c][i] |= (uint32_t)values[column * channels + c] << 8 * column;
        }
    }
}

void add_warp_kernels(Kernels *kernels) {
    add_warp_loops(kernels);
    kernels->gather = gather;
}
