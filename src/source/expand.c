#include "source/expand.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "io/pipe.h"
#include "io/remote/s3_listing.h"
#include "source/folder/scan.h"

enum { LARGEST_TOTAL_BYTES = 1 << 28 };

typedef struct {
    Buffer paths; /* char *, into `arena` */
    size_t count, total_bytes;
    Arena *arena;
    const char *source; /* the one being expanded */
    const char *left_out;
    Timeout timeout;
    Error *error;
} Expansion;

static bool add_path(Expansion *expansion, const char *path) {
    expansion->total_bytes += strlen(path);
    if (expansion->count == LIMIT_EXPANDED_NAMES || expansion->total_bytes > LARGEST_TOTAL_BYTES)
        return FAIL(expansion->error, ERROR_USAGE,
                    "%s: expands to too many names (the most is %d); give a folder or a list",
                    expansion->source, LIMIT_EXPANDED_NAMES);
    const char *copy = arena_text(expansion->arena, bytes_of_text(path));
    buffer_append(&expansion->paths, &copy, sizeof copy);
    expansion->count++;
    return true;
}

/* After a failed call. Only what isn't there may go unmatched; glob(3) can't say which path failed.
 */
static bool is_absent(Expansion *expansion, const char *path) {
    return errno == ENOENT || errno == ENOTDIR || strstr(path, "lost+found/") ||
           FAIL(expansion->error, ERROR_DATA, "%s: can't look into %s: %s", expansion->source, path,
                strerror(errno));
}

static bool add_matches(Expansion *expansion, const char *folder, const char *pattern);

/* Matches `pattern` in `path`, if that is a folder. `**` follows no link, as in a shell. */
static bool add_matches_in(Expansion *expansion, const char *path, const char *pattern,
                           bool follows_links) {
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return is_absent(expansion, path);
    bool is_link = S_ISLNK(facts.st_mode);
    if (is_link && !link_follow(path, &facts, expansion->error))
        return false;
    if (!S_ISDIR(facts.st_mode))
        return true;
    if (is_link && !follows_links) {
        if (!expansion->left_out)
            expansion->left_out = arena_format(
                expansion->arena, "%s: ** doesn't follow links to folders, such as %s; * does",
                expansion->source, path);
        return true;
    }
    char *folder = must_format("%s/", path);
    bool ok = add_matches(expansion, folder, pattern);
    free(folder);
    return ok;
}

/* `pattern` starts with a name that has wildcards. */
static bool match_entry(Expansion *expansion, const char *folder, const struct dirent *entry,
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
        ok = rest ? add_matches_in(expansion, path, is_deep ? pattern : rest + 1, !is_deep)
                  : add_path(expansion, path);
    free(name);
    free(path);
    return ok;
}

