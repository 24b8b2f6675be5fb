/* Runs a plan on one sample: its fields become a View, and each view's results are placed. */
#include "transform/compiled.h"
#include "transform/store_objects.h"
#include "transform/view/objects.h"

static Size bucket_of(const PlanRun *run, const Canvas *image) {
    BucketList list = run->plan->buckets;
    if (run->input->bucket.width || !list.count)
        return run->input->bucket;
    return list.items[bucket_nearest(list, (Size){image->width, image->height})];
}

View plan_start_view(PlanRun *run, PlanSample opened, Arena *arena) {
    const SampleSpec *sample = &run->plan->sample;
    Decoder *const *decoders = opened.decoders;
    SimdLevel simd = run->plan->simd;
    View view = {.image =
                     canvas_of_decoder(decoders[IMAGE_FIELD],
                                       field_is_plain(&sample->fields[IMAGE_FIELD]), simd, arena),
                 .x.step = 1,
                 .y.step = 1,
                 .run = run};
    view.first_crop = view.image.region;
    view.bucket = bucket_of(run, &view.image);
    for (int i = IMAGE_FIELD + 1; i < sample->count; i++) {
        const FieldSpec *field = &sample->fields[i];
        if (field_is_pixels(field)) {
            view.layers = view.layers ?: arena_alloc(arena, sample->count * sizeof(Layer));
            view.layers[view.layer_count++] =
                (Layer){canvas_of_decoder(decoders[i], field_is_plain(field), simd, arena), field};
        }
    }
    view_take_objects(&view, sample, opened.data);
    return view;
}

static bool hand_over(const PlanRun *run, PlanResult result, const Canvas *canvas) {
    if (!run->input->hand_over || result.field != IMAGE_FIELD || !canvas->decoder)
        return false;
    int width = canvas->width, height = canvas->height;
    Resize copy = {width, height, width, height, {0, 0, width, height}, .filter = FILTER_BILINEAR};
    PendingPhoto photo = {.decoder = canvas->decoder,
                          .resize = canvas->is_resized ? canvas->resize : copy,
                          .flip_x = canvas->flip_x,
                          .flip_y = canvas->flip_y};
    photo.region = resize_source_region(&photo.resize);
    photo.region.left += canvas->region.left;
    photo.region.top += canvas->region.top;
    return run->input->hand_over(run->input->context, result, &photo);
}

static bool store_pixels(const PlanRun *run, int number, const FieldSpec *field,
                         const Canvas *canvas, Error *error) {
    if (!canvas_check_size(canvas->width, canvas->height, error))
        return false;
    Store store = run->plan->views[number].store;
    if (!field_traits(field)->is_photo)
        store = (Store){.dtype = field->dtype, .layout = store.layout, .is_final = store.is_final};
    else if (run->input->uncast_views >> number & 1)
        store = (Store){.dtype = DTYPE_U8, .layout = store.layout};
    PlanResult result = {number, (int)(field - run->plan->sample.fields), canvas->width,
                         canvas->height};
    if (hand_over(run, result, canvas))
        return true;
    store.destination = run->input->place(run->input->context, result, error);
    return store.destination && canvas_store(canvas, &store, error);
}

static void describe_way_back(const View *view, float to_original[2][BOX_NUMBERS]) {
    bool is_lost = view->has_no_original || view->is_transposed;
    for (int i = 0; i < BOX_NUMBERS; i++) {
        AxisMap axis = i % 2 ? view->y : view->x;
        to_original[0][i] = is_lost ? NAN : (float)axis.step;
        to_original[1][i] = is_lost ? NAN : (float)axis.origin;
    }
}

static bool run_view(const PlanRun *run, int number, View *view, Error *error) {
    const SampleSpec *sample = &run->plan->sample;
    if (!steps_run(run->plan->views[number].steps, view, run->input->random, error))
        return false;
    Rect crop = view->first_crop;
    const int32_t row[] = {crop.top, crop.left, crop.height, crop.width,
                           (view->is_transposed ? view->y : view->x).step < 0};
    memcpy(run->output->crops[number], row, sizeof row);
    run->output->offsets[number][0] = view->last_top;
    run->output->offsets[number][1] = view->last_left;
    describe_way_back(view, run->output->to_originals[number]);

    bool ok = store_pixels(run, number, &sample->fields[IMAGE_FIELD], &view->image, error);
    for (int i = 0; ok && i < view->layer_count; i++)
        ok = store_pixels(run, number, view->layers[i].field, &view->layers[i].canvas, error);
    return ok && store_objects(run->plan, run->input, number, view, error);
}

/* Views share the work that is done here, but an image that may be handed over keeps it pending. */
static bool settle_for_views(const PlanRun *run, View *view, Error *error) {
    Decoder *decoder = view->image.decoder;
    if (run->input->hand_over && decoder && decoder_has_excerpts(decoder))
        return view_settle_layers(view, error);
    return view_settle(view, error);
}

bool plan_run(const Plan *plan, const PlanInput *input, Arena *arena, PlanOutput *output,
              Error *error) {
    PlanRun run = {plan, input, .output = output};
    View view = plan_start_view(&run, (PlanSample){input->data, input->decoders}, arena);
    if (!plan->info.has_views)
        return run_view(&run, 0, &view, error);
    bool ok = steps_run(plan->shared_steps, &view, input->random, error) &&
              (plan->info.view_count == 1 || settle_for_views(&run, &view, error));
    for (int number = 0; ok && number < plan->info.view_count; number++) {
        View own = view_branch(&view);
        view_copy_objects(&own);
        ok = run_view(&run, number, &own, error);
    }
    return ok;
}
