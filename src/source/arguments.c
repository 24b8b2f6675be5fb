#include "source/arguments.h"

#include "base/name_table.h"
#include "base/url.h"
#include "source/expand.h"
#include "source/folder/contents.h"
#include "source/folder/splits.h"
#include "source/formats.h"
#include "source/image_file.h"

typedef struct {
    Buffer paths;     /* char * */
    Buffer arguments; /* int64_t */
} Gathering;

static size_t count_of(const Gathering *gathering) {
    return gathering->paths.size / sizeof(char *);
}

/* For all paths that were added since the last call. */
static void credit_to(Gathering *gathering, int64_t argument) {
    while (gathering->arguments.size / sizeof argument < count_of(gathering))
        buffer_append(&gathering->arguments, &argument, sizeof argument);
}

static void finish(Gathering *gathering, Arena *arena, FoundPaths *found) {
    found->paths = (TextList){(const char **)arena_text(arena, buffer_bytes(&gathering->paths)),
                              count_of(gathering)};
    found->arguments = (const int64_t *)arena_text(arena, buffer_bytes(&gathering->arguments));
    buffer_free(&gathering->paths);
    buffer_free(&gathering->arguments);
}

static bool expand_each(const SourceSettings *settings, Arena *arena, FoundPaths *found,
                        Error *error) {
    Gathering all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < settings->names.count; i++) {
        TextList own;
        const char *left_out;
        ok = expand_sources((TextList){&settings->names.items[i], 1}, source_timeout(settings),
                            arena, &own, &left_out, error) &&
             (count_of(&all) + own.count <= LIMIT_EXPANDED_NAMES ||
              FAIL(error, ERROR_USAGE,
                   "%s: the sources expand to too many names (the most is %d); give a folder or a "
                   "list",
                   settings->names.items[i], LIMIT_EXPANDED_NAMES));
        found->left_out = left_out ?: found->left_out;
        buffer_append(&all.paths, own.items, own.count * sizeof *own.items);
        credit_to(&all, (int64_t)(settings->first_argument + (settings->is_one_argument ? 0 : i)));
    }
    finish(&all, arena, found);
    return ok;
}

static bool has_own_splits(const char *path, const SourceSettings *settings, Arena *arena) {
    uint8_t *head = arena_alloc(arena, FILE_HEAD_SIZE);
    Probe probe = {path, .head = {head, 0}};
    Error unwanted;
    const SourceFormat *format =
        !url_is_remote(path) && file_probe(path, source_timeout(settings), &probe.facts, head,
                                           &probe.head.size, &unwanted)
            ? format_of(&probe, &unwanted)
            : NULL;
    return format && format->has_own_splits;
}

/* Over all the arguments, since a shell may have made them of one pattern. */
static bool narrow_to_split(const SourceSettings *settings, Arena *arena, FoundPaths *found,
                            Error *error) {
    if (has_own_splits(found->paths.items[0], settings, arena))
        return true;
    NameTable paths = {0};
    int64_t *arguments = arena_calloc(arena, found->paths.count, sizeof *arguments);
    for (size_t i = 0; i < found->paths.count; i++)
        arguments[name_table_add(&paths, bytes_of_text(found->paths.items[i]))] =
            found->arguments[i];
    Gathering kept = {0};
    bool ok = splits_narrow_files(&found->paths, settings, arena, error);
    for (size_t i = 0; ok && i < found->paths.count; i++) {
        buffer_append(&kept.paths, &found->paths.items[i], sizeof(char *));
        credit_to(&kept, arguments[name_table_find(&paths, bytes_of_text(found->paths.items[i]))]);
    }
    finish(&kept, arena, found);
    name_table_free(&paths);
    return ok;
}

static bool replace_folders(const SourceSettings *settings, Arena *arena, FoundPaths *found,
                            Error *error) {
    Gathering replaced = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < found->paths.count; i++) {
        const char *path = found->paths.items[i];
        size_t count_before = count_of(&replaced);
        if (!path_names_image(bytes_of_text(path)))
            ok = folder_contents_add(path, settings, arena, &replaced.paths, error);
        if (count_of(&replaced) == count_before)
            buffer_append(&replaced.paths, &path, sizeof path);
        credit_to(&replaced, found->arguments[i]);
    }
    finish(&replaced, arena, found);
    return ok;
}

bool arguments_find_paths(const SourceSettings *settings, bool looks_inside, Arena *arena,
                          FoundPaths *found, Error *error) {
    *found = (FoundPaths){0};
    if (!expand_each(settings, arena, found, error))
        return false;
    return !looks_inside || ((!settings->split || narrow_to_split(settings, arena, found, error)) &&
                             replace_folders(settings, arena, found, error));
}
