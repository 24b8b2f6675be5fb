/* The binary version of CIFAR: rows of labels and three planes of 32x32, with no header. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/array/fixed_rows.h"
#include "source/container/framing.h"
#include "source/formats.h"
#include "source/label_option.h"

enum { SIDE = 32, PIXEL_BYTES = 3 * SIDE * SIDE, TELLING_ROWS = 8 };

typedef struct {
    int label_bytes;
    const char *label; /* for --label */
    int label_at, class_count;
    const char *names_file;
} Labelling;

/* The first for each number of label bytes is the default, as in torchvision. */
static const Labelling LABELLINGS[] = {
    {1, "label", 0, 10, "batches.meta.txt"},
    {2, "fine", 1, 100, "fine_label_names.txt"},
    {2, "coarse", 0, 20, "coarse_label_names.txt"},
};

typedef struct {
    FixedRows rows;
    const Labelling *labelling;
    Arena arena;
} Cifar;

static bool labels_fit(Bytes head, int label_bytes) {
    for (size_t i = 0; i < COUNT_OF(LABELLINGS); i++) {
        const Labelling *labelling = &LABELLINGS[i];
        if (labelling->label_bytes != label_bytes)
            continue;
        for (size_t at = labelling->label_at; at < head.size; at += label_bytes + PIXEL_BYTES) {
            if (head.data[at] >= labelling->class_count)
                return false;
        }
    }
    return true;
}

static bool has_whole_rows(const Probe *probe, int label_bytes) {
    return probe->facts.size % (label_bytes + PIXEL_BYTES) == 0;
}

/* 1 for CIFAR-10 and 2 for CIFAR-100, or 0. Whole rows count most, and then labels in range. */
static int count_label_bytes(const Probe *probe) {
    int best = 0, best_score = 0;
    for (int bytes = 1; bytes <= 2; bytes++) {
        int score = 2 * has_whole_rows(probe, bytes) + labels_fit(probe->head, bytes);
        if (score > best_score) {
            best_score = score;
            best = bytes;
        }
    }
    return best;
}

/* With its name, a file that is cut or has a bad label is still known, and gets a fitting error. */
static bool probe_cifar(const Probe *probe) {
    int label_bytes = count_label_bytes(probe);
    if (probe->is_gzipped || probe->head.size <= PIXEL_BYTES || !label_bytes)
        return false;
    if (text_ends_with(url_before_query(bytes_of_text(probe->path)), ".bin"))
        return true;
    return has_whole_rows(probe, label_bytes) && labels_fit(probe->head, label_bytes) &&
           probe->head.size >= TELLING_ROWS * PIXEL_BYTES;
}

/* Leaves `*names` NULL unless the text has one for each class. */
static void take_class_names(Bytes text, int class_count, Arena *arena, const char *const **names) {
    const char **found = arena_calloc(arena, class_count, sizeof *found);
    int count = 0;
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        if (text_trim(line).size && count++ < class_count)
            found[count - 1] = arena_text(arena, text_trim(line));
    }
    *names = count == class_count ? found : NULL;
}

/* The names are optional, but only a file that is known to be missing is done without. */
static bool read_class_names(const PartRequest *request, Cifar *cifar, SourceInfo *info,
                             Error *error) {
    const Labelling *labelling = cifar->labelling;
    Timeout timeout = source_timeout(request->settings);
    const char *path = path_beside(&cifar->arena, request->probe->path, labelling->names_file);
    FileFacts facts;
    if (!file_facts(path, timeout, &facts, error))
        return facts.is_missing;
    Buffer text = {0};
    bool ok = text_file_read(path, text_of_data(timeout), &text, error);
    if (ok)
        take_class_names(buffer_bytes(&text), labelling->class_count, &cifar->arena,
                         &info->class_names);
    buffer_free(&text);
    if (ok && !info->class_names && request->is_first && !request->settings->quiet)
        notice("%s: is not %d names, one a line, so the classes keep only their numbers", path,
               labelling->class_count);
    return ok;
}

static const Labelling *choose_labelling(const PartRequest *request, Error *error) {
    const Probe *probe = request->probe;
    const char *wanted = labels_are_off(request->settings) ? NULL : request->settings->label;
    int label_bytes = count_label_bytes(probe);
    if (!label_bytes || !has_whole_rows(probe, label_bytes) || probe->is_gzipped) {
        error_set(error, ERROR_DATA,
                  "%s: cut short, or not CIFAR: its %" PRIu64
                  " bytes are not whole rows of 3073 or 3074; copy it again",
                  probe->path, probe->facts.size);
        return NULL;
    }
    for (const Labelling *labelling = LABELLINGS; labelling < LABELLINGS + COUNT_OF(LABELLINGS);
         labelling++)
        if (labelling->label_bytes == label_bytes &&
            (!wanted || strncmp(wanted, labelling->label, strlen(labelling->label)) == 0))
            return labelling;
    error_set(error, ERROR_USAGE,
              "%s: has no label '%s'; only CIFAR-100 has a choice: fine or coarse", probe->path,
              wanted);
    return NULL;
}

static void close_cifar(Part *part) {
    arena_free(&((Cifar *)part->state)->arena);
    free(part->state);
}

static bool open_cifar(const PartRequest *request, Part *part, Error *error) {
    const Probe *probe = request->probe;
    const Labelling *labelling =
        fixed_rows_check_request(request, error) ? choose_labelling(request, error) : NULL;
    if (!labelling)
        return false;
    Cifar *cifar = part->state = NEW(Cifar);
    cifar->labelling = labelling;
    cifar->rows = (FixedRows){.path = arena_text(&cifar->arena, bytes_of_text(probe->path)),
                              .row_size = labelling->label_bytes + PIXEL_BYTES,
                              .version = probe->facts.version};
    part->info = (SourceInfo){
        .count = probe->facts.size / cifar->rows.row_size,
        .fingerprint = hash_bytes(probe->head.data, probe->head.size, labelling->class_count),
        .label_kind = LABEL_CLASS,
        .label_width = 1,
        .class_count = labelling->class_count,
        .heeds_label = true,
        .payload = PAYLOAD_PIXELS,
    };
    if (labels_are_off(request->settings) || read_class_names(request, cifar, &part->info, error))
        return true;
    close_cifar(part);
    return false;
}

static bool parse_row(const Part *part, uint64_t row, Bytes record, Arena *arena,
                      StoredSample *sample, Error *error) {
    const Labelling *labelling = ((const Cifar *)part->state)->labelling;
    sample->key = key_of_number(row, arena);
    sample->label = record.data[labelling->label_at];
    if (sample->label >= labelling->class_count)
        return FAIL(error, ERROR_DATA, "damaged: its label is %" PRId64 ", of %d classes",
                    sample->label, labelling->class_count);
    sample->pixels = image_of_planes(record.data + labelling->label_bytes, SIDE, SIDE, arena);
    return true;
}

const SourceFormat CIFAR_FORMAT = {"cifar",     probe_cifar,        open_cifar,
                                   close_cifar, .parse = parse_row, FIXED_ROWS_CALLBACKS};
