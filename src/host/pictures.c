/* Pillow keeps RGB with a fourth byte, and shows that memory through Arrow's C interface. Going
 * there directly takes a third of the time of its frombytes and tobytes. */

#include "host/exports.h"

#include "transform/view/canvas.h"

#ifdef __x86_64__
#define WITH_SHUFFLES __attribute__((target_clones("avx2", "default")))
#else
#define WITH_SHUFFLES
#endif

typedef uint8_t Bytes16 __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Bytes16){__VA_ARGS__})
#endif

/* The start of Arrow's ArrowArray. */
struct ArrowArray {
    int64_t length, null_count, offset, buffer_count, child_count;
    uint8_t **buffers;
    struct ArrowArray **children;
};

/* A vector moves 4 pixels, and covers part of 6. */
enum { STEP = 4, COVERED = 6 };

WITH_SHUFFLES static void widen_row(const uint8_t *in, uint8_t *out, int64_t width) {
    Bytes16 vector, opaque = ~(Bytes16){0};
    for (; width >= COVERED; width -= STEP, in += 3 * STEP, out += 4 * STEP) {
        memcpy(&vector, in, sizeof vector);
        vector = SHUFFLE(vector, opaque, 0, 1, 2, 16, 3, 4, 5, 16, 6, 7, 8, 16, 9, 10, 11, 16);
        memcpy(out, &vector, sizeof vector);
    }
    for (; width > 0; width--, in += 3, out += 4) {
        memcpy(out, in, 3);
        out[3] = UINT8_MAX;
    }
}

WITH_SHUFFLES static void narrow_row(const uint8_t *in, uint8_t *out, int64_t width) {
    Bytes16 vector;
    for (; width >= COVERED; width -= STEP, in += 4 * STEP, out += 3 * STEP) {
        memcpy(&vector, in, sizeof vector);
        vector = SHUFFLE(vector, vector, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
        memcpy(out, &vector, sizeof vector);
    }
    for (; width > 0; width--, in += 4, out += 3)
        memcpy(out, in, 3);
}

void stoker_python_fill_picture(const HostCall *call, const struct ArrowArray *picture) {
    const HostPixels *given = call->input;
    uint8_t *out = picture->children[0]->buffers[1];
    int64_t width = given->shape[1];
    for (int64_t y = 0; y < given->shape[0]; y++)
        widen_row(given->pixels + y * given->strides[0], out + y * width * 4, width);
}

bool stoker_python_take_picture(const HostCall *call, const struct ArrowArray *picture) {
    const int64_t *shape = ((const HostPixels *)call->input)->shape;
    const uint8_t *in = picture->children[0]->buffers[1];
    Image target;
    if (!canvas_renew(call->output, (int)shape[1], (int)shape[0], 3, &target, call->error))
        return false;
    for (int y = 0; y < target.height; y++)
        narrow_row(in + y * shape[1] * 4, image_row(&target, y), target.width);
    return true;
}
