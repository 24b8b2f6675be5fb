/* JPEGImages/KEY.jpg has its objects in Annotations/KEY.xml, and ImageSets/Main/SPLIT.txt lists
 * keys. Every annotation is read for any split, so that all number their classes alike. */
#include "source/labelled/voc.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/text_file.h"
#include "source/formats.h"
#include "source/labelled/label_files.h"
#include "source/labelled/voc_xml.h"
#include "source/repository.h"

#define SETS "ImageSets/"

/* What an annotation file gave. */
typedef struct {
    size_t first, count; /* of Voc.objects */
    Size stated;
    const Error *fault;
} Annotation;

typedef struct {
    const char *source;
    const SourceSettings *settings;
    Bytes root, image_folder, label_folder; /* each is empty, or ends with a slash */
    FolderFiles found, labels;
    NameTable image_keys, label_keys; /* paths below their folders, less the extension */
    const char **image_paths;         /* by key */
    LabelFile *files;                 /* likewise */
    Buffer rows;                      /* const char *: an image's path */
    bool is_listed;

    Annotation *annotations;
    Buffer objects; /* VocObject */
    NameTable names;
    Arena arena;
} Voc;

static bool names_xml(const char *path) {
    return text_ends_with(bytes_of_text(path), ".xml");
}

bool voc_root_fits(const char *folder) {
    char *images = must_format("%s/JPEGImages/", folder);
    char *labels = must_format("%s/Annotations", folder);
    DIR *listing = path_exists(images) ? opendir(labels) : NULL;
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) && !names_xml(entry->d_name))
        continue;
    if (listing)
        closedir(listing);
    free(images);
    free(labels);
    return entry != NULL;
}

static const char *below(Voc *voc, Bytes folder, const char *name) {
    return path_join(&voc->arena, folder, bytes_of_text(name));
}

/* Labelling tools leave each file beside its image. */
static Bytes find_folder(Voc *voc, const char *const *names) {
    while (*names && !path_is_folder(below(voc, voc->root, *names), voc->settings))
        names++;
    return *names ? bytes_of_text(below(voc, voc->root, *names)) : voc->root;
}

static Bytes key_of(const char *path, Bytes folder) {
    return path_stem(bytes_after(bytes_of_text(path), folder.size));
}

static void make_keys(Voc *voc, TextList images, TextList labels) {
    names_sort(images.items, images.count);
    names_sort(labels.items, labels.count);
    voc->image_paths = arena_calloc(&voc->arena, images.count, sizeof *voc->image_paths);
    for (size_t i = 0; i < images.count; i++) {
        size_t key = name_table_add(&voc->image_keys, key_of(images.items[i], voc->image_folder));
        voc->image_paths[key] = voc->image_paths[key] ?: images.items[i];
    }
    voc->files = arena_calloc(&voc->arena, labels.count, sizeof *voc->files);
    for (size_t i = 0; i < labels.count; i++) {
        if (names_xml(labels.items[i]))
            voc->files[name_table_add(&voc->label_keys, key_of(labels.items[i], voc->label_folder))]
                .path = labels.items[i];
    }
}

static bool find_files(Voc *voc, Error *error) {
    Arena *arena = &voc->arena;
    voc->root = bytes_of_text(path_tidy(path_join(arena, bytes_of_text(voc->source), (Bytes){0})));
    voc->image_folder = find_folder(voc, (const char *[]){"JPEGImages/", "images/", NULL});
    voc->label_folder = find_folder(voc, (const char *[]){"Annotations/", "annotations/", NULL});
    bool are_apart = voc->label_folder.size > voc->root.size;
    voc->label_folder = are_apart ? voc->label_folder : voc->image_folder;
    if (!folder_files_add(below(voc, voc->image_folder, ""), voc->settings, arena, &voc->found,
                          error) ||
        (are_apart && !folder_files_add(below(voc, voc->label_folder, ""), voc->settings, arena,
                                        &voc->labels, error)))
        return false;
    make_keys(voc, paths_in(&voc->found.images),
              paths_in(are_apart ? &voc->labels.others : &voc->found.others));
    return voc->image_keys.count ||
           FAIL(error, ERROR_DATA, "%s: holds no images; Pascal VOC has them in JPEGImages",
                voc->source);
}

