#include "source/repository.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <strings.h>

#include "base/name_table.h"
#include "source/image_file.h"

#define SHARD_NUMBER "[0-9][0-9][0-9][0-9][0-9]"
#define WORD_BREAKS "-._ 0123456789/="

enum { TRAIN, MOST_SHOWN = 12, NO_SPLIT = -1 };

/* Each row is a split's name, and the words that stand for it. */
static const char *const USUAL_SPLITS[][5] = {{"train", "training"},
                                              {"validation", "valid", "dev", "val"},
                                              {"test", "testing", "eval", "evaluation"}};

typedef enum { PARQUET, ARROW, SHARD, METADATA, IMAGE, ZIP, LIST, NOT_DATA } FileKind;

/* The first that fits a file's name counts. */
static const struct {
    const char *pattern;
    FileKind kind;
} KINDS[] = {
    {"metadata.parquet", METADATA},
    {"metadata.jsonl", METADATA},
    {"metadata.csv", METADATA},
    {"cache-*.arrow", NOT_DATA},
    {"*.parquet", PARQUET},
    {"*.arrow", ARROW},
    {"*.feather", ARROW},
    {"*.tar", SHARD},
    {"*.tar.gz", SHARD},
    {"*.tgz", SHARD},
    {"*.tfrec*", SHARD},
    {"*.rec", SHARD},
    {"*.zip", ZIP},
    {"*.jsonl", LIST},
    {"*.[ct]sv", LIST},
};

static FileKind kind_of(const char *path) {
    if (path[0] == '.' || strstr(path, "/.") || strncmp(path, "__", 2) == 0)
        return NOT_DATA;
    const char *name = (const char *)path_name(bytes_of_text(path)).data;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (fnmatch(KINDS[i].pattern, name, FNM_CASEFOLD) == 0)
            return KINDS[i].kind;
    }
    return path_names_image(bytes_of_text(name)) ? IMAGE : NOT_DATA;
}

static TextList keep_data_files(TextList files, Arena *arena) {
    size_t counts[NOT_DATA + 1] = {0};
    for (size_t i = 0; i < files.count; i++)
        counts[kind_of(files.items[i])]++;
    if (counts[SHARD] >= counts[PARQUET])
        counts[PARQUET] = 0; /* img2dataset leaves a table without images beside each shard */
    FileKind kind = PARQUET;
    while (kind < LIST && !counts[kind])
        kind++;
    TextList kept = {arena_calloc(arena, counts[kind], sizeof(char *)), 0};
    for (size_t i = 0; i < files.count; i++) {
        if (kind_of(files.items[i]) == kind)
            kept.items[kept.count++] = files.items[i];
    }
    names_sort(kept.items, kept.count);
    return kept;
}

static int usual_split(Bytes word) {
    for (size_t split = 0; split < COUNT_OF(USUAL_SPLITS); split++) {
        for (const char *const *known = USUAL_SPLITS[split]; *known; known++) {
            if (strlen(*known) == word.size &&
                strncasecmp(*known, (const char *)word.data, word.size) == 0)
                return (int)split;
        }
    }
    return NO_SPLIT;
}

bool repository_is_usual_split(const char *name) {
    return usual_split(bytes_of_text(name)) != NO_SPLIT;
}

bool repository_is_table(const char *path) {
    return kind_of(path) <= ARROW;
}

/* What a path says of its file. The subset is the folder above the split's name. */
typedef struct {
    Bytes split, subset;
} Membership;

static Membership place_by_word(const char *path, Bytes within) {
    for (const char *at = (const char *)within.data;
         at < (const char *)within.data + within.size;) {
        Bytes word = {(const uint8_t *)at, strcspn(at, WORD_BREAKS)};
        int split = usual_split(word);
        if (split != NO_SPLIT)
            return (Membership){bytes_of_text(USUAL_SPLITS[split][0]),
                                path_folder(bytes_between(path, at))};
        at += word.size + 1;
    }
    return (Membership){0};
}

