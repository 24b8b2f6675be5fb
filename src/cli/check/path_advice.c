#include "cli/check/path_advice.h"

#include "cli/check/image_search.h"
#include "io/path.h"
#include "source/image_file.h"

/* The template that gave the paths, without an extension; NULL where the cells hold that. */
static const char *template_stem(const char *path, Bytes key, Arena *arena) {
    bool is_template = strchr(path, '{');
    if (is_template && path_names_image(bytes_of_text(path)))
        return arena_text(arena, path_stem(bytes_of_text(path)));
    if (path_names_image(key))
        return NULL;
    return is_template ? path : arena_format(arena, "{%s}", path);
}

static void advise(const ImageSearch *search, const char *path, Arena *arena) {
    ImagePlace place;
    if (!image_search(search, arena, &place))
        return;
    const char *stem = template_stem(path, search->first, arena);
    if (!place.extension)
        notice("%s: its images are found with%s", search->list, place.root_option);
    else if (stem)
        notice("%s: its images are found with%s --path '%s%s'", search->list, place.root_option,
               stem, place.extension);
    else
        notice("%s: its images end in %s, so correct the list%s%s", search->list, place.extension,
               *place.root_option ? " and give" : "", place.root_option);
}

void advise_on_paths(const Source *source, const SourceSettings *settings) {
    const SourceInfo *info = source_info(source);
    const char *list = settings->names.items[0];
    if (!info->list.path || settings->names.count > 1 || !path_exists(list))
        return;
    Arena arena = {0};
    uint64_t last = info->count - 1;
    ImageSearch search = {
        list, settings->root ? bytes_of_text(settings->root) : path_folder(bytes_of_text(list)),
        source_listed_key(source, 0, &arena), source_listed_key(source, last, &arena)};
    if (!path_exists(source_name(source, 0, &arena)) &&
        !path_exists(source_name(source, last, &arena)))
        advise(&search, info->list.path, &arena);
    arena_free(&arena);
}
