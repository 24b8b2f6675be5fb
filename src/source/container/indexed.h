/* A Part for a container with a Framing: its catalog is kept in the index store. */
#pragma once

#include "source/container/survey.h"
#include "source/format.h"

typedef struct Indexer {
    const Framing *framing;
    /* Optional, in place of walking the file from its start. Errors give the cause alone. */
    bool (*survey)(Survey *survey, Window *window, Error *error);
    /* The extensions of files beside it that the survey reads if they exist. */
    const char *companions[2];
    /* Optional: takes over where --emit asks for fields, and the file was found to have none. */
    const struct Indexer *for_fields;
} Indexer;

bool indexed_open(const PartRequest *request, const Indexer *indexer, Part *part, Error *error);
void indexed_close(Part *part);
Extent indexed_locate(const Part *part, uint64_t row, Arena *arena);
bool indexed_parse(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                   Error *error);
const char *indexed_name_row(const Part *part, uint64_t row, Arena *arena);
int64_t indexed_class_of(const Part *part, uint64_t row);

/* The rest of a SourceFormat whose `open` calls indexed_open. */
#define INDEXED_CALLBACKS                                                                          \
    .close = indexed_close, .locate = indexed_locate, .parse = indexed_parse,                      \
    .name_row = indexed_name_row, .class_of = indexed_class_of

/* `*companion` is `path` with another extension, if there is such a file; else NULL. */
bool find_companion(const char *path, const char *extension, const SourceSettings *settings,
                    Arena *arena, const char **companion, Error *error);
