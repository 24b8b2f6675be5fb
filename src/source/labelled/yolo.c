/* YOLO's data sets: images/NAME.jpg has its objects in labels/NAME.txt. */
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/name_table.h"
#include "base/text.h"
#include "source/formats.h"
#include "source/labelled/yolo_images.h"
#include "source/labelled/yolo_rows.h"
#include "source/repository.h"

#define IMAGES "/images/"

typedef struct {
    YoloImages set;
    size_t count;
    const char **keys;
    LabelFile *files;
    YoloRows rows;
    TableBuilder *table;
} Yolo;

/* Where the last folder named images starts in `folder`, or NULL. */
static const char *find_images(const char *folder) {
    const char *last = strncmp(folder, &IMAGES[1], strlen(IMAGES) - 1) == 0 ? folder : NULL;
    for (const char *at = folder; (at = strstr(at, IMAGES)); at++)
        last = at + 1;
    return last;
}

/* `folder` is empty or ends with a slash, as the result does. */
static const char *label_folder(const char *folder, Arena *arena) {
    const char *images = find_images(folder);
    char *here = images || strstr(folder, "../") ? NULL : getcwd(NULL, 0);
    const char *whole = path_join(arena, bytes_of_text(here ?: ""), bytes_of_text(folder));
    free(here);
    images = find_images(whole);
    return images ? arena_format(arena, "%.*slabels%s", (int)(images - whole), whole,
                                 strchr(images, '/'))
                  : folder;
}

static uint64_t name_files(Yolo *yolo) {
    Arena *arena = &yolo->set.arena;
    TextList images = paths_in(&yolo->set.found.images);
    yolo->count = images.count;
    yolo->keys = arena_calloc(arena, images.count, sizeof *yolo->keys);
    yolo->files = arena_calloc(arena, images.count, sizeof *yolo->files);
    uint64_t hash = yolo->set.data_hash;
    Bytes folder = {0};
    const char *labels = NULL;
    for (size_t i = 0; i < images.count; i++) {
        Bytes path = bytes_of_text(images.items[i]);
        if (!labels || !bytes_equal(folder, path_folder(path)))
            labels = label_folder(arena_text(arena, folder = path_folder(path)), arena);
        yolo->files[i].path =
            arena_format(arena, "%s%.*s.txt", labels, BYTES_ARG(path_stem(path_name(path))));
        yolo->keys[i] = path_from_root(yolo->set.root, images.items[i], arena);
        hash = hash_bytes(yolo->keys[i], strlen(yolo->keys[i]) + 1, hash);
    }
    return hash;
}

static void add_row(void *context, size_t number, Bytes file, const Error *unread) {
    Yolo *yolo = context;
    YoloRows *rows = &yolo->rows;
    TableBuilder *table = yolo->table;
    table_add_row(table, bytes_of_text(yolo->keys[number]));
    Error fault;
    if (unread ||
        !(yolo_rows_parse(rows, file, &fault) || FAIL_IN(&fault, "%s", yolo->files[number].path))) {
        label_fault_add(table, yolo->set.root, unread ?: &fault);
        return;
    }
    table_add_boxes(table, (const Box *)rows->boxes.data, rows->boxes.size / sizeof(Box), true);
    table_add_details(table, buffer_bytes(&rows->details));
    table->fingerprint = hash_bytes(rows->details.data, rows->details.size, table->fingerprint);
    table->objects.details |= rows->has_polygons ? DETAIL_BIT(DETAIL_OUTLINE) : 0;
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    Yolo *yolo = opening->own;
    const DataYaml *data = yolo->rows.data = &yolo->set.data;
    yolo->table = table;
    table->has_boxes = true;
    table->class_count = data->class_count;
    for (size_t i = 0; data->names && i < data->class_count; i++)
        buffer_append(&table->class_names, data->names[i], strlen(data->names[i]) + 1);
    table->objects.details = data->point_count ? DETAIL_BIT(DETAIL_POINTS) : 0;
    table->objects.point_count = data->point_count;
    if (data->flips)
        buffer_append(&table->flip_order, data->flips, data->point_count * sizeof *data->flips);
    return label_files_read(opening->settings, yolo->files, yolo->count, add_row, yolo, error);
}

