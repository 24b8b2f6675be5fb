/* Draws jobs by the rules of torchvision's and timm's erasing and mixing. */
#include <math.h>

#include "core/core.h"
#include "core/element.h"

enum { ERASING_TRIES = 10 };

static CoreBox draw_erased_box(const Erasing *erasing, int height, int width, int count,
                               Random *random) {
    for (int i = 0; i < ERASING_TRIES; i++) {
        double area = (double)height * width *
                      random_uniform(random, erasing->scale[0], erasing->scale[1]) / count;
        double ratio = exp(random_uniform(random, log(erasing->ratio[0]), log(erasing->ratio[1])));
        double box_height = rint(sqrt(area * ratio));
        double box_width = rint(sqrt(area / ratio));
        if (box_height < height && box_width < width) {
            int top = (int)random_below(random, height - (int)box_height + 1);
            int left = (int)random_below(random, width - (int)box_width + 1);
            return (CoreBox){left, top, left + (int)box_width, top + (int)box_height};
        }
    }
    return (CoreBox){0};
}

static CoreRow draw_row(const CoreRequest *request, const CoreJob *job, int index) {
    Random random = request->row_randoms[index];
    uint64_t key = random_bits(&random);
    CoreRow row = {.height = request->sizes ? request->sizes[index][0] : job->height,
                   .width = request->sizes ? request->sizes[index][1] : job->width,
                   .noise_key = {(uint32_t)key, (uint32_t)(key >> 32)}};
    const Erasing *erasing = &request->finish->erasing;
    if (random_unit(&random) >= erasing->probability)
        return row;
    int choices = erasing->max_count - erasing->min_count + 1;
    row.erased_count = erasing->max_count ? erasing->min_count : 1;
    if (choices > 1)
        row.erased_count += (int)random_below(&random, choices);
    for (int i = 0; i < row.erased_count; i++)
        row.erased[i] = draw_erased_box(erasing, row.height, row.width, row.erased_count, &random);
    return row;
}

/* Around a random pixel, and cut by the image's edges. */
static CoreBox draw_cut_by_area(const CoreJob *job, double lambda, bool allows_odd,
                                Random *random) {
    int x = (int)random_below(random, job->width);
    int y = (int)random_below(random, job->height);
    int width = (int)(sqrt(1 - lambda) * job->width);
    int height = (int)(sqrt(1 - lambda) * job->height);
    return (CoreBox){MAX(x - width / 2, 0), MAX(y - height / 2, 0),
                     MIN(x + (width + allows_odd) / 2, job->width),
                     MIN(y + (height + allows_odd) / 2, job->height)};
}

static int draw_side(int whole, const double shares[2], Random *random) {
    int least = (int)(whole * shares[0]);
    return least + (int)random_below(random, (int)(whole * shares[1]) - least);
}

static CoreBox draw_cut_by_sides(const CoreJob *job, const double shares[2], Random *random) {
    int width = draw_side(job->width, shares, random);
    int height = draw_side(job->height, shares, random);
    int left = (int)random_below(random, job->width - width + 1);
    int top = (int)random_below(random, job->height - height + 1);
    return (CoreBox){left, top, left + width, top + height};
}

/* Returns the weight of a row's own label. */
static double draw_cut(CoreJob *job, const Mixing *mixing, double lambda, Random *random) {
    bool has_sides = mixing->cut_sides[1] > 0;
    job->cut = has_sides ? draw_cut_by_sides(job, mixing->cut_sides, random)
                         : draw_cut_by_area(job, lambda, mixing->is_timms, random);
    if (mixing->keeps_lambda && !has_sides)
        return lambda;
    double area = (double)(job->cut.right - job->cut.left) * (job->cut.bottom - job->cut.top);
    return area == 0 ? 1 : 1 - area / ((double)job->width * job->height);
}

static void draw_mixing(CoreJob *job, const Mixing *mixing, Random random) {
    int choice = 0;
    double rest = random_unit(&random);
    while (choice < mixing->choice_count - 1 && rest >= mixing->choices[choice].probability)
        rest -= mixing->choices[choice++].probability;
    job->mix = mixing->choices[choice].kind;
    job->mirrors = mixing->is_timms;
    job->smoothing = (float)mixing->smoothing;
    job->is_multi_label = mixing->is_multi_label;
    if (job->mix == MIX_NONE)
        return;
    double lambda = random_beta(&random, mixing->choices[choice].alpha);
    if (job->mix == MIX_CUT)
        lambda = draw_cut(job, mixing, lambda, &random);
    job->own_weight = (float)lambda;
    job->partner_weight = (float)(1 - lambda);
}

static void set_channels(CoreJob *job, const ViewFinish *finish) {
    for (int i = 0; i < job->channels; i++) {
        job->scales[i] = (CoreScale){finish->scale[i], finish->remainder, finish->bias[i]};
        job->fill[i] = finish->erasing.value[i];
        job->noise[i] = finish->erasing.noise[i];
        job->has_noise |= job->noise[i] != 0;
    }
}

static CoreBox scaled_box(CoreBox box, int scale) {
    return (CoreBox){box.left * scale, box.top * scale, box.right * scale, box.bottom * scale};
}

static void scale_job(CoreJob *job, int scale) {
    job->height *= scale;
    job->width *= scale;
    job->cut = scaled_box(job->cut, scale);
    for (CoreRow *row = (CoreRow *)(job + 1); row < (CoreRow *)(job + 1) + job->rows; row++) {
        row->height *= scale;
        row->width *= scale;
        for (int i = 0; i < row->erased_count; i++)
            row->erased[i] = scaled_box(row->erased[i], scale);
    }
}

void core_job_draw(CoreJob *job, const CoreRequest *request) {
    const ViewFinish *finish = request->finish;
    int scale = MAX(request->scale, 1);
    *job = (CoreJob){.rows = request->rows,
                     .channels = request->channels,
                     .height = request->height / scale,
                     .width = request->width / scale,
                     .pixel_type = finish->pixel_type,
                     .dtype = finish->dtype,
                     .is_photo = pixels_are_photo(finish->pixel_type, request->channels),
                     .layout = request->layout,
                     .is_noise_flat = finish->erasing.is_flat,
                     .own_weight = 1};
    set_channels(job, finish);
    if (request->mixing && request->mixing->choice_count > 0)
        draw_mixing(job, request->mixing, request->batch_random);
    CoreRow *rows = (CoreRow *)(job + 1);
    for (int i = 0; i < job->rows; i++)
        rows[i] = draw_row(request, job, i);
    scale_job(job, scale);
}

void core_mix_label(const CoreJob *job, int row, const int64_t *classes, const float *labels,
                    int width, float *mixed) {
    int partner = core_partner(job, row);
    if (classes) {
        memset(mixed, 0, width * sizeof *mixed);
        mixed[classes[partner]] = job->partner_weight;
        mixed[classes[row]] += job->own_weight;
    }
    for (int i = 0; !classes && i < width; i++)
        mixed[i] = core_blend(labels[(size_t)row * width + i], job->own_weight,
                              labels[(size_t)partner * width + i], job->partner_weight);
    float spread = job->smoothing / (float)(job->is_multi_label ? 2 : width);
    for (int i = 0; job->smoothing > 0 && i < width; i++)
        mixed[i] = mixed[i] * (1 - job->smoothing) + spread;
}
