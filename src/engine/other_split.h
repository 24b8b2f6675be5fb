/* Class names are numbered within one source, so two splits agree only if they have the same. */
#pragma once

#include "source/source.h"

/* Gives a notice if the local folder or list lies beside another split, such as val/ beside train/,
 * whose classes have other numbers. It lists one folder, or opens one list of a bounded size. */
void compare_with_other_split(const SourceSettings *settings, const SourceInfo *source);
