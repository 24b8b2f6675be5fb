/* One kind of label, and one numbering of classes, for all parts of a source. */
#pragma once

#include "source/parts.h"

/* Fills the label and class members of `info`, and each part's `classes`, from the parts,
 * --classes and --label-type. All of it lives in `arena`. */
bool labels_join(PartList parts, const SourceSettings *settings, ClassMapReader *read_classes,
                 Arena *arena, SourceInfo *info, Error *error);

/* The source's number for the part's class `number`. */
static inline int64_t labels_renumber(const OpenPart *part, int64_t number) {
    bool is_known = number >= 0 && (uint64_t)number < part->part.info.class_count;
    return part->classes && is_known ? part->classes[number] : number;
}

/* Turns the labels of a sample, as `part` parsed it, into the source's. */
bool labels_apply(const OpenPart *part, const SourceSettings *settings, const SourceInfo *info,
                  Arena *arena, StoredSample *sample, Error *error);
