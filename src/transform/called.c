#include "transform/called.h"

#include <stdlib.h>

#include "base/memory.h"
#include "transform/compiled.h"
#include "transform/planner.h"

/* Sets its stream apart from those that the operator before it branches into. */
static const uint64_t FIRST_STREAM = UINT64_C(1) << 48;

typedef struct {
    Operator op;
    const Host *host;
} HostOperator;

typedef struct {
    Step step;
    int number;
    bool resizes;
} Called;

static bool prepare_called(Step *step, Planner *planner, Chain *chain, Error *error) {
    if (chain->shape.dtype != DTYPE_U8)
        return REFUSE(step, error, "needs bytes");
    if (((const Called *)step)->resizes)
        chain->shape.size = (Size){0};
    /* It shares the number before it, so that the other operators draw as they would without it. */
    planner->step_count--;
    return true;
}

static bool paint_called(const Step *step, Canvas *canvas, Random *random, Error *error) {
    Image image;
    if (!canvas_read(canvas, &image, error))
        return false;
    int number = ((const Called *)step)->number;
    Random own = random_branch(*random, FIRST_STREAM + number);
    HostPixels pixels = {image.pixels,
                         {image.height, image.width, image.channels},
                         {image.stride, image.channels, 1}};
    HostCall call = {HOST_PAINT,       .number = number, .seed = random_bits(&own),
                     .input = &pixels, .output = canvas, .error = error};
    return host_call(((const HostOperator *)step->op)->host, &call);
}

/* Inlined, so that each size gets a loop of its own. */
static inline void interleave_row(const uint8_t *in, const int64_t *strides, uint8_t *out,
                                  int width, int channels, size_t size) {
    ptrdiff_t step = strides[1];
    for (int channel = 0; channel < channels; channel++, in += strides[2], out += size) {
        for (int x = 0; x < width; x++)
            memcpy(out + size * channels * x, in + step * x, size);
    }
}

void host_pixels_copy(const HostPixels *from, const Image *to) {
    const int64_t *strides = from->strides;
    int64_t pixel_size = (int64_t)image_pixel_size(to);
    bool is_interleaved =
        strides[1] == pixel_size && (to->channels == 1 || strides[2] * to->channels == pixel_size);
    for (int y = 0; y < to->height; y++) {
        const uint8_t *in = from->pixels + y * strides[0];
        if (is_interleaved)
            memcpy(image_row(to, y), in, to->width * pixel_size);
        else if (to->dtype == DTYPE_U8)
            interleave_row(in, strides, image_row(to, y), to->width, to->channels, 1);
        else
            interleave_row(in, strides, image_row(to, y), to->width, to->channels, sizeof(float));
    }
}

void plan_store_for_host(Plan *plan) {
    for (int i = 0; i < plan->info.view_count; i++)
        plan->views[i].store.is_final = false;
}

bool called_operator_take(const HostCall *call, const HostPixels *result) {
    Image target;
    if (!canvas_renew(call->output, (int)result->shape[1], (int)result->shape[0],
                      (int)result->shape[2], &target, call->error))
        return false;
    host_pixels_copy(result, &target);
    return true;
}

bool called_operator_add(Registry *registry, const Host *host, Error *error) {
    static const Parameter PARAMETERS[] = {
        {FIELD(Called, number), &TYPE_INTEGER},
        {FIELD(Called, resizes), &TYPE_BOOL, "False"},
        {0},
    };
    HostOperator *own = NEW(HostOperator);
    *own = (HostOperator){{"Python", "Calls the user's code.", PARAMETERS, sizeof(Called),
                           prepare_called, .paint = paint_called},
                          host};
    return registry_register(registry, &own->op, free, own, error);
}
