#include "source/labelled/yolo_images.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/text_file.h"
#include "source/repository.h"

#define NOT_FETCHED "is a URL, and nothing that a data set names is fetched; download it"

typedef struct {
    const char *source; /* the file or folder that is being read */
    const SourceSettings *settings;
    YoloImages *set;
    Arena *arena;
    Error *error;
} Search;

static bool is_named_yaml(const char *path) {
    Bytes name = url_before_query(bytes_of_text(path));
    return text_ends_with(name, ".yaml") || text_ends_with(name, ".yml");
}

bool probe_data_yaml(const Probe *probe) {
    Buffer text = {0};
    bool fits = !probe->facts.is_folder &&
                (is_named_yaml(probe->path) ||
                 (text_file_head(probe->head, &text) && data_yaml_fits(buffer_bytes(&text))));
    buffer_free(&text);
    return fits;
}

static char *below(const Search *search, Bytes folder, const char *name) {
    char *own = arena_text(search->arena, bytes_of_text(name));
    path_use_slashes(own);
    return path_tidy(path_join(search->arena, folder, bytes_of_text(path_tidy(own))));
}

static Bytes as_folder(const Search *search, const char *path) {
    return bytes_of_text(below(search, bytes_of_text(path), ""));
}

static bool exists(const Search *search, const char *path) {
    return path_is_folder(path, search->settings) ||
           (*path && path_is_file(path, source_timeout(search->settings)));
}

static bool read_text(const Search *search, const char *path, Bytes *text) {
    TextRequest request = text_of_data(source_timeout(search->settings));
    request.quiet = search->settings->quiet;
    request.encoding = search->settings->encoding;
    Buffer whole = {0};
    bool ok = text_file_read(path, request, &whole, search->error);
    *text = arena_copy(search->arena, buffer_bytes(&whole));
    buffer_free(&whole);
    return ok;
}

/* Where the plain relative paths of a list start, going by one of them. */
static bool find_start(const Search *search, Bytes beside, const char *path, Bytes *start) {
    Bytes starts[] = {search->set->root, beside, bytes_of_text("")};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (exists(search, below(search, starts[i], path))) {
            *start = starts[i];
            return true;
        }
    }
    return false;
}

static bool add_listed(const Search *search, const char *list) {
    enum { MOST_TRIED = 16 };
    Lines lines = {0};
    if (!read_text(search, list, &lines.rest))
        return false;
    Bytes beside = path_folder(url_before_query(bytes_of_text(list))), start = search->set->root;
    int tries = MOST_TRIED;
    for (Bytes line; lines_next(&lines, &line);) {
        line = text_trim(line);
        bool is_image = path_names_sample(line, search->settings->takes_npy);
        if (!line.size || (*line.data == '#' && !is_image))
            continue;
        if (!is_image || path_is_url(line))
            return FAIL(search->error, ERROR_DATA, "%s: line %" PRIu64 ": '%.*s' %s", list,
                        lines.number, BYTES_ARG(text_prefix(line, 80)),
                        is_image ? NOT_FETCHED : "is not an image's path; write one a line");
        char *path = arena_text(search->arena, line);
        path_use_slashes(path);
        bool is_beside = strncmp(path, "./", 2) == 0;
        if (!is_beside && *path != '/' && tries)
            tries = find_start(search, beside, path, &start) ? 0 : tries - 1;
        paths_add(&search->set->found.images, below(search, is_beside ? beside : start, path));
    }
    return true;
}

static bool add_images(const Search *search, const char *path) {
    if (!path_is_folder(path, search->settings))
        return add_listed(search, path);
    return folder_files_add(path, search->settings, search->arena, &search->set->found,
                            search->error);
}

/* Roboflow writes ../train/images for what lies beside the file. NULL where it isn't there. */
static const char *find_entry(const Search *search, Bytes root, const char *entry) {
    const char *path = below(search, root, entry);
    if (exists(search, path))
        return path;
    bool goes_up = strncmp(entry, "../", 3) == 0 || strncmp(entry, "..\\", 3) == 0;
    return goes_up && exists(search, path = below(search, root, entry + 3)) ? path : NULL;
}

/* `path` often names a folder of the machine that the file was written on. */
static void choose_root(const Search *search, const char *entry) {
    YoloImages *set = search->set;
    Bytes beside = path_folder(url_before_query(bytes_of_text(search->source)));
    const char *stated = set->data.path ?: "";
    Bytes roots[] = {as_folder(search, below(search, beside, stated)),
                     as_folder(search, *stated ? stated : below(search, beside, "")),
                     as_folder(search, below(search, beside, ""))};
    size_t found = 0;
    while (found < COUNT_OF(roots) && !find_entry(search, roots[found], entry))
        found++;
    set->root = roots[found % COUNT_OF(roots)];
    if (found == COUNT_OF(roots) - 1 && !search->settings->quiet)
        notice("%s: its path '%s' has no %s, so the one beside this file is read", search->source,
               stated, entry);
}

static bool refuse_url(const Search *search, const char *path) {
    return !path || !path_is_url(bytes_of_text(path)) ||
           FAIL(search->error, ERROR_DATA, "%s: '%s' " NOT_FETCHED, search->source, path);
}

