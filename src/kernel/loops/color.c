#include "kernel/loops/color.h"

void add_color_kernels(Kernels *kernels) {
    add_color_loops(kernels);
}
