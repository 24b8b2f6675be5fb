/* Files that a field's template names are not samples themselves. */
#pragma once

#include "config/settings.h"
#include "source/folder/scan.h"

/* Takes out of `top` the folders that a template starts with, before they are scanned as classes.
 */
void field_files_drop_folders(Scan *top, const char *root, const SourceSettings *settings);

/* Takes out each file that another names, and each class folder that held only such files. */
void field_files_drop(Scan *top, Scan *classes, size_t *class_count, const char *root,
                      const SourceSettings *settings);
