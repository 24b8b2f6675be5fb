#include "io/glob.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/path.h"

/* After a failed call. Only what isn't there may go unmatched, or a file system's own folder. */
static bool is_absent(Glob *glob, const char *path) {
    return errno == ENOENT || errno == ENOTDIR || strstr(path, "lost+found/") ||
           FAIL(glob->error, ERROR_DATA, "%s: can't look into %s: %s", glob->pattern, path,
                errno_text(errno));
}

static bool add_matches(Glob *glob, const char *folder, const char *pattern);

/* Matches `pattern` in `path`, if that is a folder. `**` follows no link, as in a shell. */
static bool add_matches_in(Glob *glob, const char *path, const char *pattern, bool follows_links) {
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return is_absent(glob, path);
    bool is_link = S_ISLNK(facts.st_mode);
    if (is_link && !link_follow(path, &facts, glob->error))
        return false;
    if (!S_ISDIR(facts.st_mode))
        return true;
    if (is_link && !follows_links) {
        if (!glob->unfollowed_link)
            glob->unfollowed_link = arena_text(glob->arena, bytes_of_text(path));
        return true;
    }
    char *folder = must_format("%s/", path);
    bool ok = add_matches(glob, folder, pattern);
    free(folder);
    return ok;
}

/* `pattern` starts with a name that has wildcards. */
static bool match_entry(Glob *glob, const char *folder, const struct dirent *entry,
                        const char *pattern) {
    const char *rest = strchr(pattern, '/');
    if (rest && entry->d_type == DT_REG)
        return true;
    bool is_deep = strncmp(pattern, "**/", 3) == 0;
    char *name = must_format("%.*s", (int)strcspn(pattern, "/"), pattern);
    char *path = must_format("%s%s", folder, entry->d_name);
    bool ok = true;
    if (is_deep ? !path_is_hidden(bytes_of_text(entry->d_name))
                : fnmatch(name, entry->d_name, FNM_PERIOD) == 0)
        ok = rest ? add_matches_in(glob, path, is_deep ? pattern : rest + 1, !is_deep)
                  : glob->visit(glob->context, path);
    free(name);
    free(path);
    return ok;
}

static bool match_entries(Glob *glob, const char *folder, const char *pattern) {
    bool is_deep = strncmp(pattern, "**/", 3) == 0;
    if (is_deep && !*folder)
        folder = "./";
    struct dirent **entries;
    int count = scandir(*folder ? folder : ".", &entries, NULL, NULL);
    if (count < 0)
        return is_absent(glob, folder);
    bool ok = !is_deep || add_matches(glob, folder, pattern + 3);
    for (int i = 0; i < count; i++) {
        ok = ok && match_entry(glob, folder, entries[i], pattern);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* `folder` is empty or ends in a slash. */
static bool add_matches(Glob *glob, const char *folder, const char *pattern) {
    size_t size = strcspn(pattern, "/*?[\\");
    if (pattern[size] && pattern[size] != '/')
        return match_entries(glob, folder, pattern);
    char *path = must_format("%s%.*s", folder, (int)size, pattern);
    struct stat facts;
    bool ok;
    if (pattern[size])
        ok = *path ? add_matches_in(glob, path, pattern + size + 1, true)
                   : add_matches(glob, "/", pattern + 1);
    else
        ok = lstat(path, &facts) == 0 ? glob->visit(glob->context, path) : is_absent(glob, path);
    free(path);
    return ok;
}

bool glob_walk(Glob *glob) {
    return add_matches(glob, "", glob->pattern);
}
