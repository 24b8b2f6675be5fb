/* The fields that --emit adds for each box. */
#pragma once

#include "base/sample.h"
#include "source/source.h"

Role detail_role(Detail detail);

/* Fails, with ERROR_USAGE, where the source doesn't store it and no default makes sense. */
bool detail_check_source(Detail detail, const Source *source, const char *name, Error *error);

/* The field's items. The error gives the cause alone. */
bool detail_read(Detail detail, const FieldSpec *field, const StoredSample *stored, Arena *arena,
                 Datum *datum, Error *error);

/* For Datum.outlines. A malformed one is empty. */
Bytes detail_read_outlines(const StoredSample *stored, Arena *arena);
