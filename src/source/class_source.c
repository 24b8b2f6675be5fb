#include "source/class_source.h"

#include "io/decompress.h"
#include "io/path.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/label_option.h"
#include "source/labels.h"
#include "source/list/sample_table.h"

typedef struct {
    SourceSettings settings;
    IndexStore *indexes;
    PartList parts;
    SourceInfo info;
    Arena arena;
} ClassSource;

/* A list is read as the source is. In a container the same options would mean something else. */
static bool open_parts(ClassSource *other, const SourceSettings *settings, const char *path,
                       bool is_text, Error *error) {
    SourceSettings *own = &other->settings;
    *own = *settings;
    const char **name = arena_alloc(&other->arena, sizeof *name);
    *name = path;
    own->names = (TextList){name, 1};
    own->classes = own->format = own->index = NULL;
    own->column_count = own->field_count = 0;
    own->wants_keys = own->has_company = false;
    own->quiet = true;
    own->split = own->split ? "train" : NULL; /* whose classes the other splits take */
    if (!is_text)
        own->root = own->path = NULL;
    if (!is_text || labels_are_off(own))
        own->label = NULL;
    other->indexes = index_store_open(own, error);
    if (!other->indexes ||
        !parts_open(own, other->indexes, NULL, &other->arena, &other->parts, error))
        return false;
    other->info.has_boxes = other->parts.items->part.info.has_boxes;
    return labels_join(other->parts, own, NULL, &other->arena, &other->info, error);
}

/* "0,cat" may be a row of either. Only a list has more rows than classes, and leads to images. */
static bool is_surely_data(const ClassSource *other) {
    const OpenPart *first = other->parts.items;
    if (first->format != &LIST_FORMAT)
        return true;
    const Part *list = &first->part;
    if (!other->info.class_count ||
        (!list->info.has_boxes && list->info.count <= other->info.class_count))
        return false;
    return (!other->settings.path && path_names_image(table_key_of(list, 0, NULL))) ||
           table_finds_images(list);
}

/* An index that is there serves the data set's own runs, whose options may differ. */
static void keep_first_index(const ClassSource *other) {
    const char *path = index_store_path(other->indexes);
    Error unwanted;
    if (path && !path_exists(path))
        index_store_save(other->indexes, &unwanted);
}

static bool take_names(const ClassSource *other, Arena *arena, TextList *names, Error *error) {
    const SourceInfo *info = &other->info;
    if (info->class_count == 0 || info->class_count > LIMIT_EXPANDED_NAMES)
        return FAIL(error, ERROR_DATA,
                    "%s: has %s classes; give a class file, or a data set with named classes",
                    other->settings.names.items[0], info->class_count ? "too many" : "no");
    *names = (TextList){arena_calloc(arena, info->class_count, sizeof(char *)), info->class_count};
    for (size_t i = 0; i < names->count; i++)
        names->items[i] =
            info->class_names ? arena_text(arena, bytes_of_text(info->class_names[i])) : "";
    keep_first_index(other);
    return true;
}

static void close_parts(ClassSource *other) {
    parts_close(&other->parts);
    index_store_close(other->indexes);
    arena_free(&other->arena);
}

bool class_source_read(const SourceSettings *settings, const char *path, Arena *arena,
                       TextList *names, Error *error) {
    ClassSource other = {0};
    bool ok =
        open_parts(&other, settings, path, true, error) && take_names(&other, arena, names, error);
    close_parts(&other);
    return ok;
}

/* Text, or what is in no format at all: the reader of class files can say what is wrong with it. */
static bool may_be_class_file(const Probe *probe) {
    Error unwanted;
    return LIST_FORMAT.probe(probe) ||
           (!compression_of(probe->head) && !format_of(probe, &unwanted));
}

/* Text past a class file's limit is read only if its start shows it to be a list. */
static bool is_worth_opening(const Probe *probe, const SourceSettings *settings) {
    bool is_list = settings->path != NULL;
    for (size_t i = 0; !is_list && image_extension(i); i++)
        is_list = strcasestr((const char *)probe->head.data, image_extension(i));
    return is_list || probe->facts.size <= LIMIT_SETTINGS_BYTES;
}

/* Leaves `names` empty where --classes is a class file. A pipe is left unread. */
static bool read_if_data_set(const SourceSettings *settings, Arena *arena, TextList *names,
                             Error *error) {
    ClassSource other = {0};
    uint8_t *head = arena_calloc(&other.arena, FILE_HEAD_SIZE + 1, 1);
    Probe probe = {.path = settings->classes, .head = {head, 0}};
    Error unwanted; /* it may be a pattern; if not, opening it gives the cause */
    bool is_file = file_probe(probe.path, source_timeout(settings), &probe.facts, head,
                              &probe.head.size, &unwanted) &&
                   !probe.facts.is_folder;
    bool ok = true;
    if (!is_file || (probe.head.size && !may_be_class_file(&probe)))
        ok = open_parts(&other, settings, probe.path, false, error) &&
             take_names(&other, arena, names, error);
    else if (probe.head.size && is_worth_opening(&probe, settings) &&
             open_parts(&other, settings, probe.path, true, &unwanted) && is_surely_data(&other))
        ok = take_names(&other, arena, names, error);
    close_parts(&other);
    return ok || FAIL_IN(error, "--classes");
}

bool class_map_read(const SourceSettings *settings, const NameTable *wanted, Arena *arena,
                    ClassMap *map, Error *error) {
    TextList names = {0};
    return read_if_data_set(settings, arena, &names, error) &&
           class_map_make(settings, names, wanted, arena, map, error);
}
