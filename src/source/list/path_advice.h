/* What to tell the user of a list whose images aren't found. */
#pragma once

#include "source/format.h"
#include "source/list/rows.h"

/* Fails `rows`, none of whose cells is a path, with the options that build paths from ids. */
bool fail_for_bare_ids(Rows *rows, Bytes root);

/* Gives a notice if none of a few samples of a SampleTable is a file, since the options are then
 * likelier wrong than the samples. */
void note_absent_images(const Part *part);
