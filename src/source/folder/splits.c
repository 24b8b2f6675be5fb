#include "source/folder/splits.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/url.h"
#include "io/file.h"
#include "io/remote/listing.h"
#include "io/text_file.h"
#include "source/repository.h"

#define SAVED_SPLITS "dataset_dict.json"
#define SAVED_FILES "state.json"
#define DATA_FOLDER "data"
#define HUB_MARK ".gitattributes"

/* A repository's page shows a few images. More make it a folder of them, which is listed no
 * further. */
enum { MOST_STRAY_IMAGES = 64, DEEPEST = 6 };

static const char *below(const char *folder, const char *name, Arena *arena) {
    return path_join(arena, bytes_of_text(folder), bytes_of_text(name));
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static TextList take_list(Buffer *texts, Arena *arena) {
    TextList list = {(const char **)arena_text(arena, buffer_bytes(texts)),
                     texts->size / sizeof(char *)};
    buffer_free(texts);
    return list;
}

static void append_below(Buffer *paths, const char *folder, TextList names, Arena *arena) {
    for (size_t i = 0; i < names.count; i++)
        buffer_append(paths, &(const char *){below(folder, names.items[i], arena)}, sizeof(char *));
}

/* The strings in a JSON file's array `member`, or its objects' file names; none without the file.
 */
static bool read_saved(const char *path, const char *member, Timeout timeout, Arena *arena,
                       TextList *names, Error *error) {
    Buffer text = {0}, found = {0};
    Bytes array, item;
    bool exists = path_is_file(path, timeout);
    bool is_read = exists && text_file_read(path, text_of_data(timeout), &text, error);
    if (is_read && json_find(json_skip_space(buffer_bytes(&text)), member, &array)) {
        for (JsonItems items = json_items(array); json_next(&items, NULL, &item);) {
            if (json_is_object(item))
                json_find(item, "filename", &item);
            buffer_append(&found, &(char *){arena_text(arena, json_text(item, arena))},
                          sizeof(char *));
        }
    }
    buffer_free(&text);
    *names = take_list(&found, arena);
    return !exists || is_read || error->kind == ERROR_DATA; /* then it is someone else's file */
}

/* Its own list counts, since files of an earlier save, and those of `map`, lie beside them. */
static bool add_saved(const char *folder, const char *split, Timeout timeout, Arena *arena,
                      Buffer *paths, Error *error) {
    TextList names;
    size_t found;
    if (!read_saved(below(folder, SAVED_SPLITS, arena), "splits", timeout, arena, &names, error) ||
        (names.count && !repository_find_split(folder, names, split, &found, error)))
        return false;
    if (names.count)
        folder = below(folder, names.items[found], arena);
    if (!read_saved(below(folder, SAVED_FILES, arena), "_data_files", timeout, arena, &names,
                    error))
        return false;
    append_below(paths, folder, names, arena);
    return true;
}

typedef struct {
    const char *root;
    Arena *arena;
    Buffer files; /* char *: below the root, and no images */
    size_t image_count;
} FileSearch;

/* A folder that can't be listed is left to the reader of images, which says why. */
static void walk_folder(FileSearch *walk, const char *inside, int depth) {
    DIR *folder = opendir(below(walk->root, inside, walk->arena));
    Buffer folders = {0};
    for (const struct dirent *entry;
         folder && walk->image_count <= MOST_STRAY_IMAGES && (entry = readdir(folder));) {
        Bytes name = bytes_of_text(entry->d_name);
        if (path_is_hidden(name) || (!depth && bytes_are(name, DATA_FOLDER)))
            continue;
        if (path_names_image(name)) {
            walk->image_count++;
            continue;
        }
        const char *path = below(inside, entry->d_name, walk->arena);
        bool may_follow = entry->d_type == DT_UNKNOWN || (entry->d_type == DT_LNK && !depth);
        bool is_below = entry->d_type == DT_DIR ||
                        (may_follow && is_folder(below(walk->root, path, walk->arena)));
        buffer_append(is_below ? &folders : &walk->files, &path, sizeof path);
    }
    if (folder)
        closedir(folder);
    TextList names = take_list(&folders, walk->arena);
    for (size_t i = 0; i < names.count && depth < DEEPEST && walk->image_count <= MOST_STRAY_IMAGES;
         i++)
        walk_folder(walk, names.items[i], depth + 1);
}

/* Beside images a table mostly describes them, unless it is numbered or in the hub's repository. */
static bool counts_beside_images(const char *path, bool is_from_hub) {
    return repository_is_table(path) &&
           (is_from_hub || repository_is_numbered(path_name(bytes_of_text(path))));
}

/* Its files, less images. */
static TextList find_files(const char *folder, Arena *arena) {
    FileSearch walk = {folder, .arena = arena};
    walk_folder(&walk, DATA_FOLDER, 1);
    walk_folder(&walk, "", 0);
    bool is_from_hub =
        walk.image_count <= MOST_STRAY_IMAGES && path_exists(below(folder, HUB_MARK, arena));
    TextList files = take_list(&walk.files, arena), kept = {files.items, 0};
    for (size_t i = 0; i < files.count; i++) {
        if (!walk.image_count || counts_beside_images(files.items[i], is_from_hub))
            kept.items[kept.count++] = files.items[i];
    }
    return kept;
}

static bool add_chosen(const char *folder, TextList files, const char *split, bool quiet,
                       Arena *arena, Buffer *paths, Error *error) {
    if (!repository_choose(folder, files, split, quiet, arena, &files, error))
        return false;
    append_below(paths, folder, files, arena);
    Bytes name = path_name(bytes_of_text(files.items[0]));
    size_t stated =
        repository_is_numbered(name)
            ? strtoul(strstr((const char *)name.data, "-of-") + strlen("-of-"), NULL, 10)
            : files.count;
    if (stated != files.count && !quiet)
        notice("%s: %zu files of the split are there, but their names count %zu, as %s does",
               folder, files.count, stated, files.items[0]);
    return true;
}

bool splits_add_default(const char *folder, bool quiet, Arena *arena, Buffer *paths, Error *error) {
    size_t size_before = paths->size;
    if (!is_folder(folder))
        return true;
    if (!add_saved(folder, NULL, (Timeout){0}, arena, paths, error))
        return false;
    TextList files = paths->size > size_before ? (TextList){0} : find_files(folder, arena);
    return repository_content(files, arena) != CONTENT_DATA_SET ||
           add_chosen(folder, files, NULL, quiet, arena, paths, error);
}

static bool holds(const char **names, size_t count, const char *name) {
    while (count && strcmp(names[count - 1], name) != 0)
        count--;
    return count;
}

/* Leaves `*folder` alone unless one of its folders is named as a split. */
static bool choose_listed(const char **folder, const Listing *top, const char *split, Arena *arena,
                          Error *error) {
    TextList names = {top->folders, top->folder_count};
    bool has_splits = holds(names.items, names.count, split);
    for (size_t i = 0; i < names.count; i++)
        has_splits |= repository_is_usual_split(names.items[i]);
    size_t found;
    if (!has_splits)
        return true;
    if (!repository_find_split(*folder, names, split, &found, error))
        return false;
    *folder = below(*folder, names.items[found], arena);
    return true;
}

static bool choose_folder(const char **folder, const SourceSettings *settings, Arena *arena,
                          Error *error) {
    Scan scan = {0};
    bool ok = scan_root(&scan, *folder, USUAL_IMAGE_NAME, source_timeout(settings), error) &&
              choose_listed(folder, scan_listing(&scan, 0), settings->split, arena, error);
    scan_free(&scan);
    return ok;
}

static void notice_no_splits(const char *path, const SourceSettings *settings) {
    if (!settings->quiet)
        notice("--split %s has no effect: %s has no splits that it can choose, so all is read; "
               "name the split's own file or folder",
               settings->split, path);
}

bool splits_choose(const char **folder, const SourceSettings *settings, Arena *arena, Buffer *paths,
                   Error *error) {
    const char *whole = *folder, *data = below(whole, DATA_FOLDER, arena), *inner = data;
    if (!is_folder(whole))
        return true;
    if (path_exists(below(whole, SAVED_SPLITS, arena)))
        return add_saved(whole, settings->split, (Timeout){0}, arena, paths, error);
    bool is_saved = path_exists(below(whole, SAVED_FILES, arena));
    TextList files = is_saved ? (TextList){0} : find_files(whole, arena);
    RepositoryContent content = repository_content(files, arena);
    if (content == CONTENT_DATA_SET)
        return add_chosen(whole, files, settings->split, settings->quiet, arena, paths, error);
    if (!choose_folder(folder, settings, arena, error) ||
        (*folder == whole && is_folder(data) && !choose_folder(&inner, settings, arena, error)))
        return false;
    *folder = inner != data ? inner : *folder;
    if (*folder != whole)
        return true;
    if (content == CONTENT_DOUBTFUL)
        return add_chosen(whole, files, settings->split, settings->quiet, arena, paths, error);
    notice_no_splits(whole, settings);
    return true;
}

bool splits_add_from_s3(const char *folder, const Listing *top, const SourceSettings *settings,
                        Arena *arena, Buffer *paths, Error *error) {
    Timeout timeout = source_timeout(settings);
    if (holds(top->files, top->file_count, SAVED_SPLITS) ||
        holds(top->files, top->file_count, SAVED_FILES))
        return add_saved(folder, settings->split, timeout, arena, paths, error);
    Buffer found = {0}, names = {0};
    bool ok =
        !holds(top->folders, top->folder_count, DATA_FOLDER) ||
        store_list(below(folder, DATA_FOLDER "/", arena), LIST_ONE_LEVEL, timeout, &names, error);
    for (size_t at = 0; at < names.size; at += strlen((char *)names.data + at) + 1)
        buffer_append(&found, &(const char *){below(DATA_FOLDER, (char *)names.data + at, arena)},
                      sizeof(char *));
    buffer_free(&names);
    append_below(&found, "", (TextList){top->files, top->file_count}, arena);
    TextList files = take_list(&found, arena), kept = {files.items, 0};
    bool has_images = top->folder_count > holds(top->folders, top->folder_count, DATA_FOLDER);
    for (size_t i = 0; i < files.count; i++)
        has_images |= path_names_image(bytes_of_text(files.items[i]));
    for (size_t i = 0; i < files.count; i++) {
        if (!has_images || counts_beside_images(files.items[i], false))
            kept.items[kept.count++] = files.items[i];
    }
    return ok && (repository_content(kept, arena) != CONTENT_DATA_SET ||
                  add_chosen(folder, kept, settings->split, settings->quiet, arena, paths, error));
}

/* Names are judged from the folder that holds them all, which counts too. */
bool splits_narrow_files(TextList *paths, const SourceSettings *settings, Arena *arena,
                         Error *error) {
    const char *first = paths->items[0];
    if (!settings->split || path_is_url(bytes_of_text(first)) || is_folder(first) ||
        !path_exists(first))
        return true;
    if (paths->count == 1) {
        notice_no_splits(first, settings);
        return true;
    }
    Bytes root = path_folder(bytes_of_text(first));
    for (size_t i = 1; i < paths->count; i++) {
        while (!bytes_start_with(bytes_of_text(paths->items[i]), root.data, root.size))
            root = path_folder((Bytes){root.data, root.size - 1});
    }
    const char *name = root.size ? arena_text(arena, root) : ".";
    Bytes above = root.size ? path_folder((Bytes){root.data, root.size - 1}) : root;
    root = root.size > above.size && root.data[above.size] == '.' ? root : above;
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] += root.size;
    if (!repository_choose(name, *paths, settings->split, settings->quiet, arena, paths, error))
        return false;
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] -= root.size;
    return true;
}
