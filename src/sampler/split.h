/* A share of a source, such as for validation. Each sample falls at a point from 0 to 100 by its
 * name alone, so it stays in its share when others come and go. */
#pragma once

#include "sampler/index_list.h"
#include "source/source.h"

/* Fills `list` with the samples that fall in the ranges of `text`: "0-80", or several, as in
 * "0-20,40-100". */
bool split_choose(IndexList *list, const Source *source, const char *text, Error *error);
