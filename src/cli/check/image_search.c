#include "cli/check/image_search.h"

#include <ctype.h>
#include <dirent.h>

#include "base/name_table.h"
#include "io/path.h"
#include "source/image_file.h"

/* These bound the cost of a search that finds nothing. */
enum { MOST_FOLDERS = 64, MOST_ENTRIES = 256, DEEPEST = 2 };

typedef struct {
    const char *paths[MOST_FOLDERS]; /* empty for the current folder */
    size_t count;
} Folders;

static void add_folder(Folders *folders, const char *path) {
    for (size_t i = 0; i < folders->count; i++) {
        if (strcmp(folders->paths[i], path) == 0)
            return;
    }
    if (folders->count < MOST_FOLDERS)
        folders->paths[folders->count++] = path;
}

static void add_children(Folders *folders, const char *path, Arena *arena) {
    DIR *folder = opendir(*path ? path : ".");
    if (!folder)
        return;
    size_t start = folders->count;
    const struct dirent *entry;
    for (int i = 0; i < MOST_ENTRIES && (entry = readdir(folder)); i++) {
        Bytes name = bytes_of_text(entry->d_name);
        if (entry->d_type != DT_REG && !path_is_hidden(name) && !path_names_image(name))
            add_folder(folders, path_join(arena, bytes_of_text(path), name));
    }
    closedir(folder);
    names_sort(folders->paths + start, folders->count - start);
}

/* The root, the list's folder and what is in them; then the folders beside the list's. */
static void list_folders(const ImageSearch *search, Arena *arena, Folders *folders) {
    Bytes here = path_folder(bytes_of_text(search->list));
    add_folder(folders, arena_text(arena, search->root));
    add_folder(folders, arena_text(arena, here));
    for (size_t depth = 0, at = 0; depth < DEEPEST; depth++) {
        for (size_t end = folders->count; at < end; at++)
            add_children(folders, folders->paths[at], arena);
    }
    const char *above = arena_text(arena, path_parent(arena, here));
    add_folder(folders, above);
    add_children(folders, above, arena);
}

static bool holds_both(const ImageSearch *search, const char *folder, const char *extension,
                       Arena *arena) {
    Bytes names[] = {search->first, search->last};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Bytes name = extension && path_names_image(names[i]) ? path_stem(names[i]) : names[i];
        const char *path = path_join(arena, bytes_of_text(folder), name);
        if (!path_exists(arena_format(arena, "%s%s", path, extension ? extension : "")))
            return false;
    }
    return true;
}

static bool find_extension(const ImageSearch *search, const char *folder, Arena *arena,
                           const char **extension) {
    *extension = NULL;
    if (path_names_image(search->first) && holds_both(search, folder, NULL, arena))
        return true;
    for (size_t i = 0; (*extension = image_extension(i)); i++) {
        if (holds_both(search, folder, *extension, arena))
            return true;
        char *capitals = arena_text(arena, bytes_of_text(*extension));
        for (char *at = capitals; *at; at++)
            *at = (char)toupper(*at);
        if (holds_both(search, folder, *extension = capitals, arena))
            return true;
    }
    return false;
}

/* Splits may use the same ids, so test.csv is matched with test/ before any other folder. */
bool image_search(const ImageSearch *search, Arena *arena, ImagePlace *place) {
    if (path_is_url(search->root) || path_is_url(search->first))
        return false;
    Folders folders = {0};
    list_folders(search, arena, &folders);
    char *split = arena_text(arena, path_name(bytes_of_text(search->list)));
    split[strcspn(split, "._-")] = '\0';
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < folders.count; i++) {
            const char *folder = folders.paths[i];
            const char *name = (const char *)path_name(bytes_of_text(folder)).data;
            bool is_likely = i == 0 || strcasestr(name, split);
            if (is_likely == (pass == 0) &&
                find_extension(search, folder, arena, &place->extension)) {
                place->root_option =
                    i ? arena_format(arena, " --root '%s'", *folder ? folder : ".") : "";
                return true;
            }
        }
    }
    return false;
}
