/* A way to lay records one after another. The same framing serves a file with an index and a
 * stream. Errors give the cause alone. */
#pragma once

#include <limits.h>

#include "io/window.h"
#include "source/container/stored_label.h"

typedef struct Catalog Catalog;
typedef struct Survey Survey;
typedef struct Framing Framing;

typedef struct {
    Bytes bytes;
    uint64_t number; /* in its file, from 0 */
    uint64_t extra;  /* the framing's own, from the index; 0 in a stream */
    Bytes note;      /* in a stream: its line of the notes beside the shard, or its Cursor.folder */
} Record;

/* A walk through a file's records. Set `path`, and zero the rest. */
typedef struct {
    const char *path; /* NULL for a pipe */
    Span span;        /* the latest record; empty at the end */
    /* Where a tar stands for a class folder: that folder with its slash, and where the tar ends. */
    char folder[PATH_MAX];
    uint64_t folder_end;
    char left_out[512]; /* as in SourceInfo, for the first such member; or empty */
} Cursor;

/* For a member's name: what a reader of samples doesn't take, though it may hold some. */
#define PASSED_OVER_FORMAT                                                                         \
    "passed over links, inner archives or images in a format that Stoker doesn't read, such as "   \
    "%.*s"

void cursor_leave_out(Cursor *cursor, const char *format, ...) PRINTF_LIKE(2);

struct Framing {
    const char *name;
    HeadTest *fits;   /* NULL where it can't be streamed */
    bool has_fields;  /* --path and --label choose among them */
    bool has_folders; /* samples are files, whose paths give keys and classes */
    /* Optional: looks at the start of a file, and may choose a related framing for the survey. */
    bool (*begin)(Survey *survey, Window *window, Error *error);
    /* Moves on to the next record. An error ends the whole file. It may reset `arena`, and release
     * the bytes that it passes over. */
    bool (*next)(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                 Error *error);
    /* Reads a record's label, skipping its image, and tells the survey of its columns. A folder's
     * label is the file's path, as a name. ERROR_DATA concerns this record alone. */
    bool (*survey)(Survey *survey, Window *window, Span span, StoredLabel *label, Error *error);
    /* Fills all of the sample but its label. */
    bool (*parse)(const Catalog *catalog, const Record *record, Arena *arena, StoredSample *sample,
                  StoredLabel *label, Error *error);
    /* Optional: turns the labels that `survey` read into classes, once all are known. */
    void (*find_classes)(Survey *survey);
    /* Optional: a name for messages. */
    Bytes (*name_record)(const Catalog *catalog, Window *window, Span span, Arena *arena);
};

extern const Framing RECORDIO_FRAMING, INSIGHTFACE_FRAMING, WEBDATASET_FRAMING, TAR_FRAMING,
    TFRECORD_FRAMING, ZIP_FRAMING;

/* Of the framings that can be streamed, the one that a file's first bytes fit, or NULL. */
const Framing *framing_of(Bytes head);
/* The same by the name of a format. */
const Framing *framing_named(const char *name);

/* Whether --emit asks for fields, and --format leaves the framing open. */
static inline bool framing_must_have_fields(const SourceSettings *settings) {
    return settings->column_count && !settings->format;
}

/* Whether a file of no bytes is a shard without records, and not one that was cut short. */
static inline bool framing_allows_no_bytes(const Framing *framing) {
    return framing == &RECORDIO_FRAMING || framing == &INSIGHTFACE_FRAMING ||
           framing == &TFRECORD_FRAMING;
}

/* Numbers for indexes to store. */
uint32_t framing_number(const Framing *framing);
const Framing *framing_numbered(uint32_t number);

/* The key of a record that has only a number. */
Bytes key_of_number(uint64_t number, Arena *arena);
