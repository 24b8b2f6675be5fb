#include "engine/dataset.h"

#include "config/options.h"
#include "engine/other_split.h"

static bool check_arrays_are_left_alone(const Settings *settings, const SourceInfo *source,
                                        Error *error) {
    if (source->payload != PAYLOAD_ARRAY)
        return true;
    bool casts = settings->transform.dtype != SETTING_AUTO &&
                 settings->transform.dtype != (int)source->array.dtype;
    if (!settings->transform.code && !casts && !settings->transform.emit.crop &&
        !settings->transform.emit.size)
        return true;
    return FAIL(error, ERROR_USAGE,
                "%s: its rows are not images, so --transform, --dtype and --emit crop or size "
                "don't apply; leave them out",
                settings->source.names.items[0]);
}

static bool fail_without_source(const Settings *settings, Error *error) {
    Arena arena = {0};
    error_set(error, ERROR_USAGE, "no source is given; name a folder, list or container, or set %s",
              option_variable(option_find(bytes_of_text("source")), settings->name, &arena));
    arena_free(&arena);
    return false;
}

bool dataset_open(Dataset *dataset, const Settings *settings, bool leave_finish, Error *error) {
    *dataset = (Dataset){.settings = settings};
    dataset->decoding = (DecoderSettings){
        .channels = settings->transform.color == COLOR_GRAY ? 1 : 3,
        .apply_exif = settings->transform.exif == EXIF_APPLY,
        .libjpeg_only = settings->transform.decoder == DECODER_LIBJPEG,
        .allow_shrink = settings->transform.fast_decode,
        .simd = settings->workers.simd,
    };
    dataset->mask_decoding = dataset->decoding;
    dataset->mask_decoding.mode = PIXELS_INDICES;
    if (settings->source.names.count == 0)
        return fail_without_source(settings, error);
    Registry *registry = registry_create(settings->transform.plugins, error);
    if (!registry)
        return false;
    dataset->source = source_open(&settings->source, error);
    const SourceInfo *source = dataset->source ? source_info(dataset->source) : NULL;
    if (source)
        compare_with_other_split(&settings->source, source);
    if (source && check_arrays_are_left_alone(settings, source, error)) {
        PlanRequest request = {.transform = settings->transform.code,
                               .channels = dataset->decoding.channels,
                               .dtype = settings->transform.dtype,
                               .layout = settings->transform.layout,
                               .simd = settings->workers.simd,
                               .has_boxes = source->has_boxes,
                               .has_masks = source->has_masks,
                               .leave_finish = leave_finish};
        dataset->plan = plan_compile(registry, &request, error);
    }
    registry_destroy(registry);
    return dataset->plan != NULL;
}

void dataset_close(Dataset *dataset) {
    if (dataset->plan)
        plan_destroy(dataset->plan);
    if (dataset->source)
        source_close(dataset->source);
    *dataset = (Dataset){0};
}
