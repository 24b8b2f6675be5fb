#include "kernel/loops/color.h"

void add_color_kernels_avx512(Kernels *kernels) {
    add_color_loops(kernels);
}
