/* stoker preview: the first batch, as a contact sheet. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/link/local_loader.h"
#include "cli/preview/batch.h"
#include "codec/encode.h"
#include "io/output_file.h"
#include "source/image_file.h"

enum { SAMPLES_A_BUCKET = 4 };
enum { MOST_SAMPLES = 256, LARGEST_SHUFFLE_BUFFER = 32 << 20, PNG_HEADER_SIZE = 33 };

/* A text chunk, with its checksum, that follows the PNG's header and marks a preview. */
static const char MARK[] = "\0\0\0\x17tEXtSoftware\0stoker preview\xf3\xa0\xae\x6f";
enum { MARK_SIZE = sizeof MARK - 1 };

/* People preview again and again, so an earlier sheet is replaced without --overwrite; no other
 * content is. */
static bool is_replaceable(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char start[PNG_HEADER_SIZE + MARK_SIZE] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool is_marked = fread(start, sizeof start, 1, file) == 1 &&
                     memcmp(start + PNG_HEADER_SIZE, MARK, MARK_SIZE) == 0;
    fclose(file);
    return is_marked || status.st_size == 0;
}

typedef struct {
    const Engine *engine;
    PreviewSample samples[MOST_SAMPLES];
    uint32_t count;
    uint64_t rows, batches; /* that were taken */
    Arena arena;
} Gallery;

static void add_batch(Gallery *gallery, const stoker_batch *batch, bool is_bucket) {
    for (uint32_t row = 0; row < batch->rows && gallery->count < MOST_SAMPLES; row++) {
        PreviewSample *sample = &gallery->samples[gallery->count++];
        *sample = preview_sample_of(batch, row, gallery->engine, &gallery->arena);
        const Image *image = &sample->pictures[0].pixels;
        if (is_bucket)
            sample->caption = arena_format(&gallery->arena, "%dx%d %s", image->height, image->width,
                                           sample->caption);
    }
    gallery->rows += batch->rows;
    gallery->batches++;
}

/* The first batch; with buckets, that of each. */
static bool fill_gallery(Gallery *gallery, stoker_loader *loader, Error *error) {
    const Dataset *dataset = engine_dataset(gallery->engine);
    bool has_buckets = dataset->settings->order.one_step_a_bucket;
    if (source_info(dataset->source)->payload == PAYLOAD_ARRAY)
        return FAIL(error, ERROR_USAGE,
                    "%s: its rows are not images, so there is nothing to draw; stoker info "
                    "describes them",
                    dataset->settings->source.names.items[0]);
    for (bool goes_on = true; goes_on;) {
        stoker_batch *batch = NULL;
        if (!local_loader_next(loader, &batch, error))
            return false;
        if (batch)
            add_batch(gallery, batch, has_buckets);
        goes_on = batch && has_buckets && !batch->ends_epoch && gallery->count == gallery->rows;
        stoker_batch_release(batch);
    }
    if (gallery->batches == 0)
        return FAIL(error, ERROR_DATA, "no batch is left to show; leave out --resume");
    if (gallery->count < gallery->rows && !dataset->settings->command.quiet)
        notice("showing the first %u of the batch's %" PRIu64 " samples", gallery->count,
               gallery->rows);
    return gallery->count > 0 ||
           FAIL(error, ERROR_DATA,
                "every sample of the first batch is bad; stoker check says what to do");
}

/* What isn't set is chosen for looking at a data set, not for training on it. */
static Settings settings_for_looking(const Settings *given) {
    Settings own = *given;
    own.workers.prefetch = 0;
    own.workers.prefetch_may_grow = false;
    /* Images of different sizes can't be stacked. */
    own.transform.keeps_corners = true;
    if (!given->transform.code && !settings_given(given, "batchify"))
        own.transform.batchify = BATCHIFY_LIST;
    /* In stored order, the first batch is all of one class. */
    if (!settings_given(given, "shuffle") && !given->order.resume && !given->order.batch_sampler) {
        own.order.shuffle = true;
        own.order.shuffle_buffer = MIN(given->order.shuffle_buffer, LARGEST_SHUFFLE_BUFFER);
    }
    if (given->order.buckets && !given->order.resume) {
        own.order.one_step_a_bucket = true;
        own.order.last_batch = LAST_KEEP;
        if (!settings_given_as_flag(given, "batch-size"))
            own.order.batch_size = SAMPLES_A_BUCKET;
    }
    if (!settings_given(given, "on-error"))
        own.workers.on_error = ON_ERROR_SKIP;
    if (!settings_given(given, "max-errors"))
        own.workers.max_errors = -1;
    return own;
}

static bool draw_first_batch(const Settings *settings, Buffer *png, Error *error) {
    Settings own = settings_for_looking(settings);
    Engine *engine;
    stoker_loader *loader = local_loader_open(&own, true, &engine, error);
    if (!loader)
        return false;
    Gallery gallery = {.engine = engine};
    Image sheet;
    bool ok = fill_gallery(&gallery, loader, error) &&
              preview_draw_sheet(gallery.samples, gallery.count,
                                 source_info(engine_dataset(engine)->source), &gallery.arena,
                                 &sheet, error) &&
              encode_png(&sheet, png, error);
    arena_free(&gallery.arena);
    stoker_close(loader);
    return ok;
}

static void add_mark(Buffer *png) {
    size_t rest = png->size - PNG_HEADER_SIZE;
    buffer_extend(png, MARK_SIZE);
    uint8_t *place = png->data + PNG_HEADER_SIZE;
    memmove(place + MARK_SIZE, place, rest);
    memcpy(place, MARK, MARK_SIZE);
}

static bool write_sheet(const Settings *settings, const char *path, Bytes png, Error *error) {
    if (!path)
        return write_fully(STDOUT_FILENO, png.data, png.size) ||
               FAIL(error, ERROR_SYSTEM, "standard output: %s", strerror(errno));
    OutputFile *file =
        output_file_create(path, settings->command.overwrite || is_replaceable(path), error);
    if (!file)
        return false;
    if (!output_file_write(file, png.data, png.size, error)) {
        output_file_discard(file);
        return false;
    }
    if (!output_file_commit(file, error))
        return false;
    if (!settings->command.quiet)
        notice("wrote %s", path);
    return true;
}

bool command_preview(const Settings *settings, Error *error) {
    const char *path =
        settings_given(settings, "output") ? settings->command.output : "preview.png";
    if (!path && isatty(STDOUT_FILENO))
        return FAIL(error, ERROR_USAGE,
                    "--output: a PNG file isn't written to a terminal; name a file");
    if (path && path_names_image(bytes_of_text(path)) &&
        !text_ends_with(bytes_of_text(path), ".png"))
        return FAIL(error, ERROR_USAGE, "--output %s: the sheet is a PNG file; name it so", path);
    Buffer png = {0};
    bool ok = draw_first_batch(settings, &png, error);
    if (ok) {
        add_mark(&png);
        ok = write_sheet(settings, path, buffer_bytes(&png), error);
    }
    buffer_free(&png);
    return ok;
}
