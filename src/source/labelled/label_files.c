#include "source/labelled/label_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel_try.h"
#include "base/url.h"
#include "source/folder/field_files.h"

/* So many files are read side by side, and then parsed in order. */
enum { FILES_AT_ONCE = 256 };

typedef struct {
    const PartRequest *request;
    LabelFile *files;
} StampQuery;

static bool find_facts(void *context, size_t number, Error *error) {
    const StampQuery *inquiry = context;
    LabelFile *file = &inquiry->files[number];
    FileFacts facts = {0};
    if (!file_facts(file->path, source_timeout(inquiry->request->settings), &facts, error)) {
        file->exists = !url_is_remote(file->path) && error->code != CAUSE_NOT_FOUND;
        file->is_plain = true; /* reading it will tell the cause */
        return facts.is_missing;
    }
    file->exists = true;
    file->is_plain = !facts.is_folder && (facts.is_seekable || url_is_remote(file->path));
    file->stamp = index_store_stamp(inquiry->request->indexes, file->path, &facts, STAMP_ALL_BYTES);
    return true;
}

bool label_files_stamp(const PartRequest *request, LabelFile *files, size_t count, uint64_t *stamp,
                       Error *error) {
    if (!parallel_try(count, find_facts, &(StampQuery){request, files}, error))
        return false;
    for (size_t i = 0; i < count; i++)
        *stamp = hash_bytes(&files[i].stamp, sizeof files[i].stamp, *stamp + files[i].exists);
    return true;
}

typedef struct {
    Timeout timeout;
    const LabelFile *files;
    Buffer contents[FILES_AT_ONCE];
    Error faults[FILES_AT_ONCE];
} LabelReads;

static bool read_file(void *context, size_t number, Error *error) {
    LabelReads *reading = context;
    const LabelFile *file = &reading->files[number];
    Error *fault = &reading->faults[number];
    fault->kind = ERROR_NONE;
    if (file->exists && !file->is_plain)
        error_set(fault, ERROR_DATA, "%s: is no plain file", file->path);
    else if (file->exists && file_read_whole(file->path, reading->timeout, LIMIT_SETTINGS_BYTES,
                                             &reading->contents[number], fault))
        fault->kind = ERROR_NONE;
    if (fault->kind == ERROR_NONE || fault->kind == ERROR_DATA)
        return true;
    *error = *fault;
    return false;
}

bool label_files_read(const SourceSettings *settings, const LabelFile *files, size_t count,
                      LabelTaker *take, void *context, Error *error) {
    LabelReads *reading = NEW(LabelReads);
    reading->timeout = source_timeout(settings);
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += FILES_AT_ONCE) {
        size_t some = MIN(count - first, FILES_AT_ONCE);
        reading->files = files + first;
        ok = parallel_try(some, read_file, reading, error);
        for (size_t i = 0; i < some; i++) {
            if (ok)
                take(context, first + i, buffer_bytes(&reading->contents[i]),
                     reading->faults[i].kind == ERROR_NONE ? NULL : &reading->faults[i]);
            buffer_free(&reading->contents[i]);
        }
    }
    free(reading);
    return ok;
}

const char *path_from_root(Bytes root, const char *path, Arena *arena) {
    if (bytes_start_with(bytes_of_text(path), root.data, root.size))
        return path + root.size;
    char *here = getcwd(NULL, 0);
    path = path_join(arena, bytes_of_text(here ?: ""), bytes_of_text(path));
    free(here);
    return path;
}

char *path_tidy(char *path) {
    if (path_is_url(bytes_of_text(path)))
        return path;
    char *end = path;
    for (const char *at = path; *at; at++) {
        bool starts_name = end == path || end[-1] == '/';
        if (starts_name && at[0] == '.' && (at[1] == '/' || !at[1]))
            continue;
        if (!starts_name || *at != '/' || at == path)
            *end++ = *at;
    }
    *end = '\0';
    return path;
}

