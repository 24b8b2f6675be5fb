/* What a user should hear about a folder that was scanned. */
#pragma once

#include "source/folder/scan.h"

/* Files that are no samples. */
typedef struct {
    const char **paths; /* below the root, in no order */
    size_t count;
    const char *reason;
} PassedOver;

/* For SourceInfo.left_out. */
const char *describe_passed_over(const PassedOver *files, Arena *arena);
/* Fills `error` for a folder without images, and returns false. */
bool fail_for_no_images(const char *root, const PassedOver *files, Error *error);

/* A data set's top folder opens without complaint, and would train on its parts as labels. */
void remark_on_top_folder(const char *root, const Listing *top, const PassedOver *files);