static void tell_of_missing(const Yolo *yolo, const char *source) {
    size_t missing = 0, first = 0;
    for (size_t i = 0; i < yolo->count; i++) {
        if (!yolo->files[i].exists && !missing++)
            first = i;
    }
    if (missing == yolo->count)
        notice("%s: none of its %zu images has a label file, so there are no objects; that of %s "
               "was sought at %s",
               source, missing, yolo->keys[first], yolo->files[first].path);
    else if (missing)
        notice("%s: %zu of %zu images have no label file, and so no objects, such as %s", source,
               missing, yolo->count, yolo->keys[first]);
}

static bool open_found(Yolo *yolo, const PartRequest *request, Part *part, Error *error) {
    TableRecipe recipe = {YOLO_FORMAT.name, build_table, name_files(yolo), &yolo->set.root, yolo};
    if (!label_files_stamp(request, yolo->files, yolo->count, &recipe.stamp, error) ||
        !table_open_by(request, &recipe, part, error))
        return false;
    SampleTable *table = part->state;
    part->info.left_out = folder_files_left_out(&yolo->set.found, &table->arena);
    if (!request->settings->quiet)
        tell_of_missing(yolo, request->probe->path);
    return true;
}

static bool open_yolo(const PartRequest *request, Part *part, Error *error) {
    Yolo yolo = {0};
    bool ok = label_files_refuse_columns(request, error) &&
              yolo_images_find(request, &yolo.set, error) &&
              open_found(&yolo, request, part, error);
    yolo_images_free(&yolo.set);
    yolo_rows_free(&yolo.rows);
    return ok;
}

/* Tools put their names, notes and lists of images among the labels. */
static bool names_label_file(const char *name, Arena *arena) {
    const char *stem = arena_text(arena, path_stem(bytes_of_text(name)));
    return text_ends_with(bytes_of_text(name), ".txt") && strcmp(stem, "classes") != 0 &&
           strncmp(stem, "README", strlen("README")) != 0 && !repository_is_usual_split(stem);
}

static const Listing *list_folder(Scan *scan, const char *folder, const SourceSettings *settings) {
    Error unwanted;
    return scan_root(scan, *folder ? folder : ".", NOT_AN_IMAGE_NAME, source_timeout(settings),
                     &unwanted)
               ? scan_listing(scan, 0)
               : NULL;
}

/* The whole folder counts, since a list may take only some of its images. */
static void add_lone_labels(const char *folder, const SourceSettings *settings, Buffer *paths) {
    Scan own = {0}, other = {0};
    const char *labels = label_folder(folder, &own.arena);
    const Listing *images = list_folder(&own, folder, settings);
    const Listing *files = images ? list_folder(&other, labels, settings) : NULL;
    NameTable stems = {0};
    for (size_t i = 0; files && i < images->file_count; i++) {
        if (path_names_sample(bytes_of_text(images->files[i]), true))
            name_table_add(&stems, path_stem(bytes_of_text(images->files[i])));
    }
    for (size_t i = 0; files && i < files->file_count; i++) {
        if (name_table_find(&stems, path_stem(bytes_of_text(files->files[i]))) == NAME_ABSENT &&
            names_label_file(files->files[i], &own.arena))
            buffer_format(paths, "%s%s%c", labels, files->files[i], '\0');
    }
    name_table_free(&stems);
    scan_free(&own);
    scan_free(&other);
}

static void list_lone_labels(const Part *part, Buffer *paths) {
    const SampleTable *table = part->state;
    NameTable folders = {0};
    Arena arena = {0};
    for (uint64_t row = 0; row < part->info.count; row++, arena_reset(&arena))
        name_table_add(&folders, path_folder(bytes_of_text(table_name_row(part, row, &arena))));
    for (size_t i = 0; i < folders.count; i++)
        add_lone_labels(name_table_get(&folders, i), table->settings, paths);
    name_table_free(&folders);
    arena_free(&arena);
}

const SourceFormat YOLO_FORMAT = {"yolo",
                                  probe_data_yaml,
                                  open_yolo,
                                  FINDS_TABLE_ROWS,
                                  .parse = label_table_parse,
                                  .list_lone_labels = list_lone_labels,
                                  .has_own_splits = true};