/* A row is a key. Some tools write its file's path, and the lists of one class add 1, 0 or -1. */
static const char *image_of_row(Voc *voc, Bytes row) {
    char *text = arena_text(&voc->arena, row);
    path_use_slashes(text);
    Bytes whole = bytes_of_text(text), word = {whole.data, strcspn(text, " \t")};
    Bytes keys[] = {whole, path_stem(whole), path_stem(path_name(whole)), word,
                    path_stem(path_name(word))};
    int64_t flag;
    Bytes rest = text_trim(bytes_after(whole, word.size));
    bool has_more = text_to_integer(rest, &flag) || text_ends_with(rest, ".xml");
    bool has_extension = path_names_image(whole) || names_xml(text);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t key = name_table_find(&voc->image_keys, keys[i]);
        bool applies = i == 0 || (has_more ? i > 2 : has_extension && i <= 2);
        if (applies && key != NAME_ABSENT)
            return voc->image_paths[key];
    }
    return *text == '#' ? NULL
                        : arena_format(&voc->arena, "%.*s%.*s.jpg", BYTES_ARG(voc->image_folder),
                                       BYTES_ARG(has_more ? word : whole));
}

static bool add_listed(Voc *voc, const char *list, Error *error) {
    Buffer text = {0};
    TextRequest request = text_of_data(source_timeout(voc->settings));
    request.encoding = voc->settings->encoding;
    request.quiet = voc->settings->quiet;
    voc->is_listed = text_file_read(list, request, &text, error);
    Lines lines = {.rest = buffer_bytes(&text)};
    for (Bytes line; lines_next(&lines, &line);) {
        const char *image = text_trim(line).size ? image_of_row(voc, text_trim(line)) : NULL;
        if (image)
            paths_add(&voc->rows, image);
    }
    buffer_free(&text);
    return voc->is_listed &&
           (voc->rows.size || FAIL(error, ERROR_DATA, "%s: lists no images", list));
}

/* The names of the lists in ImageSets/Main, the usual ones first. */
static TextList find_lists(Voc *voc) {
    Scan scan = {0};
    Error unwanted;
    bool has_lists = scan_root(&scan, below(voc, voc->root, SETS "Main"), NOT_AN_IMAGE_NAME,
                               source_timeout(voc->settings), &unwanted);
    const Listing *top = has_lists ? scan_listing(&scan, 0) : &(Listing){0};
    TextList lists = {arena_calloc(&voc->arena, top->file_count, sizeof(char *)), 0};
    for (int of_one_class = 0; of_one_class < 2; of_one_class++) {
        for (size_t i = 0; i < top->file_count; i++) {
            Bytes name = bytes_of_text(top->files[i]);
            if (text_ends_with(name, ".txt") &&
                (strchr(top->files[i], '_') != NULL) == of_one_class)
                lists.items[lists.count++] = arena_text(&voc->arena, path_stem(name));
        }
    }
    scan_free(&scan);
    return lists;
}

/* Without lists, as in Roboflow's exports, a split is a folder of images. */
static bool add_folder(Voc *voc, const char *split, Error *error) {
    TextList images = paths_in(&voc->found.images);
    NameTable tops = {0};
    for (size_t i = 0; i < images.count; i++) {
        Bytes key = key_of(images.items[i], voc->image_folder);
        if (path_folder(key).size)
            name_table_add(&tops, path_top(key));
    }
    const char *packed = (const char *)tops.text.data;
    TextList names = {names_unpack(&packed, tops.count, &voc->arena), tops.count};
    size_t found;
    bool ok = names.count ? repository_find_split(voc->source, names, split, &found, error)
                          : FAIL(error, ERROR_USAGE, "%s: has no " SETS "Main/%s.txt for --split",
                                 voc->source, split);
    for (size_t i = 0; ok && i < images.count; i++) {
        Bytes key = key_of(images.items[i], voc->image_folder);
        if (path_folder(key).size && bytes_are(path_top(key), names.items[found]))
            paths_add(&voc->rows, images.items[i]);
    }
    name_table_free(&tops);
    return ok;
}