static bool match_entries(Expansion *expansion, const char *folder, const char *pattern) {
    bool is_deep = strncmp(pattern, "**/", 3) == 0;
    if (is_deep && !*folder)
        folder = "./";
    struct dirent **entries;
    int count = scandir(*folder ? folder : ".", &entries, NULL, NULL);
    if (count < 0)
        return is_absent(expansion, folder);
    bool ok = !is_deep || add_matches(expansion, folder, pattern + 3);
    for (int i = 0; i < count; i++) {
        ok = ok && match_entry(expansion, folder, entries[i], pattern);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* `folder` is empty or ends in a slash. */
static bool add_matches(Expansion *expansion, const char *folder, const char *pattern) {
    Bytes plain = {(const uint8_t *)pattern, strcspn(pattern, "*?[\\")};
    bool has_wildcards = pattern[plain.size] != '\0';
    if (has_wildcards)
        plain = path_folder(plain);
    char *path = must_format("%s%.*s", folder, BYTES_ARG(plain));
    struct stat facts;
    bool ok = has_wildcards              ? match_entries(expansion, path, pattern + plain.size)
              : lstat(path, &facts) == 0 ? add_path(expansion, path)
                                         : is_absent(expansion, path);
    free(path);
    return ok;
}

/* As add_matches would find it, were `name` a file. */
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
    S3Depth depth = strchr(pattern + fixed.size, '/') ? S3_ALL_LEVELS : S3_ONE_LEVEL;
    Buffer names = {0};
    Arena scratch = {0};
    bool ok = s3_list(prefix, depth, expansion->timeout, &names, expansion->error);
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

static bool expand_glob(Expansion *expansion, const char *pattern) {
    const char *home = getenv("HOME");
    if (home && strncmp(pattern, "~/", 2) == 0)
        pattern = arena_format(expansion->arena, "%s%s", home, pattern + 1);
    bool is_s3 = url_is_s3(bytes_of_text(pattern));
    if (!strpbrk(is_s3 ? url_s3_key(pattern) : pattern, "*?[") ||
        (!is_s3 && path_is_url(bytes_of_text(pattern))) || pipe_is_command(pattern) ||
        path_exists(pattern))
        return add_path(expansion, pattern);
    size_t first = expansion->count;
    if (!(is_s3 ? add_objects(expansion, pattern) : add_matches(expansion, "", pattern)))
        return false;
    if (expansion->count == first)
        return FAIL(expansion->error, ERROR_DATA, "%s: no file matches; check the pattern",
                    pattern);
    names_sort((const char **)expansion->paths.data + first, expansion->count - first);
    return true;
}

typedef struct {
    const char *open, *close;
    bool is_range;
    int64_t first, last, step;
    int width;
} Braces;

/* "FIRST..LAST" or "FIRST..LAST..STEP". A leading zero pads all numbers to one width. */
static bool parse_range(Braces *braces) {
    enum { MOST_DIGITS = 18 }; /* so that LAST - FIRST can't overflow */
    int64_t numbers[3] = {0, 0, 1};
    int count = 0;
    int widest = 0;
    bool padded = false;
    for (const char *at = braces->open + 1;; at += 2) {
        const char *digits = at + (*at == '-');
        const char *end = digits + strspn(digits, "0123456789");
        if (count == 3 || end - digits > MOST_DIGITS ||
            !text_to_integer(bytes_between(at, end), &numbers[count]))
            return false;
        if (count++ < 2) {
            widest = MAX(widest, (int)(end - at));
            padded |= *digits == '0' && end - digits > 1;
        }
        at = end;
        if (at == braces->close)
            break;
        if (strncmp(at, "..", 2) != 0)
            return false;
    }
    braces->first = numbers[0];
    braces->last = numbers[1];
    braces->step = MAX(llabs(numbers[2]), 1) * (numbers[1] < numbers[0] ? -1 : 1);
    braces->width = padded ? widest : 0;
    return count > 1;
}

/* The comma or closing brace that ends the choice at `at`, or NULL. */
static const char *end_of_choice(const char *at) {
    for (int depth = 0; *at; at++) {
        if (depth == 0 && (*at == ',' || *at == '}'))
            return at;
        depth += (*at == '{') - (*at == '}');
    }
    return NULL;
}

/* A command has braces of its own: JSON, awk, `${NAME,,}`, `[0-9]{1,3}`. Shards are plain words. */
static bool belong_to_command(const Braces *braces) {
    if (strchr(braces->is_range ? "$" : "$\\]", braces->open[-1]))
        return true;
    for (const char *at = braces->open; at < braces->close; at++) {
        bool is_code = strchr(" \t\n;|(", *at) || (*at == ':' && at[1] != '/') ||
                       (*at == '$' && isdigit((uint8_t)at[1]));
        if (is_code)
            return true;
    }
    return false;
}

/* The first braces that hold choices or a range. Others, such as `${NAME}`, are ordinary text. */
static bool find_braces(const char *pattern, Braces *braces) {
    for (const char *open = pattern; (open = strchr(open, '{')); open++) {
        const char *first_end = end_of_choice(open + 1);
        const char *close = first_end;
        while (close && *close == ',')
            close = end_of_choice(close + 1);
        if (!close)
            continue;
        *braces = (Braces){.open = open, .close = close, .is_range = close == first_end};
        if (pipe_is_command(pattern) && belong_to_command(braces))
            continue;
        if (!braces->is_range || parse_range(braces))
            return true;
    }
    return false;
}

static bool expand_braces(Expansion *expansion, const char *pattern, int depth);

static bool expand_choice(Expansion *expansion, const char *pattern, const Braces *braces,
                          Bytes choice, int depth) {
    Buffer chosen = {0};
    buffer_format(&chosen, "%.*s%.*s%s", (int)(braces->open - pattern), pattern, BYTES_ARG(choice),
                  braces->close + 1);
    bool ok = expand_braces(expansion, (const char *)chosen.data, depth + 1);
    buffer_free(&chosen);
    return ok;
}

static bool expand_braces(Expansion *expansion, const char *pattern, int depth) {
    Braces braces;
    if (!find_braces(pattern, &braces))
        return expand_glob(expansion, pattern);
    if (depth == LIMIT_NESTING)
        return FAIL(expansion->error, ERROR_USAGE, "%s: has more than %d pairs of braces",
                    expansion->source, LIMIT_NESTING);
    bool ok = true;
    if (braces.is_range) {
        Buffer number = {0};
        for (int64_t i = 0; ok && i <= (braces.last - braces.first) / braces.step; i++) {
            number.size = 0;
            buffer_format(&number, "%0*" PRId64, braces.width, braces.first + i * braces.step);
            ok = expand_choice(expansion, pattern, &braces, buffer_bytes(&number), depth);
        }
        buffer_free(&number);
        return ok;
    }
    for (const char *at = braces.open + 1, *end; ok && at <= braces.close; at = end + 1) {
        end = end_of_choice(at);
        ok = expand_choice(expansion, pattern, &braces, bytes_between(at, end), depth);
    }
    return ok;
}

bool expand_sources(TextList sources, Timeout timeout, Arena *arena, TextList *paths,
                    const char **left_out, Error *error) {
    Expansion expansion = {.arena = arena, .timeout = timeout, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < sources.count; i++) {
        expansion.source = sources.items[i];
        ok = path_exists(expansion.source) ? add_path(&expansion, expansion.source)
                                           : expand_braces(&expansion, expansion.source, 0);
    }
    *paths = (TextList){(const char **)arena_text(arena, buffer_bytes(&expansion.paths)),
                        expansion.count};
    *left_out = expansion.left_out;
    buffer_free(&expansion.paths);
    return ok;
}
