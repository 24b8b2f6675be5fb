/* stoker preview: the first batch, as a contact sheet. */
#include <errno.h>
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

static bool draw_batch(const stoker_batch *batch, const Engine *engine, Buffer *png, Error *error) {
    const Dataset *dataset = engine_dataset(engine);
    const SourceInfo *source = source_info(dataset->source);
    if (source->payload == PAYLOAD_ARRAY)
        return FAIL(error, ERROR_USAGE,
                    "%s: its rows are not images, so there is nothing to draw; stoker info "
                    "describes them",
                    dataset->settings->source.names.items[0]);
    if (batch->rows == 0)
        return FAIL(error, ERROR_DATA,
                    "every sample of the first batch is bad; stoker check says what to do");
    uint32_t count = MIN(batch->rows, MOST_SAMPLES);
    if (count < batch->rows && !dataset->settings->command.quiet)
        notice("showing the first %u of the batch's %u samples", count, batch->rows);
    Arena arena = {0};
    PreviewSample *samples = arena_calloc(&arena, count, sizeof *samples);
    for (uint32_t row = 0; row < count; row++)
        samples[row] = preview_sample_of(batch, row, engine, &arena);
    Image sheet;
    bool ok = preview_draw_sheet(samples, count, source, &arena, &sheet, error) &&
              encode_png(&sheet, png, error);
    arena_free(&arena);
    return ok;
}

/* What isn't set is chosen for looking at a data set, not for training on it. */
static Settings settings_for_looking(const Settings *given) {
    Settings own = *given;
    own.workers.prefetch = 0;
    own.workers.prefetch_may_grow = false;
    /* Images of different sizes can't be stacked. */
    if (!given->transform.code && !settings_given(given, "batchify"))
        own.transform.batchify = BATCHIFY_LIST;
    /* In stored order, the first batch is all of one class. */
    if (!settings_given(given, "shuffle") && !given->order.resume && !given->order.batch_sampler) {
        own.order.shuffle = true;
        own.order.shuffle_buffer = MIN(given->order.shuffle_buffer, LARGEST_SHUFFLE_BUFFER);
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
    stoker_batch *batch = NULL;
    bool ok = local_loader_next(loader, &batch, error) &&
              (batch || FAIL(error, ERROR_DATA, "no batch is left to show; leave out --resume")) &&
              draw_batch(batch, engine, png, error);
    stoker_batch_release(batch);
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
