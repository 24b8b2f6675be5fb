#include "source/expand.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/braces.h"
#include "base/name_table.h"
#include "base/url.h"
#include "io/glob.h"
#include "io/path.h"
#include "io/pipe.h"
#include "io/remote/listing.h"

enum { LARGEST_TOTAL_BYTES = 1 << 28 };

typedef struct {
    Buffer paths; /* char *, into `arena` */
    size_t count;
    size_t most_names; /* names that were given one by one don't count toward the limit */
    size_t total_bytes, most_bytes;
    Arena *arena;
    const char *source; /* the one being expanded */
    const char *left_out;
    Timeout timeout;
    Error *error;
} Expansion;

static bool add_path(void *context, const char *path) {
    Expansion *expansion = context;
    expansion->total_bytes += strlen(path);
    if (expansion->count == expansion->most_names || expansion->total_bytes > expansion->most_bytes)
        return FAIL(expansion->error, ERROR_USAGE,
                    "%s: expands to too many names (the most is %d); give a folder or a list",
                    expansion->source, LIMIT_EXPANDED_NAMES);
    const char *copy = arena_text(expansion->arena, bytes_of_text(path));
    buffer_append(&expansion->paths, &copy, sizeof copy);
    expansion->count++;
    return true;
}

static bool add_files(Expansion *expansion, const char *pattern) {
    Glob glob = {pattern, add_path, expansion, expansion->arena, .error = expansion->error};
    bool ok = glob_walk(&glob);
    if (glob.unfollowed_link)
        expansion->left_out = arena_format(
            expansion->arena, "%s: ** doesn't follow links to folders, such as %s; * does", pattern,
            glob.unfollowed_link);
    return ok;
}

/* As add_files would find it, were `name` a file. */
static bool key_matches(const char *pattern, const char *name, Arena *arena) {
    const char *deep = strstr(pattern, "**/");
    if (!deep)
        return fnmatch(pattern, name, FNM_PATHNAME | FNM_PERIOD) == 0;
    int size = (int)(deep - pattern);
    const char *levels = "";
    for (const char *at = name; at; at = strchr(at + 1, '/')) {
        if (key_matches(arena_format(arena, "%.*s%s%s", size, pattern, levels, deep + 3), name,
                        arena))
            return true;
        levels = arena_format(arena, "%s*/", levels);
    }
    return false;
}

static bool add_objects(Expansion *expansion, const char *pattern) {
    Bytes fixed = {(const uint8_t *)pattern, strcspn(pattern, "*?[")};
    const char *prefix = arena_text(expansion->arena, fixed);
    ListingDepth depth = strchr(pattern + fixed.size, '/') ? LIST_ALL_LEVELS : LIST_ONE_LEVEL;
    Buffer names = {0};
    Arena scratch = {0};
    bool ok = store_list(prefix, depth, expansion->timeout, &names, expansion->error);
    for (size_t at = 0; ok && at < names.size; at += strlen((char *)names.data + at) + 1) {
        arena_reset(&scratch);
        const char *url = arena_format(&scratch, "%s%s", prefix, (char *)names.data + at);
        if (key_matches(pattern, url, &scratch))
            ok = add_path(expansion, url);
    }
    arena_free(&scratch);
    buffer_free(&names);
    return ok;
}

static bool expand_glob(void *context, const char *pattern) {
    Expansion *expansion = context;
    const char *home = getenv("HOME");
    if (home && strncmp(pattern, "~/", 2) == 0)
        pattern = arena_format(expansion->arena, "%s%s", home, pattern + 1);
    bool is_s3 = url_is_store(bytes_of_text(pattern));
    if (!strpbrk(is_s3 ? url_s3_key(pattern) : pattern, "*?[") ||
        (!is_s3 && path_is_url(bytes_of_text(pattern))) || pipe_is_command(pattern) ||
        path_exists(pattern))
        return add_path(expansion, pattern);
    size_t first = expansion->count;
    if (!(is_s3 ? add_objects : add_files)(expansion, pattern))
        return false;
    if (expansion->count == first)
        return FAIL(expansion->error, ERROR_DATA, "%s: no file matches; check the pattern",
                    pattern);
    names_sort((const char **)expansion->paths.data + first, expansion->count - first);
    return true;
}

bool expand_sources(TextList sources, Timeout timeout, Arena *arena, TextList *paths,
                    const char **left_out, Error *error) {
    Expansion expansion = {.most_names = LIMIT_EXPANDED_NAMES - 1,
                           .most_bytes = LARGEST_TOTAL_BYTES,
                           .arena = arena,
                           .timeout = timeout,
                           .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < sources.count; i++) {
        const char *source = expansion.source = sources.items[i];
        expansion.most_names++;
        expansion.most_bytes += strlen(source);
        BraceWalk braces = {source, pipe_is_command(source), expand_glob, &expansion, error};
        bool is_literal = !strpbrk(source, "{}*?[~\\") || path_exists(source);
        ok = is_literal ? add_path(&expansion, source) : braces_expand(&braces);
    }
    *paths = (TextList){(const char **)arena_text(arena, buffer_bytes(&expansion.paths)),
                        expansion.count};
    *left_out = expansion.left_out;
    buffer_free(&expansion.paths);
    return ok;
}
