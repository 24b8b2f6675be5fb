#include "source/array/array_labels.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/url.h"
#include "io/file.h"
#include "io/path.h"
#include "source/label_option.h"

/* What stands in the name of the samples' file, and in its place in that of the labels. */
static const struct {
    const char *samples, *labels;
} PAIRS[] = {
    {"images-idx3", "labels-idx1"},
    {"images.idx3", "labels.idx1"},
    {"images", "labels"},
    {"image", "label"},
    {"x_", "y_"},
    {"X_", "y_"},
    {"x.", "y."},
    {"X.", "y."},
};

/* Only one of the two files may have been unpacked. */
static const char *find_gzipped_or_not(const char *beside, const char *name, Timeout timeout,
                                       Arena *arena) {
    const char *path = path_beside(arena, beside, name);
    if (path_is_file(path, timeout))
        return path;
    name = text_ends_with(bytes_of_text(name), ".gz")
               ? arena_text(arena, path_stem(bytes_of_text(name)))
               : arena_format(arena, "%s.gz", name);
    path = path_beside(arena, beside, name);
    return path_is_file(path, timeout) ? path : NULL;
}

static const char *find_labels(const char *path, const SourceSettings *settings, Arena *arena) {
    if (labels_are_off(settings))
        return NULL;
    Timeout timeout = source_timeout(settings);
    if (settings->label) {
        const char *beside = path_beside(arena, path, settings->label);
        return path_is_file(settings->label, timeout) || !path_is_file(beside, timeout)
                   ? settings->label
                   : beside;
    }
    const char *name = arena_text(arena, path_name(url_before_query(bytes_of_text(path))));
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(PAIRS) && !found; i++) {
        const char *at = strstr(name, PAIRS[i].samples);
        if (!at || (at > name && !strchr("-_.", at[-1])))
            continue;
        const char *labels = arena_format(arena, "%.*s%s%s", (int)(at - name), name,
                                          PAIRS[i].labels, at + strlen(PAIRS[i].samples));
        found = find_gzipped_or_not(path, labels, timeout, arena);
    }
    return found;
}

static StoredLabel element_label(const ArrayFile *array, uint64_t element) {
    size_t width = dtype_size(array->header.dtype);
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    array_to_host(array,
                  (Bytes){array->loaded.data + array->header.data_offset + element * width, width},
                  &value);
    char kind = dtype_name(array->header.dtype)[0];
    if (kind == 'F')
        return label_of_real(width == 8   ? value.f64
                             : width == 4 ? value.f32
                                          : f16_value(value.bits));
    int unused = kind == 'I' ? 64 - 8 * (int)width : 0; /* to extend the sign */
    return label_of_integer((int64_t)(value.bits << unused) >> unused);
}

StoredLabel array_label(const ArrayLabels *labels, uint64_t row, Arena *arena) {
    const ArrayFile *array = &labels->array;
    if (!array->header.rank)
        return (StoredLabel){0};
    size_t width = array->header.rank == 2 ? array->header.shape[1] : 1;
    if (width == 1)
        return element_label(array, row);
    float *values = arena_alloc(arena, width * sizeof *values);
    for (size_t i = 0; i < width; i++)
        values[i] = element_label(array, row * width + i).real;
    return label_of_reals(values, width);
}

static bool read_labels(const char *path, const char *samples_path, uint64_t count,
                        const SourceSettings *settings, ArrayLabels *labels, Error *error) {
    ArrayFile *array = &labels->array;
    if (!array_file_open(path, source_timeout(settings), true, array, error))
        return false;
    if ((uint64_t)array->header.shape[0] != count || array->header.rank > 2)
        return FAIL(error, ERROR_DATA,
                    "%s: is not one row of labels for each of the %" PRIu64
                    " samples of %s; --label names another file, or none",
                    path, count, samples_path);
    LabelTally tally = {0};
    Arena arena = {0};
    for (uint64_t row = 0; row < count; row++) {
        arena_reset(&arena);
        StoredLabel label = array_label(labels, row, &arena);
        tally_add(&tally, &label, &arena);
    }
    arena_free(&arena);
    labels->scheme = tally_scheme(&tally, settings);
    return true;
}

bool array_labels_open(const char *path, uint64_t count, const SourceSettings *settings,
                       ArrayLabels *labels, Error *error) {
    *labels = (ArrayLabels){0};
    Arena arena = {0};
    const char *found = find_labels(path, settings, &arena);
    bool ok = !found || read_labels(found, path, count, settings, labels, error);
    arena_free(&arena);
    return ok;
}
