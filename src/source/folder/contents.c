#include "source/folder/contents.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>

#include "base/text.h"
#include "base/url.h"
#include "io/file.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/folder/hub_contents.h"
#include "source/folder/scan.h"
#include "source/folder/splits.h"
#include "source/image_file.h"
#include "source/label_option.h"
#include "source/labelled/voc.h"

/* Also true where the storage fails, which opening it as a list then reports. */
static bool mentions_file_name(const char *path, Timeout timeout) {
    Error error = {0};
    File *file = file_open(path, timeout, &error);
    if (!file)
        return error.kind == ERROR_SYSTEM;
    Buffer raw = {0}, head = {0};
    size_t size = MIN(file_size(file), FILE_HEAD_SIZE);
    bool found = file_read(file, 0, buffer_extend(&raw, size), size, &error) &&
                 text_file_head(buffer_bytes(&raw), &head);
    const char *text = (const char *)head.data;
    found = found && (strcasestr(text, "file_name") || strcasestr(text, "file name"));
    buffer_free(&raw);
    buffer_free(&head);
    file_close(file);
    return found || error.kind == ERROR_SYSTEM;
}

/* Parquet's schema starts its footer. True for a damaged file too, which opening then reports. */
static bool has_file_name_column(const char *path, Timeout timeout) {
    Error unwanted;
    File *file = file_open(path, timeout, &unwanted);
    uint8_t bytes[FILE_HEAD_SIZE];
    uint64_t end = file ? file_size(file) - 2 * sizeof(uint32_t) : 0;
    bool is_read = file && file_read(file, end, bytes, sizeof(uint32_t), &unwanted);
    size_t size = is_read ? MIN(load_le32(bytes), sizeof bytes) : 0;
    is_read = size && file_read(file, end - load_le32(bytes), bytes, size, &unwanted);
    file_close(file);
    return !is_read || memmem(bytes, size, "file_name", strlen("file_name"));
}

/* A file of that name without Hugging Face's column is someone's notes. */
static bool add_metadata(const char *folder, Timeout timeout, Arena *arena, Buffer *paths) {
    static const struct {
        const char *name;
        bool (*fits)(const char *path, Timeout timeout);
    } FILES[] = {{"metadata.jsonl", mentions_file_name},
                 {"metadata.csv", mentions_file_name},
                 {"metadata.parquet", has_file_name_column}};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        const char *path = path_join(arena, bytes_of_text(folder), bytes_of_text(FILES[i].name));
        if (path_is_file(path, timeout) && FILES[i].fits(path, timeout)) {
            buffer_append(paths, &path, sizeof path);
            return true;
        }
    }
    return false;
}

static bool add_metadata_of_all(const char *folder, const Listing *listing, Timeout timeout,
                                Arena *arena, Buffer *paths) {
    bool ok = listing->folder_count > 0;
    for (size_t i = 0; ok && i < listing->folder_count; i++)
        ok = add_metadata(
            path_join(arena, bytes_of_text(folder), bytes_of_text(listing->folders[i])), timeout,
            arena, paths);
    return ok;
}

static bool is_shard_name(const char *name) {
    static const char *const PATTERNS[] = {"*.tar",
                                           "*.tar.gz",
                                           "*.tgz",
                                           "*.rec",
                                           "*.tfrecord",
                                           "*.tfrecords",
                                           "*.tfrec",
                                           "*-of-*[0-9]",
                                           "*images?idx3?ubyte",
                                           "*images?idx3?ubyte.gz"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        if (fnmatch(PATTERNS[i], name, 0) == 0)
            return true;
    }
    return false;
}

/* Equal but for their digits: so train and val are not joined by accident. */
static bool are_one_series(const char *a, const char *b) {
    for (;; a++, b++) {
        while (isdigit((uint8_t)*a))
            a++;
        while (isdigit((uint8_t)*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool add_shards(const char *folder, const Listing *listing, bool are_classes, Arena *arena,
                       Buffer *paths) {
    const char *first = NULL;
    for (size_t i = 0; i < listing->file_count; i++) {
        const char *name = listing->files[i];
        if (!is_shard_name(name))
            continue;
        first = first ? first : name;
        if (!are_classes && !are_one_series(first, name))
            return false;
        const char *path = path_join(arena, bytes_of_text(folder), bytes_of_text(name));
        buffer_append(paths, &path, sizeof path);
    }
    return first != NULL;
}

/* Stops at the first image, so that a large flat folder is listed only once. */
static bool is_folder_without_images(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder))) {
        Bytes name = bytes_of_text(entry->d_name);
        if (!path_is_hidden(name) && path_names_image(name))
            break;
    }
    closedir(folder);
    return !entry;
}

static bool has_images(const Listing *listing) {
    for (size_t i = 0; i < listing->file_count; i++) {
        if (path_names_image(bytes_of_text(listing->files[i])))
            return true;
    }
    return false;
}

static bool add_listed(const char *folder, const SourceSettings *settings, Arena *arena,
                       Buffer *paths, Error *error) {
    Timeout timeout = source_timeout(settings);
    Scan scan = {0};
    size_t size_before = paths->size;
    bool ok = scan_root(&scan, folder, NOT_AN_IMAGE_NAME, timeout, error);
    const Listing *listing = ok ? scan_listing(&scan, 0) : NULL;
    if (ok && !has_images(listing) &&
        !(listing->folder_count
              ? add_metadata_of_all(folder, listing, timeout, arena, paths)
              : add_shards(folder, listing, labels_are_folders(settings), arena, paths)))
        paths->size = size_before;
    if (ok && paths->size == size_before && url_is_s3(bytes_of_text(folder)))
        ok = splits_add_from_s3(folder, listing, settings, arena, paths, error);
    scan_free(&scan);
    return ok;
}

/* Names that look like an object's are not asked about, since there may be thousands. */
static bool add_from_s3(const char *url, const SourceSettings *settings, Arena *arena,
                        Buffer *paths, Error *error) {
    const char *name = strrchr(url, '/') + 1;
    if (*url_s3_key(url) && (strchr(name, '.') || is_shard_name(name)))
        return true;
    Timeout timeout = source_timeout(settings);
    FileFacts facts;
    return file_facts(url, timeout, &facts, error) &&
           (!facts.is_folder || add_metadata(url, timeout, arena, paths) ||
            add_listed(url, settings, arena, paths, error));
}

bool folder_contents_add(const char *folder, const SourceSettings *settings, Arena *arena,
                         Buffer *paths, Error *error) {
    if (url_is_hub(bytes_of_text(folder)))
        return hub_contents_add(folder, settings, arena, paths, error);
    if (url_is_s3(bytes_of_text(folder)))
        return add_from_s3(folder, settings, arena, paths, error);
    if (path_is_url(bytes_of_text(folder)))
        return true;
    if (!settings->format && voc_root_fits(folder)) {
        add_metadata(folder, source_timeout(settings), arena, paths);
        return true;
    }
    size_t size_before = paths->size;
    const char *whole = folder;
    if (settings->split && !splits_choose(&folder, settings, arena, paths, error))
        return false;
    if (paths->size > size_before || add_metadata(folder, source_timeout(settings), arena, paths))
        return true;
    if (is_folder_without_images(folder) && !add_listed(folder, settings, arena, paths, error))
        return false;
    if (paths->size == size_before &&
        !splits_add_default(folder, settings->quiet, arena, paths, error))
        return false;
    if (paths->size == size_before && folder != whole)
        buffer_append(paths, &folder, sizeof folder);
    return true;
}
