/* --fields, --mask and --emit: which fields a sample has beside those that its source gives. */
#pragma once

#include "config/settings.h"

/* Leaves room in a tensor's name for a view's number and ".offsets". */
enum { LONGEST_FIELD_NAME = 48 };

/* Fills `source.fields`, `source.columns` and `transform.emit` from those options' text. */
bool derive_fields(Settings *settings, Error *error);

/* Adds the field `name`, from the column or template `where`. The texts are borrowed; `option`
 * names the origin in messages. */
bool fields_request(SourceSettings *source, const char *option, const char *name, Role role,
                    const char *where, Arena *arena, Error *error);

/* Takes out of `emit` each built-in field that gives way to one of an open source's `columns`, and
 * requests that column. Without boxes, the name of an object's detail can only be a column's. */
bool fields_yield_to_columns(Emit *emit, SourceSettings *source, const char *const *columns,
                             size_t column_count, bool has_boxes, Arena *arena, Error *error);

/* NULL if no field of that name is requested. */
const FieldRequest *fields_find(const SourceSettings *source, const char *name);

/* The role that --fields spells so, in any letter case; or ROLE_COUNT. */
Role role_named(Bytes name);
