/* The file is a SizeIndexHeader, then the entries in the order of their stamps. */
#include "sample/size_index.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "io/index_file.h"
#include "io/output_file.h"
#include "io/path.h"

enum { VERSION = 1 };

typedef struct {
    char magic[8];
    uint64_t version, checksum;
} SizeIndexHeader;

static SizeIndexHeader header_for(const Buffer *entries) {
    return (SizeIndexHeader){{'S', 'T', 'K', 'R', 'S', 'I', 'Z', 'E'},
                             VERSION,
                             hash_bytes(entries->data, entries->size, 0)};
}

char *size_index_path(const Source *source, bool apply_exif) {
    const char *beside = source_index_path(source);
    return beside ? must_format("%s.%ssizes", beside, apply_exif ? "upright-" : "") : NULL;
}

void size_index_load(const char *path, Buffer *entries) {
    IndexFile file;
    SizeIndexHeader found;
    bool ok = index_file_open(&file, path) && index_file_read(&file, 0, &found, sizeof found) &&
              index_file_load(&file, sizeof found, file.size - sizeof found, entries);
    index_file_close(&file);
    SizeIndexHeader expected = header_for(entries);
    if (!ok || memcmp(&found, &expected, sizeof found) != 0)
        buffer_free(entries);
}

static int compare_stamps(const void *left, const void *right) {
    uint64_t a = ((const SizeEntry *)left)->stamp, b = ((const SizeEntry *)right)->stamp;
    return (a > b) - (a < b);
}

Size size_index_find(const Buffer *entries, uint64_t stamp) {
    SizeEntry wanted = {.stamp = stamp};
    const SizeEntry *found = entries->size
                                 ? bsearch(&wanted, entries->data, entries->size / sizeof wanted,
                                           sizeof wanted, compare_stamps)
                                 : NULL;
    return found ? found->size : (Size){0};
}

bool size_index_save(const char *path, Buffer *entries, Error *error) {
    qsort(entries->data, entries->size / sizeof(SizeEntry), sizeof(SizeEntry), compare_stamps);
    SizeIndexHeader header = header_for(entries);
    char *folder = must_format("%.*s.", BYTES_ARG(path_folder(bytes_of_text(path))));
    OutputFile *file = make_folders(folder, error) ? output_file_create(path, true, error) : NULL;
    free(folder);
    if (!file)
        return false;
    if (output_file_write(file, &header, sizeof header, error) &&
        output_file_write(file, entries->data, entries->size, error))
        return output_file_commit(file, error);
    output_file_discard(file);
    return false;
}
