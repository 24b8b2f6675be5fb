#include "source/folder/remarks.h"

#include <fnmatch.h>

#include "base/text.h"
#include "io/path.h"

/* Counts the paths that `fits`. The first in sorted order is the example, on any file system. */
static size_t count_fitting(const PassedOver *files, bool (*fits)(Bytes), const char **example) {
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->paths[i];
        if ((!fits || fits(bytes_of_text(path))) && (count++ == 0 || strcmp(path, *example) < 0))
            *example = path;
    }
    return count;
}

const char *describe_passed_over(const PassedOver *files, Arena *arena) {
    const char *example = NULL;
    size_t unread = count_fitting(files, path_names_unread_image, &example);
    const char *which = "such as";
    if (unread)
        which =
            arena_format(arena, "%zu in an image format that Stoker doesn't read, such as", unread);
    else if (!count_fitting(files, NULL, &example))
        return NULL;
    return arena_format(arena, "passed over %zu file%s (%s), %s %s; stoker check lists them",
                        files->count, files->count == 1 ? "" : "s", files->reason, which, example);
}

bool fail_for_no_images(const char *root, const PassedOver *files, Error *error) {
    const char *example = NULL;
    if (count_fitting(files, path_names_unread_image, &example))
        return FAIL(error, ERROR_DATA,
                    "%s: its images, such as %s, are in a format that Stoker doesn't read; convert "
                    "them to JPEG or PNG",
                    root, example);
    if (count_fitting(files, path_names_npy, &example))
        return FAIL(error, ERROR_DATA,
                    "%s: holds no images, only other files such as %s; --color raw reads each .npy "
                    "file as an image; to read one that holds all samples, name it",
                    root, example);
    if (count_fitting(files, NULL, &example))
        return FAIL(error, ERROR_DATA,
                    "%s: holds no images, only other files such as %s; to read lists or "
                    "containers, name those files, or a pattern that matches them",
                    root, example);
    return FAIL(error, ERROR_DATA,
                "%s: holds no images; give a folder of images, or of class folders", root);
}

/* The first in sorted order of the names that match the earliest pattern; or NULL. */
static const char *best_match(const char *const *patterns, const char **names, size_t count) {
    const char *best = NULL;
    for (; !best && *patterns; patterns++) {
        for (size_t i = 0; i < count; i++) {
            if (fnmatch(*patterns, names[i], FNM_CASEFOLD | FNM_PATHNAME) == 0 &&
                (!best || strcmp(names[i], best) < 0))
                best = names[i];
        }
    }
    return best;
}

static bool names_text(Bytes path) {
    return text_ends_with(path, ".txt");
}

static bool remark_on_yolo(const char *root, const Listing *top, const PassedOver *files) {
    static const char *const SETTINGS[] = {"data.yaml", "dataset.yaml", NULL};
    static const char *const IMAGES[] = {"images", NULL}, *const LABELS[] = {"labels", NULL};
    const char *yaml = best_match(SETTINGS, files->paths, files->count);
    if (!yaml && !(best_match(IMAGES, top->folders, top->folder_count) &&
                   best_match(LABELS, top->folders, top->folder_count) &&
                   count_fitting(files, names_text, &(const char *){NULL})))
        return false;
    notice(
        "%s: its folders are read as classes, but it looks like a YOLO data set; for its objects, "
        "%s%s",
        root, yaml ? "give its " : "add ", yaml ?: "--format yolo");
    return true;
}

void remark_on_top_folder(const char *root, const Listing *top, const PassedOver *files) {
    static const char *const PARTS[] = {"train",
                                        "train20[0-9][0-9]",
                                        "training",
                                        "JPEGImages",
                                        "train[-_]im*",
                                        "images",
                                        "img",
                                        "imgs",
                                        NULL};
    static const char *const LISTS[] = {
        "train.[ct]sv", "train*.[ct]sv", "*label*.[ct]sv", "*.jsonl", "*.lst", "*.[ct]sv", NULL};
    enum { MOST_PARTS = 6 };
    if (top->folder_count > MOST_PARTS || remark_on_yolo(root, top, files))
        return;
    const char *part = best_match(PARTS, top->folders, top->folder_count);
    const char *list = best_match(LISTS, files->paths, files->count);
    if (!part && list && top->folder_count == 1)
        part = top->folders[0];
    Arena arena = {0};
    if (part)
        notice("%s: its folders are read as classes, but %s looks like a part of a data set; if it "
               "is, give that folder, or the file of its labels%s%s",
               root, part, list ? ", such as " : "",
               list ? path_join(&arena, bytes_of_text(root), bytes_of_text(list)) : "");
    arena_free(&arena);
}
