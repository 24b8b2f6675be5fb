#include "kernel/loops/avx2.h"
#include "kernel/loops/warp.h"

SPECIALISED void gather_channels(int channels, const Image *source, const WarpPoints *points,
                                 int down, WarpQuads quads) {
    static const uint8_t BY_CHANNEL[16] = {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11};
    const uint8_t *origin = image_row(source, down) - channels;
    for (int at = 0; at < WARP_RUN; at += 8) {
        __m256i words[4];
        for (int k = 0; k < 4; k++) {
            words[k] =
                load_lanes(origin + points->offset[at + k], origin + points->offset[at + k + 4]);
            if (channels == 3)
                words[k] = _mm256_shuffle_epi8(words[k], both_lanes(BY_CHANNEL));
        }
        transpose_lanes(words);
        for (int c = 0; c < channels; c++)
            store_32(quads[c] + at, words[c]);
    }
}

static void gather(const Image *source, const WarpPoints *points, int down, WarpQuads quads) {
    if (source->channels == 1)
        gather_channels(1, source, points, down, quads);
    else
        gather_channels(3, source, points, down, quads);
}

void add_warp_kernels_avx2(Kernels *kernels) {
    add_warp_loops(kernels);
    kernels->gather = gather;
}
