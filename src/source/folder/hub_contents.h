/* What a repository on the hub, or a folder of one, stands for. */
#pragma once

#include "source/stored.h"

/* As folder_contents_add: the data files of --split, or the folder of its images. */
bool hub_contents_add(const char *url, const SourceSettings *settings, Arena *arena, Buffer *paths,
                      Error *error);
