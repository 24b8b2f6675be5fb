/* The classes of another data set, such as the training split. */
#pragma once

#include "config/classes/class_map.h"

/* Fills `names`, in `arena`, with the name of each class of the data set `path`: an empty one where
 * it has only a number. A list is read with the options in `settings`. */
bool class_source_read(const SourceSettings *settings, const char *path, Arena *arena,
                       TextList *names, Error *error);

/* The map of --classes, which names a class file or a data set. */
bool class_map_read(const SourceSettings *settings, const NameTable *wanted, Arena *arena,
                    ClassMap *map, Error *error);
