#include "source/folder/hub_contents.h"

#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/file.h"
#include "io/path.h"
#include "io/remote/listing.h"
#include "source/image_file.h"
#include "source/repository.h"

/* Such names are not asked about, since there may be thousands. */
static bool is_surely_file(const char *url) {
    static const char *const ENDINGS[] = {".parquet", ".arrow", ".tar", ".tgz", ".gz", ".tfrecord"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (text_ends_with(bytes_of_text(url_hub_parts(url).path), ENDINGS[i]))
            return true;
    }
    return false;
}

/* The folder that holds the sorted `images` and no others, so that its own are their classes. */
static bool find_image_folder(TextList files, TextList images, Bytes *folder) {
    const char *first = images.items[0], *last = images.items[images.count - 1];
    size_t same = 0, inside = 0;
    while (first[same] && first[same] == last[same])
        same++;
    *folder = path_folder(bytes_between(first, first + same));
    for (size_t i = 0; i < files.count; i++) {
        Bytes file = bytes_of_text(files.items[i]);
        inside += bytes_start_with(file, folder->data, folder->size) && path_names_image(file) &&
                  *file.data != '.' && !strstr(files.items[i], "/.");
    }
    return inside == images.count;
}

static void add_below(const char *folder, Bytes name, Arena *arena, Buffer *paths) {
    const char *path = arena_format(arena, "%s%.*s", folder, BYTES_ARG(name));
    buffer_append(paths, &path, sizeof path);
}

static bool add_chosen(const char *url, const char *folder, TextList files,
                       const SourceSettings *settings, Arena *arena, Buffer *paths, Error *error) {
    TextList chosen;
    if (!repository_choose(url, files, settings->split, settings->quiet, arena, &chosen, error))
        return false;
    Bytes images;
    if (path_names_image(bytes_of_text(chosen.items[0])) &&
        find_image_folder(files, chosen, &images)) {
        add_below(folder, images, arena, paths);
        return true;
    }
    for (size_t i = 0; i < chosen.count; i++)
        add_below(folder, bytes_of_text(chosen.items[i]), arena, paths);
    return true;
}

bool hub_contents_add(const char *url, const SourceSettings *settings, Arena *arena, Buffer *paths,
                      Error *error) {
    Timeout timeout = source_timeout(settings);
    FileFacts facts = {0};
    if (!is_surely_file(url) && !file_facts(url, timeout, &facts, error))
        return false;
    if (!facts.is_folder)
        return true;
    const char *folder = path_join(arena, bytes_of_text(url), bytes_of_text(""));
    Buffer names = {0};
    bool ok = store_list(folder, LIST_ALL_LEVELS, timeout, &names, error);
    TextList files = {0};
    for (size_t i = 0; i < names.size; i++)
        files.count += !names.data[i];
    const char *packed = arena_text(arena, buffer_bytes(&names));
    files.items = names_unpack(&packed, files.count, arena);
    buffer_free(&names);
    return ok && add_chosen(url, folder, files, settings, arena, paths, error);
}
