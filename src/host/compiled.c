#include "host/exports.h"

#include <stdlib.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "base/memory.h"
#include "core/core.h"
#include "transform/called.h"
#include "transform/compiled.h"
#include "transform/known_operators.h"

struct Compiled {
    Plan *plan;
    Layout layout;
    Decoder *decoder;
    CpuCore *core; /* made on first need */
    Arena scratch;
    uint8_t *unfinished[LIMIT_VIEWS]; /* for the core to erase in */
    CompiledResult *result;
};

static Plan *plan_for(const char *transform, int channels, DType dtype, Layout layout,
                      Error *error) {
    Registry *registry = registry_create((TextList){0}, error);
    if (!registry)
        return NULL;
    SampleSpec sample = {.count = 1};
    sample.fields[IMAGE_FIELD] =
        (FieldSpec){"image", ROLE_IMAGE, dtype, .channels = channels, .scale = 1};
    PlanRequest request = {.transform = transform,
                           .sample = &sample,
                           .dtype = SETTING_AUTO,
                           .layout = layout,
                           .simd = machine_simd_level()};
    Plan *plan = plan_compile(registry, &request, error);
    registry_destroy(registry);
    if (!plan || (plan->info.mixing.choice_count == 0 && !plan->info.partner_use))
        return plan;
    if (plan->info.partner_use)
        error_set(error, ERROR_USAGE,
                  "%s needs other samples, so it works only in the transform of a Loader that "
                  "reads the files itself, and behind no Python code that changes the image's type",
                  plan->info.partner_use);
    else
        error_set(error, ERROR_USAGE, "MixUp and CutMix work on batches, not on one sample");
    plan_destroy(plan);
    return NULL;
}

static CompiledResult *describe_result(const Plan *plan) {
    const PlanInfo *info = &plan->info;
    CompiledResult *result = must_calloc(1, sizeof *result + LIMIT_VIEWS * sizeof(CompiledView));
    result->view_count = info->view_count;
    result->has_views = info->has_views;
    result->only_rescales = !info->has_views && !plan->views[0].steps &&
                            !info->views[0].finish_is_left &&
                            info->views[0].finish.dtype == DTYPE_F32;
    memcpy(result->scale, info->views[0].finish.scale, sizeof result->scale);
    memcpy(result->bias, info->views[0].finish.bias, sizeof result->bias);
    for (int i = 0; i < info->view_count; i++) {
        const ViewInfo *view = &info->views[i];
        result->views[i] =
            (CompiledView){NULL, view->finish.dtype, view->channels, view->height, view->width};
    }
    return result;
}

Compiled *stoker_python_compile(const char *transform, int channels, bool is_float, bool planar,
                                Error *error) {
    Layout layout = planar ? LAYOUT_NCHW : LAYOUT_NHWC;
    Plan *plan = plan_for(transform, channels, is_float ? DTYPE_F32 : DTYPE_U8, layout, error);
    if (!plan)
        return NULL;
    Compiled *compiled = NEW(Compiled);
    DecoderSettings decoding = {
        .mode = is_float ? PIXELS_STORED : PIXELS_PHOTO, .channels = channels, .simd = plan->simd};
    *compiled =
        (Compiled){plan, layout, decoder_create(&decoding), .result = describe_result(plan)};
    plan_store_for_host(plan);
    return compiled;
}

void stoker_python_discard(Compiled *compiled) {
    plan_destroy(compiled->plan);
    decoder_destroy(compiled->decoder);
    cpu_core_destroy(compiled->core);
    arena_free(&compiled->scratch);
    free(compiled->result);
    free(compiled);
}

CompiledResult *stoker_python_result(Compiled *compiled) {
    return compiled->result;
}

