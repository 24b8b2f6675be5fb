#include "config/presets.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/installed.h"
#include "base/suggest.h"

static const char *presets_folder(Arena *arena) {
    return installed_path(arena_alloc(arena, PATH_MAX), "share/stoker/presets");
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

TextList preset_names(Arena *arena) {
    struct dirent **entries = NULL;
    int count = scandir(presets_folder(arena), &entries, is_visible, alphasort);
    TextList names = {.count = MAX(count, 0)};
    names.items = arena_calloc(arena, names.count, sizeof *names.items);
    for (int i = 0; i < count; i++) {
        names.items[i] = arena_text(arena, bytes_of_text(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

const char *preset_path(const char *name, Arena *arena, Error *error) {
    TextList names = preset_names(arena);
    Suggestion suggestion = {.typed = name};
    const char *all = "";
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(name, names.items[i]) == 0)
            return arena_format(arena, "%s/%s", presets_folder(arena), name);
        suggestion_offer(&suggestion, names.items[i]);
        all = arena_format(arena, "%s%s%s", all, i ? ", " : "", names.items[i]);
    }
    if (names.count == 0)
        error_set(error, ERROR_USAGE, "no presets are installed in %s", presets_folder(arena));
    else if (strpbrk(name, "./"))
        error_set(error, ERROR_USAGE, "no preset is named '%s'; --config reads a file of your own",
                  name);
    else if (suggestion.nearest)
        error_set(error, ERROR_USAGE, "no preset is named '%s'; did you mean %s? There are %s",
                  name, suggestion.nearest, all);
    else
        error_set(error, ERROR_USAGE, "no preset is named '%s'; there are %s", name, all);
    return NULL;
}
