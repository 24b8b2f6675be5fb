/* Signs that a source's classes are not read as they were meant. */
#pragma once

#include "source/source.h"

/* Gives a notice for each kind of sign that `source` shows. */
void advise_on_labels(const SourceInfo *source);