static void *place_view(void *context, PlanResult result, Error *error) {
    (void)error;
    Compiled *compiled = context;
    CompiledView *view = &compiled->result->views[result.view];
    size_t count = (size_t)result.width * result.height * view->channels;
    view->width = result.width;
    view->height = result.height;
    view->data = view->data ?: arena_alloc(&compiled->scratch, count * dtype_size(view->dtype));
    const ViewInfo *info = &compiled->plan->info.views[result.view];
    if (!info->finish_is_left)
        return view->data;
    return compiled->unfinished[result.view] =
               arena_alloc(&compiled->scratch, count * dtype_size(info->finish.pixel_type));
}

static bool finish_view(Compiled *compiled, int number, uint64_t seed, Error *error) {
    const ViewInfo *info = &compiled->plan->info.views[number];
    const CompiledView *view = &compiled->result->views[number];
    if (!info->finish_is_left)
        return true;
    Random random = random_for(seed, RANDOM_FINISH, number);
    CoreJob *job = arena_alloc(&compiled->scratch, core_job_size(1));
    core_job_draw(job, &(CoreRequest){.finish = &info->finish,
                                      .layout = compiled->layout,
                                      .rows = 1,
                                      .channels = view->channels,
                                      .height = view->height,
                                      .width = view->width,
                                      .row_randoms = &random});
    compiled->core = compiled->core ?: cpu_core_create(compiled->plan->simd);
    return cpu_core_run(compiled->core, job, compiled->unfinished[number], view->data, 0, 1, error);
}

/* Both are copied, since decoders and kernels read a little past the end. */
static bool open_input(Compiled *compiled, Bytes file, const HostPixels *pixels, Error *error) {
    if (file.data)
        return decoder_open(compiled->decoder, arena_copy(&compiled->scratch, file), (Bytes){0},
                            error);
    const int64_t *shape = pixels->shape;
    if (!canvas_check_size((int)shape[1], (int)shape[0], error))
        return false;
    Image image = image_alloc_typed(&compiled->scratch, (int)shape[1], (int)shape[0], (int)shape[2],
                                    compiled->plan->sample.fields[IMAGE_FIELD].dtype);
    host_pixels_copy(pixels, &image);
    decoder_open_pixels(compiled->decoder, &image);
    return true;
}

bool stoker_python_run(Compiled *compiled, const uint8_t *file, size_t size,
                       const HostPixels *pixels, uint64_t seed, Error *error) {
    arena_reset(&compiled->scratch);
    Datum image = {0};
    PlanInput input = {.data = &image,
                       .decoders = &compiled->decoder,
                       .random = random_for(seed, RANDOM_SAMPLE, 0),
                       .place = place_view,
                       .context = compiled};
    PlanOutput output;
    bool ok = open_input(compiled, (Bytes){file, size}, pixels, error) &&
              plan_run(compiled->plan, &input, &compiled->scratch, &output, error);
    for (int i = 0; ok && i < compiled->result->view_count; i++)
        ok = finish_view(compiled, i, seed, error);
    return ok;
}

/* Returns how many values it did, past the caches. */
static size_t rescale_streaming(const float *in, float *out, size_t count, float scale,
                                float bias) {
    size_t done = 0;
#ifdef __SSE__
    for (; (uintptr_t)out % sizeof(__m128) == 0 && done + 4 <= count; done += 4)
        _mm_stream_ps(out + done, _mm_loadu_ps(in + done) * scale + bias);
    _mm_sfence();
#else
    (void)in, (void)out, (void)count, (void)scale, (void)bias;
#endif
    return done;
}

void stoker_python_rescale(const Compiled *compiled, const float *in, float *out, size_t area,
                           bool is_final) {
    const CompiledResult *result = compiled->result;
    for (int channel = 0; channel < result->views[0].channels; channel++, in += area, out += area) {
        float scale = result->scale[channel], bias = result->bias[channel];
        for (size_t i = is_final ? rescale_streaming(in, out, area, scale, bias) : 0; i < area; i++)
            out[i] = in[i] * scale + bias;
    }
}
