/* The fields of a data set's samples, and where each comes from. Read-only once it is open, and
 * shared by workers. */
#pragma once

#include "base/sample.h"
#include "codec/decoder.h"
#include "sample/paths.h"

/* The part of a stored sample that a field is made of. */
typedef enum {
    FROM_IMAGE,
    FROM_CLASS,
    FROM_REALS,
    FROM_BOXES,
    FROM_BOX_CLASSES,
    FROM_DETAIL,
    FROM_KEY,
    FROM_BYTES,
    FROM_ARGUMENT,
    FROM_COLUMN,
    FROM_FILE, /* that a template or a column names; or a member that holds one */
} OriginKind;

typedef struct {
    OriginKind kind;
    const FieldRequest *request; /* for the last two */
    int file;                    /* for FROM_FILE: its place among those */
    PathRule *rules;             /* likewise: one for each part of the source */
    Detail detail;               /* for FROM_DETAIL */
} Origin;

typedef struct {
    const Source *source;
    const SourceSettings *settings;
    SampleSpec spec;
    Origin origins[SAMPLE_MAX_FIELDS];
    int file_count;
    int label; /* its field, or -1 */
    bool has_boxes;
    DecoderSettings decoding;
    const char *first_name; /* of the sample that gave raw photos their bands and type */
    Arena arena;
} Schema;

typedef struct {
    const Source *source;
    const SourceSettings *settings; /* those that it was opened with */
    const Emit *emit;
    DecoderSettings decoding; /* of photos */
    bool leaves_requests_out; /* only what the source gives by itself */
    bool leaves_boxes_out;
} SchemaRequest;

/* Borrows what `request` points to. It is complete only after probe_fields. Close it after a
 * failure too. */
bool schema_open(Schema *schema, const SchemaRequest *request, Error *error);
void schema_close(Schema *schema);

/* What stands for `request`, one of the schema's, in a part with settings of its own. */
const FieldRequest *schema_request_in(const Schema *schema, const PartFacts *part,
                                      const FieldRequest *request);

static inline bool request_names_file(const FieldRequest *request) {
    return request->is_template || ROLES[request->role].form == FORM_PIXELS;
}

/* The field that was made for `request`, or -1. */
int schema_field_of(const Schema *schema, const FieldRequest *request);

/* How that field's pixels are decoded. */
DecoderSettings schema_decoding(const Schema *schema, int field);
