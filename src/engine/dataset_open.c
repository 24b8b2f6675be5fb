#include "engine/dataset_open.h"

#include "config/options.h"
#include "config/value.h"
#include "engine/requests.h"
#include "sample/probe.h"
#include "source/object_lists.h"
#include "transform/called.h"
#include "transform/known_operators.h"

static bool check_arrays_are_left_alone(const Dataset *dataset, Error *error) {
    const Settings *settings = dataset->settings;
    const SourceInfo *source = source_info(dataset->source);
    const Emit *emit = &dataset->emit;
    if (source->payload != PAYLOAD_ARRAY || dataset_is_hosts(dataset))
        return true;
    bool casts = settings->transform.dtype != SETTING_AUTO &&
                 settings->transform.dtype != (int)source->array.dtype;
    if (settings->order.buckets)
        return FAIL(error, ERROR_USAGE, "%s: its rows are not images, so leave --buckets out",
                    settings->source.names.items[0]);
    if (!settings->transform.code && !casts && !emit->crop && !emit->size && !emit->original_size &&
        !emit->offset && !emit->to_original)
        return true;
    return FAIL(error, ERROR_USAGE,
                "%s: its rows are not images, so --transform, --dtype and --emit crop or size "
                "don't apply; leave them out%s",
                settings->source.names.items[0],
                source->array.rank == 2 || source->array.rank == 3
                    ? ", or give --color raw --format npy"
                    : "");
}

static bool fail_without_source(const Settings *settings, Error *error) {
    Arena arena = {0};
    error_set(error, ERROR_USAGE, "no source is given; name a folder, list or container, or set %s",
              option_variable(option_find(bytes_of_text("source")), settings->name, &arena));
    arena_free(&arena);
    return false;
}

static bool open_hosts_source(Dataset *dataset, Error *error) {
    static const char *const UNHEEDED[] = {
        "format", "root",  "path", "label", "label-type", "classes", "mask",    "fields",
        "emit",   "color", "exif", "cache", "transform",  "split",   "buckets", "weights"};
    const Settings *settings = dataset->settings;
    for (size_t i = 0; i < COUNT_OF(UNHEEDED); i++) {
        const Option *option = option_find(bytes_of_text(UNHEEDED[i]));
        if (settings_given(settings, UNHEEDED[i]) &&
            strcmp(option_show(option, settings, &dataset->arena), option->fallback) != 0)
            return FAIL(error, ERROR_USAGE,
                        "%s is called for its samples, so --%s can't apply; leave it out",
                        settings->source.names.items[0], UNHEEDED[i]);
    }
    dataset->source = source_open_counted(&dataset->source_settings, dataset->host->sample_count);
    return true;
}

static bool open_schema(Dataset *dataset, DatasetUse use, bool with_boxes, Error *error) {
    const TransformSettings *transform = &dataset->settings->transform;
    SchemaRequest request = {
        .source = dataset->source,
        .settings = &dataset->source_settings,
        .emit = &dataset->emit,
        .decoding = {.mode = transform->color == COLOR_RAW ? PIXELS_STORED : PIXELS_PHOTO,
                     .band_place = transform->axes == AXES_CHW   ? BANDS_FIRST
                                   : transform->axes == AXES_HWC ? BANDS_LAST
                                                                 : BANDS_AS_USUAL,
                     .channels = transform->color == COLOR_GRAY ? 1 : 3,
                     .apply_exif = transform->exif == EXIF_APPLY,
                     .libjpeg_only = transform->decoder == DECODER_LIBJPEG,
                     .allow_shrink = transform->fast_decode,
                     .simd = dataset->settings->workers.simd},
        .leaves_boxes_out = !with_boxes,
        .leaves_requests_out = use.leaves_requests_out,
    };
    return schema_open(&dataset->schema, &request, error) && probe_fields(&dataset->schema, error);
}

static Plan *compile(const Dataset *dataset, Registry *registry, DatasetUse use, Error *error) {
    const TransformSettings *transform = &dataset->settings->transform;
    bool keeps_type = use.is_for_task || (use.host && use.host->casts);
    PlanRequest request = {.transform = transform->code,
                           .sample = dataset_spec(dataset),
                           .buckets = dataset->buckets.list,
                           .dtype = keeps_type ? SETTING_AUTO : transform->dtype,
                           .layout = use.is_for_task ? LAYOUT_NHWC : transform->layout,
                           .simd = dataset->settings->workers.simd,
                           .keeps_corners = use.is_for_task || transform->keeps_corners,
                           .leave_finish = use.leave_finish || use.is_for_task};
    Plan *plan = plan_compile(registry, &request, error);
    if (plan && use.host && use.host->makes_batches)
        plan_store_for_host(plan);
    return plan;
}

static bool can_do_without_boxes(const Dataset *dataset) {
    bool wants_details = false;
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++)
        wants_details |= dataset->settings->transform.emit.details[detail] != NULL;
    return source_info(dataset->source)->boxes_are_optional && !wants_details;
}

/* What is refused with optional boxes is tried without them. Failing that too, the first refusal
 * stands. */
static bool open_plan(Dataset *dataset, Registry *registry, DatasetUse use, Error *error) {
    if (use.host && !called_operator_add(registry, use.host, error))
        return false;
    bool with_boxes =
        dataset->settings->source.bbox_format != BBOX_FORMAT_NONE || !can_do_without_boxes(dataset);
    if (open_schema(dataset, use, with_boxes, error) &&
        (dataset->plan = compile(dataset, registry, use, error)))
        return true;
    if (!can_do_without_boxes(dataset) || error->kind != ERROR_USAGE)
        return false;
    schema_close(&dataset->schema);
    Error again;
    if (!open_schema(dataset, use, false, &again) ||
        !(dataset->plan = compile(dataset, registry, use, &again)))
        return false;
    if (!dataset->settings->source.quiet)
        notice("%s: its boxes are left out, since with them: %s",
               dataset->settings->source.names.items[0], error->message);
    return true;
}

bool dataset_open(Dataset *dataset, const Settings *settings, DatasetUse use, Error *error) {
    *dataset =
        (Dataset){settings, .source_settings = settings->source, .emit = settings->transform.emit};
    dataset->host = use.host;
    if (settings->source.names.count == 0)
        return fail_without_source(settings, error);
    const char *buckets = settings->order.buckets;
    if (buckets && !bucket_list_parse(buckets, &dataset->arena, &dataset->buckets.list, error))
        return false;
    Registry *registry = registry_create(settings->transform.plugins, error);
    if (!registry)
        return false;
    bool is_open = dataset_is_hosts(dataset) ? open_hosts_source(dataset, error)
                                             : requests_open_source(dataset, use, error);
    if (is_open && check_arrays_are_left_alone(dataset, error))
        open_plan(dataset, registry, use, error);
    registry_destroy(registry);
    return dataset->plan && (!buckets || use.is_for_task ||
                             buckets_assign(&dataset->buckets, &dataset->schema, error));
}

void dataset_close(Dataset *dataset) {
    if (dataset->has_stuck_reader)
        return;
    plan_destroy(dataset->plan);
    buckets_free(&dataset->buckets);
    schema_close(&dataset->schema);
    source_close(dataset->source);
    arena_free(&dataset->arena);
    *dataset = (Dataset){0};
}
