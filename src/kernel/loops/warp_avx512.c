#include "kernel/loops/warp.h"

void add_warp_kernels_avx512(Kernels *kernels) {
    add_warp_loops(kernels);
}
