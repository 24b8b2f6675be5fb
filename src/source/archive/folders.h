/* Class folders inside a tar or zip. The root is --root, or else the deepest folder that holds
 * every image; the folders in it are the classes. */
#pragma once

#include "source/container/survey.h"

/* --root as a prefix of members' paths; empty without one. */
Bytes folders_given_root(const SourceSettings *settings, Arena *arena);

/* A member's name without "./" or "/" before it. */
Bytes folders_path(Bytes name);
/* Whether any part of that path is hidden. */
bool folders_hide(Bytes path);
/* Whether the file at that path is a sample. */
bool folders_take(const Catalog *catalog, Bytes path);
/* Whether the file at that path is no sample, though it is an image or an archive. */
bool folders_miss(const Catalog *catalog, Bytes path);
/* `path` after `folder`, which is empty or ends in a slash. */
Bytes folders_join(Bytes folder, Bytes path, Arena *arena);

/* The last name in a folder's path, which ends in a slash. */
Bytes folders_last_name(Bytes folder);
/* Whether a folder's name is one for a split or for all images, such as "train". */
bool folders_name_is_generic(Bytes name);

Bytes folders_key(const Catalog *catalog, Bytes path);
/* Empty for a file that lies in the root. */
Bytes folders_class(const Catalog *catalog, Bytes path);

/* Given rows that are labelled with their folders, settles the root, labels the rows with their
 * classes, and drops those that lie beside the class folders. */
void folders_find_classes(Survey *survey);
