/* --mask: from a sample's key to the file of its mask. */
#pragma once

#include "source/parts.h"

/* Sets each part's `mask`, by trying the ways to read the template on a few of its samples. */
bool masks_find(PartList parts, const SourceSettings *settings, Arena *arena, Error *error);

Extent mask_locate(const OpenPart *part, uint64_t row, Arena *arena);