static Membership place_by_folder(const char *path) {
    return place_by_word(path, path_folder(bytes_of_text(path)));
}

/* An image's name is no sign, since any word may occur among thousands. */
static Membership place_by_name(const char *path) {
    return kind_of(path) == IMAGE ? (Membership){0}
                                  : place_by_word(path, path_name(bytes_of_text(path)));
}

bool repository_is_numbered(Bytes file_name) {
    char name[NAME_MAX + 1] = {0};
    memcpy(name, file_name.data, MIN(file_name.size, NAME_MAX));
    return fnmatch("?*-" SHARD_NUMBER "-of-" SHARD_NUMBER "*", name, 0) == 0;
}

/* As push_to_hub names its files. save_to_disk calls them all data, in a folder for each split. */
static Membership place_by_shard(const char *path) {
    Bytes name = path_name(bytes_of_text(path)), folder = path_folder(bytes_of_text(path));
    Bytes word = {name.data, strcspn((const char *)name.data, "-")};
    if (!repository_is_numbered(name) || !isdigit(name.data[word.size + 1]))
        return (Membership){0};
    if (!bytes_are(word, "data") || kind_of(path) != ARROW)
        return (Membership){word, folder};
    folder.size -= folder.size > 0;
    return (Membership){path_name(folder), path_folder(folder)};
}

/* Elsewhere, such a name is a split's only beside a usual one. */
static bool shards_name_splits(TextList files) {
    for (size_t i = 0; i < files.count; i++) {
        Membership place = place_by_shard(files.items[i]);
        if (place.split.size &&
            (bytes_are(place.subset, "data/") || usual_split(place.split) != NO_SPLIT ||
             strstr(files.items[i], "/data-")))
            return true;
    }
    return false;
}

/* The first rule that places any file places all; those that it doesn't are no data. NULL without
 * such a rule. */
static Membership *place_by_rule(TextList files, Arena *arena) {
    static Membership (*const RULES[])(const char *) = {place_by_shard, place_by_folder,
                                                        place_by_name};
    Membership *places = arena_calloc(arena, files.count, sizeof *places);
    for (size_t rule = !shards_name_splits(files); rule < COUNT_OF(RULES); rule++) {
        bool places_any = false;
        for (size_t i = 0; i < files.count; i++) {
            places[i] = RULES[rule](files.items[i]);
            places_any |= places[i].split.size > 0;
        }
        if (places_any)
            return places;
    }
    return NULL;
}

