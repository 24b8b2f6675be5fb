#include "io/path.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/url.h"
#include "io/url_encoding.h"

bool path_is_url(Bytes path) {
    size_t scheme = 0;
    while (scheme < path.size && isalnum(path.data[scheme]))
        scheme++;
    return scheme > 1 && bytes_start_with(bytes_after(path, scheme), "://", 3);
}

Bytes path_folder(Bytes path) {
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

Bytes path_name(Bytes path) {
    size_t folder = path_folder(path).size;
    return folder ? bytes_after(path, folder) : path;
}

Bytes path_top(Bytes path) {
    const uint8_t *slash = path.size ? memchr(path.data, '/', path.size) : NULL;
    return slash ? bytes_between(path.data, slash) : path;
}

Bytes path_stem(Bytes path) {
    for (size_t end = path.size; end > 1 && path.data[end - 1] != '/'; end--) {
        if (path.data[end - 1] == '.')
            return (Bytes){path.data, end - 1};
    }
    return path;
}

char *path_join(Arena *arena, Bytes folder, Bytes path) {
    if (folder.size == 0 || bytes_start_with(path, "/", 1) || path_is_url(path))
        return arena_text(arena, path);
    char *joined = arena_alloc(arena, folder.size + path.size + 2);
    char *end = mempcpy(joined, folder.data, folder.size);
    if (end[-1] != '/')
        *end++ = '/';
    if (path.size)
        end = mempcpy(end, path.data, path.size);
    *end = '\0';
    return joined;
}

char *path_below(Arena *arena, Bytes root, Bytes name) {
    if (!url_is_http(root) || path_is_url(name) || bytes_start_with(name, "/", 1))
        return path_join(arena, root, name);
    const char *encoded = url_encoded(name, "/", arena);
    Bytes folder = url_before_query(root);
    return arena_format(arena, "%s%.*s", path_join(arena, folder, bytes_of_text(encoded)),
                        BYTES_ARG(bytes_after(root, folder.size)));
}

char *path_beside(Arena *arena, const char *path, const char *name) {
    Bytes file = url_before_query(bytes_of_text(path));
    return arena_format(arena, "%.*s%s%s", BYTES_ARG(path_folder(file)), name, path + file.size);
}

Bytes path_parent(Arena *arena, Bytes folder) {
    Bytes bare = folder;
    while (bare.size && bare.data[bare.size - 1] == '/')
        bare.size--;
    if (bare.size && bare.data[bare.size - 1] != '.')
        return path_folder(bare);
    return bytes_of_text(path_join(arena, folder, bytes_of_text("../")));
}

char *path_in_cache(const char *name) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache)
        return must_format("%s/stoker/%s", cache, name);
    return home && *home ? must_format("%s/.cache/stoker/%s", home, name) : NULL;
}

void path_use_slashes(char *path) {
    while ((path = strchr(path, '\\')))
        *path = '/';
}

bool paths_are_one(const char *a, const char *b) {
    struct stat x;
    struct stat y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_hidden(Bytes name) {
    return bytes_start_with(name, ".", 1) || bytes_are(name, "__MACOSX");
}

bool path_may_name_folder(Bytes path) {
    enum { LONGEST_EXTENSION = 5 };
    Bytes extension = bytes_after(path, path_stem(path).size + 1);
    return !path_is_hidden(path_name(path)) &&
           (!extension.size || extension.size > LONGEST_EXTENSION || !isalpha(*extension.data));
}

bool link_follow(const char *path, struct stat *facts, Error *error) {
    if (stat(path, facts) == 0)
        return true;
    facts->st_mode = S_IFREG;
    const char *cause = errno_text(errno);
    return !path_may_name_folder(bytes_of_text(path)) ||
           FAIL(error, ERROR_DATA,
                "%s: can't follow this link, which may be a folder of images: %s; restore or "
                "remove it",
                path, cause);
}
