/* The value of --label: columns parted by commas, or the word that turns labels off. */
#pragma once

#include "config/settings.h"

#define NO_LABEL "none"
/* Where no column has this name, the class is the folder that holds the image. */
#define FOLDER_LABEL "folder"

bool labels_are_off(const SourceSettings *settings);
bool labels_are_folders(const SourceSettings *settings);
/* The name of the folder that holds the file `path`; empty if the path doesn't show it. */
Bytes label_of_folder(Bytes path);

/* The columns in `label`; empty where it is NULL or NO_LABEL. */
Bytes label_columns(const char *label);
/* Takes the next of them, trimmed. False at the end. */
bool label_take_column(Bytes *rest, Bytes *column);
