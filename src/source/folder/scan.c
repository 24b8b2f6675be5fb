#include "source/folder/scan.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/descriptor.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "io/remote/listing.h"
#include "source/image_file.h"

/* Folders that all link to each other offer more paths than could ever be walked. */
enum { MOST_LOOPS = 10000 };

typedef struct {
    Scan *scan;
    const char *root;
    ImageName least;
    Timeout timeout;
    Buffer images, folders; /* of the folder being read: each name, and a NUL */
    int loops;
    Error *error;
} Walk;

typedef struct Ancestor {
    struct stat facts;
    const struct Ancestor *parent;
} Ancestor;

static bool find_type(const char *folder, const struct dirent *entry, int *type, Error *error) {
    *type = entry->d_type;
    if ((*type != DT_LNK && *type != DT_UNKNOWN) || path_is_hidden(bytes_of_text(entry->d_name)))
        return true;
    struct stat facts;
    char *path = must_format("%s%s%s", folder,
                             text_ends_with(bytes_of_text(folder), "/") ? "" : "/", entry->d_name);
    bool ok = link_follow(path, &facts, error);
    free(path);
    *type = IFTODT(facts.st_mode);
    return ok;
}

static void take_entry(Walk *walk, const char *entry, int type, Listing *listing) {
    Bytes name = bytes_of_text(entry);
    if (!name.size || path_is_hidden(name))
        return;
    Scan *scan = walk->scan;
    ImageName kind = type == DT_REG ? path_image_name(name) : NOT_AN_IMAGE_NAME;
    if (type == DT_DIR) {
        buffer_append(&walk->folders, name.data, name.size + 1);
        listing->folder_count++;
    } else if (kind >= walk->least || (type == DT_REG && scan->takes_npy && path_names_npy(name))) {
        buffer_append(&walk->images, name.data, name.size + 1);
        listing->file_count++;
    } else {
        scan->rare_images += kind == RARE_IMAGE_NAME;
        scan->passed_over_count++;
        buffer_append(&scan->passed_over, listing->path, strlen(listing->path));
        buffer_append(&scan->passed_over, name.data, name.size + 1);
    }
}

/* Moves the names in `packed` to the arena. */
static const char **sorted_names(Arena *arena, Buffer *packed, size_t count) {
    const char *text = count ? arena_text(arena, buffer_bytes(packed)) : NULL;
    const char **names = names_unpack(&text, count, arena);
    packed->size = 0;
    names_sort(names, count);
    return names;
}

static bool fail_to_list(Walk *walk, const char *path) {
    error_set_errno(walk->error, errno);
    return FAIL_IN(walk->error, "%s: can't list the folder", path);
}

static bool read_folder(Walk *walk, const char *full_path, Listing *listing) {
    DIR *folder = opendir(full_path);
    if (!folder)
        return fail_to_list(walk, full_path);
    bool ok = true;
    int type;
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(folder));) {
        ok = find_type(full_path, entry, &type, walk->error);
        take_entry(walk, entry->d_name, type, listing);
    }
    ok = ok && (errno == 0 || fail_to_list(walk, full_path));
    closedir(folder);
    return ok;
}

static bool read_prefix(Walk *walk, const char *url, Listing *listing) {
    Buffer names = {0};
    const char *prefix = path_join(&walk->scan->arena, bytes_of_text(url), bytes_of_text(""));
    bool ok = store_list(prefix, LIST_ONE_LEVEL, walk->timeout, &names, walk->error);
    for (size_t at = 0, size; ok && at < names.size; at += size + 1) {
        char *name = (char *)names.data + at;
        size = strlen(name);
        bool is_folder = text_ends_with(bytes_of_text(name), "/");
        name[size - is_folder] = '\0';
        take_entry(walk, name, is_folder ? DT_DIR : DT_REG, listing);
    }
    buffer_free(&names);
    return ok;
}

static bool list_folder(Walk *walk, const char *full_path, Listing *listing) {
    bool ok = (url_is_remote(full_path) ? read_prefix : read_folder)(walk, full_path, listing);
    Scan *scan = walk->scan;
    listing->files = sorted_names(&scan->arena, &walk->images, listing->file_count);
    listing->folders = sorted_names(&scan->arena, &walk->folders, listing->folder_count);
    scan->image_count += listing->file_count;
    buffer_append(&scan->listings, listing, sizeof *listing);
    return ok;
}

static bool is_loop(const Ancestor *folder) {
    for (const Ancestor *above = folder->parent; above; above = above->parent) {
        if (above->facts.st_dev == folder->facts.st_dev &&
            above->facts.st_ino == folder->facts.st_ino)
            return true;
    }
    return false;
}

static bool walk_folder(Walk *walk, const char *above, const char *name, const Ancestor *parent) {
    Arena *arena = &walk->scan->arena;
    Listing listing = {.path = arena_format(arena, "%s%s/", above, name)};
    const char *full_path =
        path_join(arena, bytes_of_text(walk->root), bytes_of_text(listing.path));
    Ancestor self = {.parent = parent};
    bool has_links = !url_is_remote(full_path);
    if (has_links && stat(full_path, &self.facts) != 0)
        return fail_to_list(walk, full_path);
    if (walk->loops == MOST_LOOPS || scan_listing_count(walk->scan) == LIMIT_EXPANDED_NAMES)
        return FAIL(walk->error, ERROR_DATA,
                    "%s: too many paths lead through these folders; remove the links among them",
                    full_path);
    if (has_links && is_loop(&self)) {
        walk->loops++;
        return true;
    }
    bool ok = list_folder(walk, full_path, &listing);
    for (size_t i = 0; ok && i < listing.folder_count; i++)
        ok = walk_folder(walk, listing.path, listing.folders[i], &self);
    return ok;
}

/* ImageFolder sorts paths that lack the final slash, which puts `a/b` before `a/b-c`. */
static int compare_listings(const void *a, const void *b) {
    const char *left = ((const Listing *)a)->path;
    const char *right = ((const Listing *)b)->path;
    size_t left_size = strlen(left);
    size_t right_size = strlen(right);
    int order = memcmp(left, right, MIN(left_size, right_size) - 1);
    return order ? order : (left_size > right_size) - (left_size < right_size);
}

static void walk_free(Walk *walk) {
    buffer_free(&walk->images);
    buffer_free(&walk->folders);
}

bool scan_root(Scan *scan, const char *root, ImageName least, Timeout timeout, Error *error) {
    Walk walk = {.scan = scan, .root = root, .least = least, .timeout = timeout, .error = error};
    bool ok = list_folder(&walk, root, &(Listing){.path = ""});
    walk_free(&walk);
    return ok;
}

bool scan_tree(Scan *scan, const char *root, const char *name, ImageName least, Timeout timeout,
               Error *error) {
    Walk walk = {.scan = scan, .root = root, .least = least, .timeout = timeout, .error = error};
    Ancestor top = {0};
    bool ok = url_is_remote(root) || stat(root, &top.facts) == 0
                  ? walk_folder(&walk, "", name, &top)
                  : fail_to_list(&walk, root);
    walk_free(&walk);
    if (scan_listing_count(scan) > 1)
        qsort(scan->listings.data, scan_listing_count(scan), sizeof(Listing), compare_listings);
    return ok;
}

void scan_free(Scan *scan) {
    buffer_free(&scan->listings);
    buffer_free(&scan->passed_over);
    arena_free(&scan->arena);
    *scan = (Scan){0};
}
