#include "kernel/loops/color.h"

static void look_up(const ColorTable *table, const uint8_t *pixels, size_t count, int channels,
                    uint8_t *out) {
    if (channels == 1) {
        for (size_t i = 0; i < count; i++)
            out[i] = table->values[0][pixels[i]];
        return;
    }
    for (size_t i = 0; i < 3 * count; i += 3) {
        for (int c = 0; c < 3; c++)
            out[i + c] = table->values[c][pixels[i + c]];
    }
}

void add_color_kernels(Kernels *kernels) {
    kernels->look_up = look_up;
    add_color_loops(kernels);
}
