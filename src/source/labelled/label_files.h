/* Sources with a file of labels for each image. Opening one lists its images and asks for the facts
 * of each label file; the files are read only where that differs from what was indexed. */
#pragma once

#include "source/folder/scan.h"
#include "source/list/sample_table.h"

typedef struct {
    const char *path;
    bool exists, is_plain; /* from label_files_stamp */
    uint64_t stamp;
} LabelFile;

/* Hashes the state of all into `*stamp`. */
bool label_files_stamp(const PartRequest *request, LabelFile *files, size_t count, uint64_t *stamp,
                       Error *error);

/* Called for each file in order, with no bytes for one that is missing. `fault` is NULL, or names a
 * file that can't be read. */
typedef void LabelTaker(void *context, size_t number, Bytes file, const Error *fault);
bool label_files_read(const SourceSettings *settings, const LabelFile *files, size_t count,
                      LabelTaker *take, void *context, Error *error);

/* `path` less `root`, which is empty or ends with a slash; or else as an absolute path. */
const char *path_from_root(Bytes root, const char *path, Arena *arena);
/* Without repeated slashes, and without the folders that are named ".". */
char *path_tidy(char *path);

/* In place of a row's boxes. The fault's message starts with the label file's path. */
void label_fault_add(TableBuilder *table, Bytes root, const Error *fault);
/* As table_parse, for a table with such faults. */
bool label_table_parse(const Part *part, uint64_t row, Bytes record, Arena *arena,
                       StoredSample *sample, Error *error);

/* What a folder holds at any depth. Empty when zeroed. */
typedef struct {
    Buffer images, others; /* const char *: each file's path, which starts with the folder's */
} FolderFiles;

/* Appends to `found`, in no certain order. Files that a field's template names are left out. */
bool folder_files_add(const char *folder, const SourceSettings *settings, Arena *arena,
                      FolderFiles *found, Error *error);
/* For SourceInfo.left_out: of the images in a format that isn't read; or NULL. */
const char *folder_files_left_out(const FolderFiles *found, Arena *arena);
void folder_files_free(FolderFiles *found);

static inline TextList paths_in(const Buffer *paths) {
    return (TextList){(const char **)paths->data, paths->size / sizeof(char *)};
}

static inline void paths_add(Buffer *paths, const char *path) {
    buffer_append(paths, &path, sizeof path);
}

/* Such a source has no columns. */
bool label_files_refuse_columns(const PartRequest *request, Error *error);
bool path_is_folder(const char *path, const SourceSettings *settings);