static const Membership *place_in_train(size_t count, Arena *arena) {
    Membership *places = arena_calloc(arena, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (Membership){bytes_of_text(USUAL_SPLITS[TRAIN][0]), bytes_of_text("")};
    return places;
}

RepositoryContent repository_content(TextList files, Arena *arena) {
    for (size_t i = 0; i < files.count; i++) {
        if (repository_is_table(files.items[i]))
            return CONTENT_DATA_SET;
    }
    files = keep_data_files(files, arena);
    return !files.count                                                    ? CONTENT_NONE
           : kind_of(*files.items) == SHARD && place_by_rule(files, arena) ? CONTENT_DATA_SET
                                                                           : CONTENT_DOUBTFUL;
}

static void append_names(TextList names, Error *error) {
    for (size_t i = 0; i < MIN(names.count, MOST_SHOWN); i++)
        error_set(error, error->kind, "%s%s %.60s", error->message, i ? "," : "", names.items[i]);
    if (names.count > MOST_SHOWN)
        error_set(error, error->kind, "%s and %zu more", error->message, names.count - MOST_SHOWN);
}

bool repository_find_split(const char *name, TextList splits, const char *split, size_t *found,
                           Error *error) {
    const char *wanted = split ? split : USUAL_SPLITS[TRAIN][0];
    int usual = usual_split(bytes_of_text(wanted));
    *found = !split && splits.count == 1 ? 0 : splits.count;
    for (size_t i = splits.count; i-- > 0;) {
        if (usual != NO_SPLIT && usual_split(bytes_of_text(splits.items[i])) == usual)
            *found = i;
    }
    for (size_t i = 0; i < splits.count; i++) {
        if (strcmp(splits.items[i], wanted) == 0)
            *found = i;
    }
    if (*found < splits.count)
        return true;
    error_set(error, ERROR_USAGE, "%s: has no split '%s'; --split takes", name, wanted);
    append_names(splits, error);
    return false;
}

static TextList list_names(const NameTable *table, Arena *arena) {
    const char *packed = arena_text(arena, buffer_bytes(&table->text));
    return (TextList){names_unpack(&packed, table->count, arena), table->count};
}

/* Subsets hold the same samples in other forms as often as not, so they are never joined. */
static bool choose_subset(const char *name, TextList files, const Membership *places, Arena *arena,
                          Bytes *subset, Error *error) {
    NameTable seen = {0};
    for (size_t i = 0; i < files.count; i++) {
        if (places[i].split.size)
            name_table_add(&seen, places[i].subset);
    }
    TextList subsets = list_names(&seen, arena);
    name_table_free(&seen);
    static const char *const DEFAULTS[] = {"data/", "default/", ""};
    for (size_t usual = 0; usual < COUNT_OF(DEFAULTS); usual++) {
        for (size_t i = 0; i < subsets.count; i++) {
            *subset = bytes_of_text(subsets.items[i]);
            if (subsets.count == 1 || bytes_are(*subset, DEFAULTS[usual]))
                return true;
        }
    }
    error_set(error, ERROR_USAGE, "%s: holds several subsets; add the folder of one:", name);
    append_names(subsets, error);
    return false;
}

/* A partition's folder is named COLUMN=VALUE. */
static bool is_in_other_partition(const char *path) {
    for (const char *at = strchr(path, '='); at && strchr(at, '/'); at = strchr(at + 1, '=')) {
        if (usual_split(bytes_between(at + 1, strchr(at, '/'))) == NO_SPLIT)
            return true;
    }
    return false;
}

static void tell_of_left_out(const char *name, TextList files, const Membership *places) {
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < files.count; i++) {
        if (!places[i].split.size && kind_of(files.items[i]) != IMAGE && !count++)
            example = files.items[i];
    }
    if (count)
        notice("%s: %zu files, such as %s, are named for no split and are left out; a pattern "
               "reads all that it matches",
               name, count, example);
    if (repository_is_table(*files.items) && is_in_other_partition(*files.items))
        notice("%s: what the folders of %s say is no column; write the table without partitions to "
               "use it",
               name, *files.items);
}

bool repository_choose(const char *name, TextList files, const char *split, bool quiet,
                       Arena *arena, TextList *chosen, Error *error) {
    files = keep_data_files(files, arena);
    if (!files.count)
        return FAIL(error, ERROR_DATA, "%s: holds no Parquet or Arrow files, shards or images",
                    name);
    const Membership *places = place_by_rule(files, arena) ?: place_in_train(files.count, arena);
    Bytes subset;
    if (!choose_subset(name, files, places, arena, &subset, error))
        return false;
    NameTable seen = {0};
    for (size_t i = 0; i < files.count; i++) {
        if (places[i].split.size && bytes_equal(places[i].subset, subset))
            name_table_add(&seen, places[i].split);
    }
    TextList splits = list_names(&seen, arena);
    name_table_free(&seen);
    size_t found;
    if (!repository_find_split(name, splits, split, &found, error))
        return false;
    if (!quiet)
        tell_of_left_out(name, files, places);
    *chosen = (TextList){files.items, 0};
    for (size_t i = 0; i < files.count; i++) {
        if (bytes_are(places[i].split, splits.items[found]) &&
            bytes_equal(places[i].subset, subset))
            chosen->items[chosen->count++] = files.items[i];
    }
    return true;
}
