/* --classes that names another data set, such as the training split, and not a class file. */
#pragma once

#include "config/settings.h"

typedef enum { CLASSES_TAKEN, CLASSES_FAILED, CLASSES_ARE_IN_A_FILE } ClassSourceOutcome;

/* Fills `names`, in `arena`, with the name of each of that data set's classes: an empty one where
 * it has only a number. A pipe is left unread. */
ClassSourceOutcome class_source_read(const SourceSettings *settings, Arena *arena, TextList *names,
                                     Error *error);