static bool choose_rows(Voc *voc, Error *error) {
    const char *split = voc->settings->split;
    TextList lists = find_lists(voc);
    if (!split) {
        buffer_append(&voc->rows, voc->found.images.data, voc->found.images.size);
        if (lists.count && !voc->settings->quiet)
            notice("%s: all %zu images are read; --split takes one of the lists in " SETS "Main",
                   voc->source, paths_in(&voc->rows).count);
        return true;
    }
    bool names_folder = strchr(split, '/') != NULL;
    size_t found;
    if (!names_folder && !lists.count)
        return add_folder(voc, split, error);
    return (names_folder || repository_find_split(voc->source, lists, split, &found, error)) &&
           add_listed(voc,
                      arena_format(&voc->arena, "%.*s" SETS "%s%s.txt", BYTES_ARG(voc->root),
                                   names_folder ? "" : "Main/",
                                   names_folder ? split : lists.items[found]),
                      error);
}

static void add_annotation(void *context, size_t number, Bytes file, const Error *unread) {
    Voc *voc = context;
    Annotation *annotation = &voc->annotations[number];
    annotation->first = voc->objects.size / sizeof(VocObject);
    Error fault;
    if (unread || !(voc_xml_parse(file, &voc->names, &voc->objects, &annotation->stated, &fault) ||
                    FAIL_IN(&fault, "%s", voc->files[number].path)))
        annotation->fault =
            memcpy(arena_alloc(&voc->arena, sizeof fault), unread ?: &fault, sizeof fault);
    annotation->count = voc->objects.size / sizeof(VocObject) - annotation->first;
}

static void add_objects(const Voc *voc, Annotation annotation, const size_t *classes,
                        TableBuilder *table) {
    Buffer boxes = {0}, details = {0};
    for (size_t i = 0; i < annotation.count; i++) {
        VocObject object = ((const VocObject *)voc->objects.data)[annotation.first + i];
        object.box.label = (int64_t)classes[object.box.label];
        buffer_append(&boxes, &object.box, sizeof object.box);
        details_pack(&details, &(ObjectDetails){.is_difficult = object.is_difficult});
    }
    table_add_boxes_on(table, (const Box *)boxes.data, annotation.count, annotation.stated);
    table_add_details(table, buffer_bytes(&details));
    buffer_free(&boxes);
    buffer_free(&details);
}

/* An image that a list names must have its file, while a folder may hold unlabelled ones. */
static void add_rows(const Voc *voc, const size_t *classes, TableBuilder *table) {
    TextList rows = paths_in(&voc->rows);
    size_t missing = 0;
    const char *example = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        table_add_row(table, bytes_of_text(rows.items[i] + voc->root.size));
        Bytes key = key_of(rows.items[i], voc->image_folder);
        size_t number = name_table_find(&voc->label_keys, key);
        Annotation annotation = number == NAME_ABSENT ? (Annotation){0} : voc->annotations[number];
        Error fault;
        if (number == NAME_ABSENT && voc->is_listed && table->has_boxes) {
            error_set(&fault, ERROR_DATA, "%.*s%.*s.xml: is missing", BYTES_ARG(voc->label_folder),
                      BYTES_ARG(key));
            annotation.fault = &fault;
        } else if (number == NAME_ABSENT && !missing++) {
            example = rows.items[i] + voc->root.size;
        }
        if (annotation.fault)
            label_fault_add(table, voc->root, annotation.fault);
        else
            add_objects(voc, annotation, classes, table);
    }
    if (!table->has_boxes)
        TABLE_NOTICE(table, "has no XML files in Annotations, so there are no boxes");
    else if (missing)
        TABLE_NOTICE(table, "%zu of %zu images have no XML file, and so no objects, such as %s",
                     missing, rows.count, example);
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    Voc *voc = opening->own;
    size_t count = voc->label_keys.count;
    voc->annotations = arena_calloc(&voc->arena, count, sizeof *voc->annotations);
    if (!label_files_read(voc->settings, voc->files, count, add_annotation, voc, error))
        return false;
    size_t *classes = name_table_sort(&voc->names);
    table->has_boxes = count > 0;
    table->objects.details = DETAIL_BIT(DETAIL_DIFFICULT);
    buffer_append(&table->class_names, voc->names.text.data, voc->names.text.size);
    add_rows(voc, classes, table);
    free(classes);
    return true;
}

