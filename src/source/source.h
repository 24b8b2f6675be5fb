/* A data set: numbered samples, or a stream of them, from one or more files and folders.
 *
 * An open Source is read-only, holds no thread, and is shared by threads and forked children.
 * Reading a sample has two steps, so that the bytes can be fetched ahead between them:
 * source_locate says where they are, and source_parse makes a StoredSample of them. */
#pragma once

#include "io/extent.h"
#include "io/fetch.h"
#include "source/stored.h"

typedef struct Source Source;

/* Expands, probes and indexes `settings->names`. Borrows `settings` until it is closed. */
Source *source_open(const SourceSettings *settings, Error *error);
/* As source/counted.h describes. */
Source *source_open_counted(const SourceSettings *settings, uint64_t count);
void source_close(Source *source);
const SourceInfo *source_info(const Source *source);

/* Fails if a local file of the source no longer starts as it did, or has another size. */
bool source_check_unchanged(const Source *source, Error *error);

/* These three allocate only from `arena`. A record is followed by ARENA_SLACK readable bytes. */
Extent source_locate(const Source *source, uint64_t index, Arena *arena);
/* The error gives the cause alone: the caller adds source_name. */
bool source_parse(const Source *source, uint64_t index, Bytes record, Arena *arena,
                  StoredSample *sample, Error *error);
/* For messages: the file, and the member or record within it. */
const char *source_name(const Source *source, uint64_t index, Arena *arena);

/* Some samples are no single record, as a table's rows aren't. For those, the first returns true
 * with the reads started, and the second takes the place of source_parse. */
bool source_foresee(const Source *source, uint64_t index, Fetch *fetch, Arena *arena);
bool source_gather(const Source *source, uint64_t index, Fetch *fetch, Arena *arena,
                   StoredSample *sample, Error *error);

/* For set-up work: locates, reads and parses, without read-ahead. */
bool source_read(const Source *source, uint64_t index, Arena *arena, StoredSample *sample,
                 Error *error);
/* Gives the sample's key and columns, if the index holds them. */
bool source_peek(const Source *source, uint64_t index, Arena *arena, StoredSample *sample);

/* One of the files or folders that a source is joined from. */
typedef struct {
    size_t number;
    uint64_t first, count; /* of its samples */
    Bytes folder;          /* itself, or the one that holds it */
    bool is_listed;        /* source_peek knows its samples */
    bool is_stream;
    const SourceSettings *settings; /* those of its group */
} PartFacts;

size_t source_part_count(const Source *source);
PartFacts source_part(const Source *source, size_t number);
PartFacts source_part_of(const Source *source, uint64_t index);

/* The parts of one of SourceSettings.groups; or all of them, where there are no groups. */
typedef struct {
    const char *name; /* for messages */
    size_t first_part;
    uint64_t first, count;  /* of its samples */
    bool is_stream;         /* it then has one part, and no count */
    const SourceInfo *info; /* of its first part */
} GroupFacts;

size_t source_group_count(const Source *source);
GroupFacts source_group(const Source *source, size_t number);
size_t source_group_of(const Source *source, uint64_t index);

/* Without reading the sample: its key where the index has it, otherwise its number as text. */
Bytes source_listed_key(const Source *source, uint64_t index, Arena *arena);

/* Every sample's class (LABEL_CLASS only), or number in a column, into `count` elements. */
bool source_read_classes(const Source *source, int64_t *classes, Error *error);
bool source_read_numbers(const Source *source, const char *column, double *numbers, Error *error);

/* How often the source itself wants this sample in an epoch: 1, unless it `has_repeats`. */
uint32_t source_repeats(const Source *source, uint64_t index);

/* Appends the path of each file that a folder's scan left out, with its NUL. */
void source_list_passed_over(const Source *source, Buffer *paths);
/* The same for each label file that has no image. */
void source_list_lone_labels(const Source *source, Buffer *paths);

/* The file that holds, or would hold, this source's index; NULL if there is no place for one. Other
 * indexes of the source add a suffix to it. */
const char *source_index_path(const Source *source);