void label_fault_add(TableBuilder *table, Bytes root, const Error *fault) {
    Arena arena = {0};
    table_add_box_fault(table, path_from_root(root, fault->message, &arena));
    arena_free(&arena);
}

bool label_table_parse(const Part *part, uint64_t row, Bytes record, Arena *arena,
                       StoredSample *sample, Error *error) {
    const SampleTable *table = part->state;
    bool ok = table_parse(part, row, record, arena, sample, error);
    if (ok && sample->box_fault)
        sample->box_fault = path_join(arena, table->root, bytes_of_text(sample->box_fault));
    return ok;
}

static void add_scan(const Scan *scan, const char *folder, Arena *arena, FolderFiles *found) {
    Bytes start = bytes_of_text(path_tidy(path_join(arena, bytes_of_text(folder), (Bytes){0})));
    for (size_t i = 0; i < scan_listing_count(scan); i++) {
        const Listing *listing = scan_listing(scan, i);
        Bytes above = bytes_of_text(path_join(arena, start, bytes_of_text(listing->path)));
        for (size_t j = 0; j < listing->file_count; j++)
            paths_add(&found->images, path_join(arena, above, bytes_of_text(listing->files[j])));
    }
    const char *other = (const char *)scan->passed_over.data;
    for (uint64_t i = 0; i < scan->passed_over_count; i++, other += strlen(other) + 1)
        paths_add(&found->others, path_join(arena, start, bytes_of_text(other)));
}

bool folder_files_add(const char *folder, const SourceSettings *settings, Arena *arena,
                      FolderFiles *found, Error *error) {
    Timeout timeout = source_timeout(settings);
    Scan top = {.takes_npy = settings->takes_npy};
    folder = *folder ? folder : ".";
    bool ok = scan_root(&top, folder, RARE_IMAGE_NAME, timeout, error);
    size_t count = ok ? scan_listing(&top, 0)->folder_count : 0;
    Scan *trees = arena_calloc(&top.arena, count, sizeof *trees);
    for (size_t i = 0; ok && i < count; i++) {
        trees[i].takes_npy = top.takes_npy;
        ok = scan_tree(&trees[i], folder, scan_listing(&top, 0)->folders[i], RARE_IMAGE_NAME,
                       timeout, error);
    }
    if (ok)
        field_files_drop(&top, trees, &count, folder, settings);
    add_scan(&top, folder, arena, found);
    for (size_t i = 0; i < count; i++) {
        add_scan(&trees[i], folder, arena, found);
        scan_free(&trees[i]);
    }
    scan_free(&top);
    return ok;
}

const char *folder_files_left_out(const FolderFiles *found, Arena *arena) {
    TextList others = paths_in(&found->others);
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < others.count; i++) {
        if (path_names_unread_image(bytes_of_text(others.items[i])) &&
            (!count++ || strcmp(others.items[i], example) < 0))
            example = others.items[i];
    }
    return count ? arena_format(arena,
                                "passed over %zu image%s in a format that Stoker doesn't read, "
                                "such as %s",
                                count, count == 1 ? "" : "s", example)
                 : NULL;
}

void folder_files_free(FolderFiles *found) {
    buffer_free(&found->images);
    buffer_free(&found->others);
}

bool label_files_refuse_columns(const PartRequest *request, Error *error) {
    const SourceSettings *settings = request->settings;
    return !settings->column_count ||
           FAIL(error, ERROR_USAGE,
                "%s: %s has no column '%s'; stoker --help lists what --emit adds, and a path with "
                "{key} names a file",
                settings->column_options[0], request->probe->path, settings->columns[0]);
}

bool path_is_folder(const char *path, const SourceSettings *settings) {
    FileFacts facts;
    Error unwanted;
    return file_facts(*path ? path : ".", source_timeout(settings), &facts, &unwanted) &&
           facts.is_folder;
}
