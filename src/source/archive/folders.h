/* Class folders inside a tar or zip. The root is --root, or else the deepest folder that holds
 * every image; the folders in it are the classes. */
#pragma once

#include "source/container/survey.h"

/* Whether the file at that path is a sample. */
bool folders_take(const Catalog *catalog, Bytes path);
/* Whether the file at that path is no sample, though it is an image or an archive. */
bool folders_miss(const Catalog *catalog, Bytes path);

/* Given rows that are labelled with their folders, settles the root, labels the rows with their
 * classes, and drops those that lie beside the class folders. */
void folders_find_classes(Survey *survey);
