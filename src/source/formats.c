#include "source/formats.h"

#include "base/suggest.h"

/* In the order to probe them: the surest signatures first. TAR_FORMAT finds WebDatasets too. */
static const SourceFormat *const FORMATS[] = {
    &TAR_FORMAT,     &WEBDATASET_FORMAT, &RECORDIO_FORMAT, &INSIGHTFACE_FORMAT, &TFRECORD_FORMAT,
    &PARQUET_FORMAT, &ARROW_FORMAT,      &SAMPLES_FORMAT,  &NPY_FORMAT,         &MNIST_FORMAT,
    &CIFAR_FORMAT,   &VOC_FORMAT,        &FOLDER_FORMAT,   &IMAGES_FORMAT,      &ZIP_FORMAT,
    &COCO_FORMAT,    &YOLO_FORMAT,       &LIST_FORMAT,     &KOHYA_FORMAT,
};

static void append_format_names(Error *error) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        error_set(error, error->kind, "%s%s %s", error->message, i ? "," : "", FORMATS[i]->name);
}

const SourceFormat *format_named(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcmp(FORMATS[i]->name, name) == 0)
            return FORMATS[i];
        suggestion_offer(&suggestion, FORMATS[i]->name);
    }
    if (suggestion.nearest) {
        error_set(error, ERROR_USAGE, "--format: '%s' is unknown; did you mean %s?", name,
                  suggestion.nearest);
    } else {
        error_set(error, ERROR_USAGE, "--format: '%s' is unknown; use one of", name);
        append_format_names(error);
    }
    return NULL;
}

const SourceFormat *format_of(const Probe *probe, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (FORMATS[i]->probe(probe))
            return FORMATS[i];
    }
    if (probe->facts.is_seekable && probe->facts.size == 0) {
        error_set(error, ERROR_DATA, "%s: the file is empty", probe->path);
    } else {
        error_set(error, ERROR_DATA, "%s: not a data set in a known format; --format forces one of",
                  probe->path);
        append_format_names(error);
    }
    return NULL;
}
