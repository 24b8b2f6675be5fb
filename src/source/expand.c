#include "source/expand.h"

#include <fnmatch.h>
#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/name_table.h"
#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "io/pipe.h"
#include "io/remote/s3_listing.h"
#include "source/image_file.h"

enum { LARGEST_TOTAL_BYTES = 1 << 28 };

typedef struct {
    Buffer paths; /* char *, into `arena` */
    size_t count, total_bytes;
    Arena *arena;
    const char *source; /* the one being expanded */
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

static bool add_matches(Expansion *expansion, const char *pattern);

/* Matches `rest` in each of `tops` and every folder below them. Links are not followed. */
static bool add_matches_below(Expansion *expansion, char *const *tops, const char *rest) {
    FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return true;
    Buffer pattern = {0};
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D)
            continue;
        if (entry->fts_level > 0 && path_is_hidden(bytes_of_text(entry->fts_name))) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        pattern.size = 0;
        for (const char *at = entry->fts_path; *at; at++)
            buffer_format(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
        buffer_format(&pattern, "%s%s", text_ends_with(buffer_bytes(&pattern), "/") ? "" : "/",
                      rest);
        ok = add_matches(expansion, (const char *)pattern.data);
    }
    buffer_free(&pattern);
    fts_close(walk);
    return ok;
}

static bool add_matches(Expansion *expansion, const char *pattern) {
    const char *deep = strstr(pattern, "**/");
    if (deep && deep > pattern && deep[-1] != '/')
        deep = NULL;
    if (deep == pattern)
        return add_matches_below(expansion, (char *[]){".", NULL}, deep + 3);
    if (deep)
        pattern = arena_text(expansion->arena, bytes_between(pattern, deep));
    glob_t matches = {0};
    bool ok = true;
    if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0) {
        if (deep)
            ok = add_matches_below(expansion, matches.gl_pathv, deep + 3);
        for (size_t i = 0; !deep && ok && i < matches.gl_pathc; i++)
            ok = add_path(expansion, matches.gl_pathv[i]);
    }
    globfree(&matches);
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
    if (!(is_s3 ? add_objects : add_matches)(expansion, pattern))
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
                    Error *error) {
    Expansion expansion = {.arena = arena, .timeout = timeout, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < sources.count; i++) {
        expansion.source = sources.items[i];
        ok = path_exists(expansion.source) ? add_path(&expansion, expansion.source)
                                           : expand_braces(&expansion, expansion.source, 0);
    }
    *paths = (TextList){(const char **)arena_text(arena, buffer_bytes(&expansion.paths)),
                        expansion.count};
    buffer_free(&expansion.paths);
    return ok;
}