static bool add_split(const Search *search) {
    const SourceSettings *settings = search->settings;
    YoloImages *set = search->set;
    size_t split;
    if (!repository_find_split(search->source, set->data.splits, settings->split, &split,
                               search->error))
        return false;
    TextList entries = set->data.entries[split];
    for (size_t i = 0; i < entries.count; i++) {
        if (!refuse_url(search, entries.items[i]))
            return false;
    }
    if (settings->root)
        set->root = as_folder(search, settings->root);
    else if (refuse_url(search, set->data.path))
        choose_root(search, entries.items[0]);
    else
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = find_entry(search, set->root, entries.items[i]);
        if (!path)
            return FAIL(search->error, ERROR_DATA,
                        "%s: can't find the images of %s at %s; correct the file, or give the data "
                        "set's folder with --root",
                        search->source, set->data.splits.items[split],
                        below(search, set->root, entries.items[i]));
        if (!add_images(search, path))
            return false;
    }
    return true;
}

static bool read_yaml(const Search *search) {
    enum { LONGEST = 16 << 20 };
    Bytes text;
    if (!read_text(search, search->source, &text))
        return false;
    if (text.size > LONGEST)
        return FAIL(search->error, ERROR_DATA, "%s: is over 16 MiB, which no data.yaml is",
                    search->source);
    search->set->data_hash = hash_bytes(text.data, text.size, 0);
    return (data_yaml_parse(text, search->arena, &search->set->data, search->error) ||
            FAIL_IN(search->error, "%s", search->source)) &&
           add_split(search);
}

static const char *find_file(const Search *search, const char *const *names) {
    for (; *names; names++) {
        const char *path = below(search, search->set->root, *names);
        if (path_is_file(path, source_timeout(search->settings)))
            return path;
    }
    return NULL;
}

/* Labelling tools write a name a line. */
static bool read_class_names(const Search *search) {
    const char *path =
        find_file(search, (const char *[]){"classes.txt", "labels/classes.txt", "obj.names", NULL});
    DataYaml *data = &search->set->data;
    Lines lines = {0};
    if (!path || !read_text(search, path, &lines.rest))
        return !path;
    search->set->data_hash = hash_bytes(lines.rest.data, lines.rest.size, 0);
    Buffer names = {0};
    for (Bytes line; lines_next(&lines, &line);) {
        if (text_trim(line).size)
            paths_add(&names, arena_text(search->arena, text_trim(line)));
    }
    data->class_count = paths_in(&names).count;
    data->names =
        names.size ? (const char **)arena_text(search->arena, buffer_bytes(&names)) : NULL;
    buffer_free(&names);
    return true;
}

/* Moves `*folder` to its images/, if it has one. */
static void enter_images(const Search *search, const char **folder) {
    const char *images = below(search, bytes_of_text(*folder), "images");
    *folder = path_is_folder(images, search->settings) ? images : *folder;
}

static bool enter_split(const Search *search, const char **folder) {
    const SourceSettings *settings = search->settings;
    Scan scan = {0};
    bool ok = scan_root(&scan, **folder ? *folder : ".", USUAL_IMAGE_NAME, source_timeout(settings),
                        search->error);
    const Listing *top = ok ? scan_listing(&scan, 0) : &(Listing){0};
    bool has_splits = false;
    for (size_t i = 0; i < top->folder_count; i++)
        has_splits |= repository_is_usual_split(top->folders[i]) ||
                      strcmp(top->folders[i], settings->split ?: "") == 0;
    size_t split;
    if (has_splits &&
        (ok = repository_find_split(search->source, (TextList){top->folders, top->folder_count},
                                    settings->split, &split, search->error)))
        *folder = below(search, bytes_of_text(*folder), top->folders[split]);
    if (ok && !has_splits && settings->split && !settings->quiet)
        notice("--split %s has no effect: %s has no splits", settings->split, search->source);
    scan_free(&scan);
    return ok;
}

static bool read_folder(Search *search) {
    search->set->root = as_folder(search, search->source);
    const char *yaml = find_file(search, (const char *[]){"data.yaml", "dataset.yaml", NULL});
    if (yaml) {
        search->source = yaml;
        return read_yaml(search);
    }
    const char *folder = below(search, search->set->root, "");
    enter_images(search, &folder);
    if (!enter_split(search, &folder))
        return false;
    enter_images(search, &folder);
    return read_class_names(search) && add_images(search, folder);
}

static bool read_list(const Search *search) {
    Bytes beside = path_folder(url_before_query(bytes_of_text(search->source)));
    search->set->root = as_folder(search, search->settings->root ?: below(search, beside, ""));
    return read_class_names(search) && add_listed(search, search->source);
}

bool yolo_images_find(const PartRequest *request, YoloImages *set, Error *error) {
    const Probe *probe = request->probe;
    Search search = {probe->path, request->settings, set, &set->arena, error};
    if (!(probe->facts.is_folder   ? read_folder(&search)
          : probe_data_yaml(probe) ? read_yaml(&search)
                                   : read_list(&search)))
        return false;
    TextList images = paths_in(&set->found.images);
    if (!images.count)
        return FAIL(error, ERROR_DATA, "%s: its split has no images", search.source);
    names_sort(images.items, images.count);
    return true;
}

void yolo_images_free(YoloImages *set) {
    folder_files_free(&set->found);
    arena_free(&set->arena);
}
