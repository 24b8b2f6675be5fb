/* What to tell the user of a list whose images aren't found. */
#pragma once

#include "source/source.h"

/* If the first and the last image of a local list are missing but lie nearby, gives a notice with
 * the options that find them. */
void advise_on_paths(const Source *source, const SourceSettings *settings);
