/* Cells that each hold a set of classes: "cat dog", "sea lion|cat" or ["cat", "dog"]. */
#pragma once

#include "source/list/label_cells.h"

/* Reads all rows to see what separates their tags, and rewinds. False where the labels are zeros
 * and ones already, a number for each class, and so no tags. */
bool tag_cells_start(LabelCells *labels, ListReader *list, const Columns *columns);
/* Adds the present row's, which may be none. */
LabelOutcome tag_cells_add(LabelCells *labels, ListReader *list, const Columns *columns);
