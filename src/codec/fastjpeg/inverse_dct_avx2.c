#include "codec/fastjpeg/bounded_dct.h"
#include "codec/fastjpeg/inverse_dct.h"
#include "codec/fastjpeg/reduced_dct.h"

__attribute__((noinline)) static bool wrapping_dct(const Plane *plane, const BlockRun *run) {
    return inverse_dct(plane, run);
}

bool inverse_dct_avx2(const Plane *plane, const BlockRun *run) {
    return bounded_dct(plane, run) || wrapping_dct(plane, run);
}

bool reduced_dct_avx2(const Plane *plane, const BlockRun *run) {
    return plane->block_height == 4   ? reduced_dct(plane, run, 4)
           : plane->block_height == 2 ? reduced_dct(plane, run, 2)
                                      : block_means(plane, run);
}
