/* From a field's template or column to the place of its file. */
#pragma once

#include "source/source.h"

/* How one part of a source fills in a template. It is found once, by trying. */
typedef struct {
    Bytes base;           /* where a relative path starts */
    int folders_dropped;  /* from the start of the key */
    bool keeps_extension; /* of the key */
    bool drops_slash;     /* from the start of a column's path, to put it below --root */
    bool has_only_paths;  /* a column never holds the file itself, as a member may */
} PathRule;

/* The file, or the bytes where the column holds those. Errors give the cause alone. */
bool path_rule_locate(const PathRule *rule, const FieldRequest *field, const StoredSample *stored,
                      Arena *arena, Extent *extent, Error *error);

/* Looks for a rule under which the sample's file exists: the nearest place, then the fullest key.
 * `rule->base` may be in `arena`. */
bool path_rule_find(const SourceSettings *settings, const PartFacts *part,
                    const FieldRequest *field, const StoredSample *stored, Arena *arena,
                    PathRule *rule);
