/* The names of a container's members: as paths in an archive, and as columns. */
#pragma once

#include "config/settings.h"

/* A member's name without "./" or "/" before it. */
Bytes folders_path(Bytes name);

/* --root as a prefix of members' paths; empty without one. */
Bytes folders_given_root(const SourceSettings *settings, Arena *arena);

/* Whether any part of that path is hidden. */
bool folders_hide(Bytes path);

/* The last name in a folder's path, which ends in a slash. */
Bytes folders_last_name(Bytes folder);

/* Whether a folder's name is one for a split or for all images, such as "train". */
bool folders_name_is_generic(Bytes name);

/* `path` after `folder`, which is empty or ends in a slash. */
Bytes folders_join(Bytes folder, Bytes path, Arena *arena);

/* A key of a sample's JSON member is the column "json.KEY", or just "KEY". */
#define JSON_COLUMN_PREFIX "json."

/* Whether `wanted` is `key`, or that, a dot and more. */
bool field_is_within(Bytes wanted, Bytes key);

/* Such a member is not the sample's own image. */
static inline bool field_may_be_member(const FieldRequest *field) {
    return ROLES[field->role].form == FORM_PIXELS && !field->is_template;
}

/* Whether `wanted` names the listed `column`, perhaps less its extension, or something within it.
 */
bool column_holds(Bytes column, Bytes wanted);
