/* .npy and MNIST's IDX: each row of the array is a sample. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/path.h"
#include "source/array/array_labels.h"
#include "source/array/fixed_rows.h"
#include "source/container/framing.h"
#include "source/formats.h"

typedef struct {
    FixedRows rows;
    ArrayFile array;
    ArrayLabels labels;
    Image shape; /* of a row, where rows are images; else zeroed */
    bool is_planar;
    bool is_raw; /* other rows of two or three axes are images, and reach the decoder as files */
} Array;

static bool is_channel_count(int64_t size) {
    return size == 1 || size == 3;
}

/* Rows of bytes are images where they are (H, W), (H, W, C) or (C, H, W). */
static void find_image_shape(Array *state) {
    const ArrayFile *array = &state->array;
    const int64_t *sides = array->header.shape + 1;
    int64_t channels = 1;
    if (array->header.dtype != DTYPE_U8 || array->header.rank < 3 || array->header.rank > 4)
        return;
    if (array->header.rank == 4 && is_channel_count(sides[2])) {
        channels = sides[2];
    } else if (array->header.rank == 4) {
        channels = *sides++;
        state->is_planar = channels == 3;
    }
    if (is_channel_count(channels) && (uint64_t)(sides[0] * sides[1]) <= LIMIT_IMAGE_PIXELS)
        state->shape = (Image){NULL, sides[1], sides[0], channels, sides[1] * channels, DTYPE_U8};
}

static void describe(const Array *state, SourceInfo *info) {
    const ArrayFile *array = &state->array;
    const Buffer *labels = &state->labels.array.loaded;
    info->count = array->header.shape[0];
    info->fingerprint = hash_bytes(labels->data, labels->size, array->head_hash);
    info->payload = state->shape.channels ? PAYLOAD_PIXELS
                    : state->is_raw       ? PAYLOAD_ENCODED
                                          : PAYLOAD_ARRAY;
    info->heeds_label = true;
    info->array.dtype = array->header.dtype;
    info->array.rank = array->header.rank - 1;
    memcpy(info->array.shape, array->header.shape + 1, info->array.rank * sizeof(int64_t));
    scheme_describe(&state->labels.scheme, info);
}

static void close_array(Part *part) {
    Array *state = part->state;
    buffer_free(&state->array.loaded);
    buffer_free(&state->labels.array.loaded);
    free(state->rows.path);
    free(state);
}

static bool open_array(const PartRequest *request, Part *part, Error *error) {
    const char *path = request->probe->path;
    Array *state = part->state = NEW(Array);
    const ArrayFile *array = &state->array;
    if (!fixed_rows_check_request(request, error) ||
        !array_file_open(path, source_timeout(request->settings), false, &state->array, error) ||
        !array_labels_open(path, array->header.shape[0], request->settings, &state->labels,
                           error)) {
        close_array(part);
        return false;
    }
    state->rows = (FixedRows){must_strdup(path), array->loaded.data, array->header.data_offset,
                              array->row_size, request->probe->facts.version};
    find_image_shape(state);
    state->is_raw = request->settings->takes_npy && !state->shape.channels &&
                    (array->header.rank == 3 || array->header.rank == 4);
    describe(state, &part->info);
    return true;
}

static bool open_mnist(const PartRequest *request, Part *part, Error *error) {
    const char *path = request->probe->path;
    Bytes name = path_name(url_before_query(bytes_of_text(path)));
    if (memmem(name.data, name.size, "labels", strlen("labels")))
        return FAIL(error, ERROR_USAGE,
                    "%s: holds labels; give only the images' file, and these are found beside it",
                    path);
    if (!open_array(request, part, error))
        return false;
    const SourceSettings *settings = request->settings;
    if (part->info.label_kind == LABEL_NONE && !settings->label && !settings->quiet)
        notice("%s: no file of labels was found beside it; --label names one", path);
    return true;
}

static Bytes row_as_file(const ArrayHeader *whole, Bytes row, Arena *arena) {
    ArrayHeader header = *whole;
    memcpy(header.shape, whole->shape + 1, --header.rank * sizeof *header.shape);
    uint8_t *file = arena_alloc(arena, NPY_WRITTEN_HEADER_SIZE + row.size);
    npy_write_header(&header, file);
    memcpy(file + NPY_WRITTEN_HEADER_SIZE, row.data, row.size);
    return (Bytes){file, NPY_WRITTEN_HEADER_SIZE + row.size};
}

static bool parse_row(const Part *part, uint64_t row, Bytes record, Arena *arena,
                      StoredSample *sample, Error *error) {
    const Array *state = part->state;
    sample->key = key_of_number(row, arena);
    if (state->is_raw) {
        sample->data = row_as_file(&state->array.header, record, arena);
    } else if (!state->shape.channels) {
        sample->data = record;
        if (state->array.header.is_big_endian) {
            uint8_t *swapped = arena_alloc(arena, record.size);
            array_to_host(&state->array, record, swapped);
            sample->data.data = swapped;
        }
    } else if (state->is_planar) {
        sample->pixels =
            image_of_planes(record.data, state->shape.width, state->shape.height, arena);
    } else {
        sample->pixels = state->shape;
        sample->pixels.pixels = (uint8_t *)record.data;
    }
    StoredLabel label = array_label(&state->labels, row, arena);
    return scheme_apply(&state->labels.scheme, NULL, &label, arena, sample, error);
}

static int64_t class_of_row(const Part *part, uint64_t row) {
    return array_label(&((const Array *)part->state)->labels, row, NULL).integer;
}

static bool probe_npy(const Probe *probe) {
    return npy_fits(probe->head);
}

static bool probe_mnist(const Probe *probe) {
    return idx_fits(probe->head);
}

const SourceFormat NPY_FORMAT = {"npy",
                                 probe_npy,
                                 open_array,
                                 close_array,
                                 .parse = parse_row,
                                 .class_of = class_of_row,
                                 FIXED_ROWS_CALLBACKS};
const SourceFormat MNIST_FORMAT = {"mnist",
                                   probe_mnist,
                                   open_mnist,
                                   close_array,
                                   .parse = parse_row,
                                   .class_of = class_of_row,
                                   FIXED_ROWS_CALLBACKS};
