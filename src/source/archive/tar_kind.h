/* Telling a WebDataset from a tar of image files in class folders. */
#pragma once

#include "source/container/survey.h"

/* The `begin` of both kinds of tar. Reads any notes of `stoker pack`, and changes TAR_FRAMING to
 * WEBDATASET_FRAMING where the first members or the settings call for it. */
bool tar_choose_framing(Survey *survey, Window *window, Error *error);

/* The class that the tar at `path` stands for: "n01440764" for "train/n01440764.tar.gz". */
Bytes tar_class_name(const char *path);
