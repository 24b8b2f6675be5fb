/* The fields that `stoker pack` stored, which come with a packed set as its labels do. */
#pragma once

#include "source/source.h"

/* Adds a request for each. One of the same name that was given stays, unless it says just what the
 * stored field was packed from: so the settings that made a set also read it. The source may be
 * open, since a container looks its columns up in each record. */
bool stored_fields_request(SourceSettings *settings, const SourceInfo *source, Arena *arena,
                           Error *error);

/* Appends the JSON that SourceInfo.stored_fields holds: a list of [name, role, where].
 * Nothing where there are no such fields. */
void stored_fields_describe(const SourceSettings *settings, Buffer *json);
