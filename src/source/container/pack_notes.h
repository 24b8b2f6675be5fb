/* What `stoker pack` stores that tar and RecordIO have no place for. Notes are a JSON object:
 * {"stoker": VERSION, "bytes": the size of a .rec, "label": as for --label, "classes": [...],
 * "columns": [...], and with --fields "fields": as sample/stored_fields.h has them, and with boxes
 * "objects": as source/container/packed_objects.h has them}.
 *
 * A tar has them as the comment of a global pax header, and the comment of a sample's first member
 * may give its key. X.rec has them as the first line of X.meta, and the next lines, one for each
 * record's id from 0, are arrays of its key and columns. */
#pragma once

#include "source/container/survey.h"

enum { PACK_NOTES_VERSION = 1 };

#define PACK_NOTES_START "{\"stoker\":"
#define PACK_NOTES_EXTENSION ".meta"
#define PACK_KEY_COMMENT "stoker.key="

static inline bool pack_notes_fit(Bytes text) {
    return bytes_start_with(text, PACK_NOTES_START, strlen(PACK_NOTES_START));
}

/* Gives the survey the label, classes and columns. Errors give the cause alone. */
bool pack_notes_read(Bytes notes, Survey *survey, Error *error);

/* Whether the notes' `list`, "classes" or "columns", holds just these names, in this order. */
bool pack_notes_list_is(Bytes notes, const char *list, const char *const *names, size_t count,
                        Arena *arena);