static uint64_t hash_names(const Voc *voc) {
    uint64_t hash =
        hash_bytes(voc->label_keys.text.data, voc->label_keys.text.size, voc->is_listed);
    TextList rows = paths_in(&voc->rows);
    for (size_t i = 0; i < rows.count; i++) {
        const char *key = rows.items[i] + voc->root.size;
        hash = hash_bytes(key, strlen(key) + 1, hash);
    }
    return hash;
}

/* The table keeps them as one Bytes: each path, and a NUL. */
static void keep_lone_labels(const Voc *voc, SampleTable *table) {
    Buffer paths = {0};
    for (size_t i = 0; i < voc->label_keys.count; i++) {
        Bytes key = bytes_of_text(name_table_get(&voc->label_keys, i));
        if (name_table_find(&voc->image_keys, key) == NAME_ABSENT)
            buffer_append(&paths, voc->files[i].path, strlen(voc->files[i].path) + 1);
    }
    Bytes *kept = table->own = arena_alloc(&table->arena, sizeof *kept);
    *kept = arena_copy(&table->arena, buffer_bytes(&paths));
    buffer_free(&paths);
}

static void list_lone_labels(const Part *part, Buffer *paths) {
    const Bytes *kept = ((const SampleTable *)part->state)->own;
    buffer_append(paths, kept->data, kept->size);
}

static bool open_found(Voc *voc, const PartRequest *request, Part *part, Error *error) {
    TableRecipe recipe = {VOC_FORMAT.name, build_table, hash_names(voc), &voc->root, voc};
    if (!label_files_stamp(request, voc->files, voc->label_keys.count, &recipe.stamp, error) ||
        !table_open_by(request, &recipe, part, error))
        return false;
    SampleTable *table = part->state;
    keep_lone_labels(voc, table);
    part->info.left_out = folder_files_left_out(&voc->found, &table->arena);
    part->info.boxes_are_optional = !request->settings->format;
    return true;
}

static bool open_voc(const PartRequest *request, Part *part, Error *error) {
    if (!request->probe->facts.is_folder)
        return FAIL(error, ERROR_USAGE,
                    "%s: --format voc takes the folder that holds JPEGImages and Annotations",
                    request->probe->path);
    Voc voc = {.source = request->probe->path, .settings = request->settings};
    bool ok = label_files_refuse_columns(request, error) && find_files(&voc, error) &&
              choose_rows(&voc, error) && open_found(&voc, request, part, error);
    folder_files_free(&voc.found);
    folder_files_free(&voc.labels);
    name_table_free(&voc.image_keys);
    name_table_free(&voc.label_keys);
    name_table_free(&voc.names);
    buffer_free(&voc.rows);
    buffer_free(&voc.objects);
    arena_free(&voc.arena);
    return ok;
}

static bool probe_voc(const Probe *probe) {
    return probe->facts.is_folder && voc_root_fits(probe->path);
}

const SourceFormat VOC_FORMAT = {"voc",
                                 probe_voc,
                                 open_voc,
                                 FINDS_TABLE_ROWS,
                                 .parse = label_table_parse,
                                 .list_lone_labels = list_lone_labels,
                                 .has_own_splits = true};
