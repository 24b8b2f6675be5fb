#include "engine/pipeline.h"

#include "config/options.h"

static bool check_arrays_are_left_alone(const Settings *settings, const SourceInfo *source,
                                        Error *error) {
    if (source->payload != PAYLOAD_ARRAY)
        return true;
    bool casts = settings->dtype != SETTING_AUTO && settings->dtype != (int)source->array.dtype;
    if (!settings->transform && !casts && !settings->emit.crop && !settings->emit.size)
        return true;
    return FAIL(error, ERROR_USAGE,
                "%s: its rows are not images, so --transform, --dtype and --emit crop or size "
                "don't apply; leave them out",
                settings->sources.items[0]);
}

static bool fail_without_source(const Settings *settings, Error *error) {
    Arena arena = {0};
    error_set(error, ERROR_USAGE, "no source is given; name a folder, list or container, or set %s",
              option_variable(option_find(bytes_of_text("source")), settings->name, &arena));
    arena_free(&arena);
    return false;
}

bool pipeline_open(Pipeline *pipeline, const Settings *settings, bool leave_finish, Error *error) {
    *pipeline = (Pipeline){.settings = settings};
    pipeline->decoding = (DecoderSettings){
        .channels = settings->color == COLOR_GRAY ? 1 : 3,
        .apply_exif = settings->exif == EXIF_APPLY,
        .libjpeg_only = settings->decoder == DECODER_LIBJPEG,
        .allow_shrink = settings->fast_decode,
        .simd = settings->simd,
    };
    pipeline->mask_decoding = pipeline->decoding;
    pipeline->mask_decoding.keep_indices = true;
    if (settings->sources.count == 0)
        return fail_without_source(settings, error);
    Registry *registry = registry_create(settings, error);
    if (!registry)
        return false;
    pipeline->source = source_open(settings, error);
    const SourceInfo *source = pipeline->source ? source_info(pipeline->source) : NULL;
    if (source && check_arrays_are_left_alone(settings, source, error)) {
        PlanRequest request = {.transform = settings->transform,
                               .channels = pipeline->decoding.channels,
                               .dtype = settings->dtype,
                               .layout = settings->layout,
                               .simd = settings->simd,
                               .has_boxes = source->has_boxes,
                               .has_masks = source->has_masks,
                               .leave_finish = leave_finish};
        pipeline->plan = plan_compile(registry, &request, error);
    }
    registry_destroy(registry);
    return pipeline->plan != NULL;
}

void pipeline_close(Pipeline *pipeline) {
    if (pipeline->plan)
        plan_destroy(pipeline->plan);
    if (pipeline->source)
        source_close(pipeline->source);
    *pipeline = (Pipeline){0};
}
