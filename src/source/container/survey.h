/* A pass over a container's records, which makes the index entry behind a Catalog. */
#pragma once

#include "source/container/box_classes.h"
#include "source/container/catalog.h"
#include "source/index_store.h"

struct Survey {
    Catalog catalog; /* what is known beforehand: the settings, the framing, --root and --label */
    IndexStore *indexes; /* optional: keeps the class names that every packed shard repeats */
    const char *path;    /* of the file being read; NULL for a pipe */
    bool is_alone;       /* the source has no other file */
    bool is_first;       /* of its files, and so the one to say what goes for all */

    Buffer rows; /* CatalogRow */
    LabelTally tally;
    BoxClasses box_classes;
    uint64_t label_hash, image_count;
    NameTable columns, image_fields;
    Buffer class_names; /* given for numbered classes; each ends in a NUL */
    size_t class_name_count;
    Buffer notice, left_out, notes;
    Arena arena; /* reset for each record */
};

void survey_start(Survey *survey, const Framing *framing, const SourceSettings *settings);
void survey_free(Survey *survey);

static inline uint64_t survey_count(const Survey *survey) {
    return survey->rows.size / sizeof(CatalogRow);
}

/* Names that can't be columns, and those past a limit, are left out. */
void survey_add_column(Survey *survey, Bytes name);
/* Where to write one more thing that the user is told whenever the container is opened. */
Buffer *survey_notice(Survey *survey);
/* The same for what the container holds and no sample delivers. */
Buffer *survey_left_out(Survey *survey);
/* Adds a record whose label is known. */
void survey_add(Survey *survey, Span span, uint64_t extra, StoredLabel label);

/* Lets the framing look at the start of a file, before any record is added. */
bool survey_begin(Survey *survey, Window *window, Error *error);

#define SURVEY_ALL UINT64_MAX

/* Adds the records of a file from its start, up to `most`. */
bool survey_file(Survey *survey, Window *window, uint64_t most, Error *error);

/* Settles the labels, and writes the entry. Fails where --root matched nothing. */
bool survey_finish(Survey *survey, Buffer *entry, Error *error);
