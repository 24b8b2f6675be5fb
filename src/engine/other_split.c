#include "engine/other_split.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

#include "source/class_source.h"
#include "source/folder/scan.h"
#include "source/label_option.h"

enum { LARGEST_LIST = 128 << 20 };

static const char *const TRAINING[] = {"train", "training", NULL};
static const char *const HELD_OUT[] = {"val",  "valid", "validation", "dev",
                                       "eval", "test",  "testing",    NULL};

static bool is_among(const char *const *splits, Bytes word) {
    for (; *splits; splits++) {
        if (strlen(*splits) == word.size &&
            strncasecmp(*splits, (const char *)word.data, word.size) == 0)
            return true;
    }
    return false;
}

/* The last run of letters in `path` that names a split; empty without one. */
static Bytes find_split_word(const char *path) {
    Bytes found = {0};
    while (*path) {
        Bytes word = {(const uint8_t *)path, 0};
        while (isalpha(word.data[word.size]))
            word.size++;
        if (is_among(TRAINING, word) || is_among(HELD_OUT, word))
            found = word;
        path += MAX(word.size, 1);
    }
    return found;
}

/* `path` with `split` in place of `word`, and in its letter case. */
static const char *replace_word(const char *path, Bytes word, const char *split, Arena *arena) {
    int start = (int)((const char *)word.data - path);
    char *other = arena_format(arena, "%.*s%s%s", start, path, split, path + start + word.size);
    for (size_t i = 0; split[i] && isupper(word.data[MIN(i, 1)]); i++)
        other[start + i] = (char)toupper(split[i]);
    return other;
}

static TextList read_class_folders(const char *path, Arena *arena) {
    Scan scan = {0};
    Error unwanted;
    TextList names = {0};
    if (scan_root(&scan, path, USUAL_IMAGE_NAME, (Timeout){0}, &unwanted)) {
        const Listing *top = scan_listing(&scan, 0);
        names =
            (TextList){arena_calloc(arena, top->folder_count, sizeof(char *)), top->folder_count};
        for (size_t i = 0; i < names.count; i++)
            names.items[i] = arena_text(arena, bytes_of_text(top->folders[i]));
    }
    scan_free(&scan);
    return names;
}

/* Empty where `path` is no data set of the source's kind. */
static TextList read_classes(const SourceSettings *settings, const SourceInfo *source,
                             const char *path, Arena *arena) {
    struct stat facts;
    TextList names = {0};
    Error unwanted;
    if (stat(path, &facts) != 0 || facts.st_size > LARGEST_LIST)
        return names;
    if (!source->list.encoding)
        return S_ISDIR(facts.st_mode) ? read_class_folders(path, arena) : names;
    if (S_ISDIR(facts.st_mode) || S_ISREG(facts.st_mode))
        class_source_read(settings, path, arena, &names, &unwanted);
    return names;
}

typedef struct {
    const char *lacked, *extra; /* a class that only the other split has, and only the source */
    bool numbers_differ;
} Difference;

static Difference compare_classes(const SourceInfo *source, TextList other) {
    Difference difference = {0};
    NameTable theirs = {0}, ours = {0};
    for (size_t i = 0; i < source->class_count; i++)
        name_table_add(&ours, bytes_of_text(source->class_names[i]));
    for (size_t i = 0; i < other.count; i++) {
        name_table_add(&theirs, bytes_of_text(other.items[i]));
        size_t own = name_table_find(&ours, bytes_of_text(other.items[i]));
        if (own != NAME_ABSENT)
            difference.numbers_differ |=
                own != i || (source->is_multi_hot && other.count != source->class_count);
        else if (!difference.lacked)
            difference.lacked = other.items[i];
    }
    for (size_t i = 0; !difference.extra && i < source->class_count; i++) {
        if (name_table_find(&theirs, bytes_of_text(source->class_names[i])) == NAME_ABSENT)
            difference.extra = source->class_names[i];
    }
    name_table_free(&theirs);
    name_table_free(&ours);
    return difference;
}

/* What a held-out split lacks is told by its own loader, which may have --classes already. */
static bool tell_difference(Difference difference, const char *path, const char *other,
                            bool is_training) {
    if (!difference.numbers_differ || !(difference.lacked || (difference.extra && !is_training)))
        return false;
    if (difference.lacked && difference.extra)
        notice("%s lacks the class '%.60s' of %s, which lacks '%.60s', so the two number their "
               "classes differently; give both one --classes file",
               path, difference.lacked, other, difference.extra);
    else if (difference.lacked)
        notice("%s lacks the class '%.60s' of %s, so the two number their classes differently; "
               "give --classes '%s'",
               path, difference.lacked, other, other);
    else
        notice("%s has the class '%.60s', which %s lacks, so the two number their classes "
               "differently; give both --classes '%s'",
               path, difference.extra, other, path);
    return true;
}

void compare_with_other_split(const SourceSettings *settings, const SourceInfo *source) {
    if (settings->quiet || settings->classes || settings->names.count != 1 ||
        !source->class_names || labels_are_off(settings) ||
        !(source->list.encoding || strcmp(source->format, "folder") == 0))
        return;
    const char *path = settings->names.items[0];
    Bytes word = find_split_word(path);
    bool is_training = is_among(TRAINING, word);
    Arena arena = {0};
    for (const char *const *split = is_training ? HELD_OUT : TRAINING; word.size && *split;
         split++) {
        const char *other = replace_word(path, word, *split, &arena);
        TextList names = read_classes(settings, source, other, &arena);
        if (names.count &&
            tell_difference(compare_classes(source, names), path, other, is_training))
            break;
    }
    arena_free(&arena);
}
