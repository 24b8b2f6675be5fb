/* Class folders, flat folders, and image files that are named one by one. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel_try.h"
#include "io/path.h"
#include "source/folder/scan.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/label_option.h"

/* The rows that lie in one folder. */
typedef struct {
    uint64_t first_row;
    int64_t label;
    const Listing *listing;
} Run;

typedef struct {
    const char *root;
    Patience patience;
    Scan top;
    const char **class_names;
    Scan *classes;
    size_t class_count;
    ImageName least; /* in class folders */
    Buffer runs;     /* Run */
} Folder;

static void add_runs(Folder *folder, const Scan *scan, int64_t label, SourceInfo *info) {
    for (size_t i = 0; i < scan_listing_count(scan); i++) {
        const Listing *listing = scan_listing(scan, i);
        if (listing->file_count == 0)
            continue;
        buffer_append(&folder->runs, &(Run){info->count, label, listing}, sizeof(Run));
        info->count += listing->file_count;
        info->fingerprint = hash_bytes(listing->path, strlen(listing->path), info->fingerprint);
        for (size_t j = 0; j < listing->file_count; j++)
            info->fingerprint =
                hash_bytes(listing->files[j], strlen(listing->files[j]), info->fingerprint);
    }
}

static bool scan_class(void *context, size_t number, Error *error) {
    Folder *folder = context;
    scan_free(&folder->classes[number]);
    return scan_tree(&folder->classes[number], folder->root, folder->class_names[number],
                     folder->least, folder->patience, error);
}

/* The counts of all class folders together. */
static Scan sum_classes(const Folder *folder) {
    Scan sum = {0};
    for (size_t i = 0; i < folder->class_count; i++) {
        const Scan *scan = &folder->classes[i];
        sum.image_count += scan->image_count;
        sum.passed_over += scan->passed_over;
        sum.rare_images += scan->rare_images;
        sum.example = sum.example ? sum.example : scan->example;
    }
    return sum;
}

/* A folder of masks beside the images would otherwise be a class of them. */
static void drop_mask_folder(Folder *folder, const char *template) {
    Listing *top = scan_listing(&folder->top, 0);
    Arena *arena = &folder->top.arena;
    Bytes masks = path_folder((Bytes){(const uint8_t *)template, strcspn(template, "{")});
    const char *from_here = arena_text(arena, masks);
    const char *from_root = path_join(arena, bytes_of_text(folder->root), masks);
    size_t kept = 0;
    for (size_t i = 0; i < top->folder_count; i++) {
        char *path = path_join(arena, bytes_of_text(folder->root), bytes_of_text(top->folders[i]));
        if (!paths_are_one(path, from_here) && !paths_are_one(path, from_root))
            top->folders[kept++] = top->folders[i];
    }
    top->folder_count = kept;
}

/* Rare image names are left out as ImageFolder leaves them, unless there is nothing else. */
static bool scan_classes(Folder *folder, Error *error) {
    const Listing *top = scan_listing(&folder->top, 0);
    folder->class_names = top->folders;
    folder->class_count = top->folder_count;
    folder->classes = must_calloc(folder->class_count, sizeof(Scan));
    folder->least = USUAL_IMAGE_NAME;
    if (!parallel_try(folder->class_count, scan_class, folder, error))
        return false;
    Scan sum = sum_classes(folder);
    if (sum.image_count || folder->top.image_count || !sum.rare_images)
        return true;
    folder->least = RARE_IMAGE_NAME;
    return parallel_try(folder->class_count, scan_class, folder, error);
}

/* A data set's top folder opens without complaint, and would train on its splits as labels. */
static void warn_of_top_folder(const Folder *folder) {
    static const char *const PARTS[] = {"train", "train20[0-9][0-9]", "training", "JPEGImages"};
    enum { MOST_PARTS = 6 };
    for (size_t i = 0; folder->class_count <= MOST_PARTS && i < folder->class_count; i++) {
        for (size_t part = 0; part < COUNT_OF(PARTS); part++) {
            if (fnmatch(PARTS[part], folder->class_names[i], FNM_CASEFOLD) != 0)
                continue;
            notice("%s: its folders are read as classes, but %s looks like a part of a data set; "
                   "if it is, give that folder, or the file of its labels",
                   folder->root, folder->class_names[i]);
            return;
        }
    }
}

static void use_classes(Folder *folder, const Settings *settings, SourceInfo *info) {
    info->label_kind = LABEL_CLASS;
    info->class_count = folder->class_count;
    info->class_names = folder->class_names;
    size_t empty = 0;
    const char *example = NULL;
    for (size_t i = 0; i < folder->class_count; i++) {
        add_runs(folder, &folder->classes[i], (int64_t)i, info);
        if (folder->classes[i].image_count == 0 && empty++ == 0)
            example = folder->class_names[i];
    }
    if (!settings->quiet && !labels_are_off(settings) && !settings->mask)
        warn_of_top_folder(folder);
    if (empty && !settings->quiet)
        notice("%s: %zu of %zu class folders have no images, such as %s; they keep their numbers",
               folder->root, empty, folder->class_count, example);
}

static bool index_folder(Folder *folder, const Settings *settings, SourceInfo *info, Error *error) {
    if (!scan_root(&folder->top, folder->root, RARE_IMAGE_NAME, folder->patience, error))
        return false;
    if (settings->mask)
        drop_mask_folder(folder, settings->mask);
    if (!scan_classes(folder, error))
        return false;
    Scan sum = sum_classes(folder);
    uint64_t passed_over = sum.passed_over + folder->top.passed_over;
    const char *example = folder->top.example ? folder->top.example : sum.example;
    const char *reason = "not named as images";
    if (sum.image_count == 0) {
        add_runs(folder, &folder->top, 0, info);
    } else {
        use_classes(folder, settings, info);
        if (folder->top.image_count) {
            passed_over += folder->top.image_count;
            example = scan_listing(&folder->top, 0)->files[0];
            reason = "outside the class folders, or not named as images";
        } else if (sum.rare_images) {
            reason = "not named as the images that ImageFolder takes";
        }
    }
    if (info->count == 0 && passed_over)
        return FAIL(error, ERROR_DATA,
                    "%s: holds no images, only other files such as %s; to read lists or "
                    "containers, name those files, or a pattern that matches them",
                    folder->root, example);
    if (info->count == 0)
        return FAIL(error, ERROR_DATA,
                    "%s: holds no images; give a folder of images, or of class folders",
                    folder->root);
    if (passed_over && !settings->quiet)
        notice("%s: passed over %" PRIu64 " file%s (%s), such as %s", folder->root, passed_over,
               passed_over == 1 ? "" : "s", reason, example);
    return true;
}

static void close_folder(Part *part) {
    Folder *folder = part->state;
    for (size_t i = 0; i < folder->class_count; i++)
        scan_free(&folder->classes[i]);
    free(folder->classes);
    scan_free(&folder->top);
    buffer_free(&folder->runs);
    free(folder);
}

static bool refuse_fields(const PartRequest *request, Error *error) {
    const Emit *emit = &request->settings->emit;
    return emit->field_count == 0 ||
           FAIL(error, ERROR_USAGE,
                "--emit: %s has no column '%s'; plain images offer key, crop, size and bytes",
                request->probe->path, emit->fields[0].column);
}

static bool probe_folder(const Probe *probe) {
    return probe->facts.is_folder;
}

static bool open_folder(const PartRequest *request, Part *part, Error *error) {
    if (!refuse_fields(request, error))
        return false;
    Folder *folder = part->state = NEW(Folder);
    folder->root = request->probe->path;
    folder->patience = patience_of(request->settings);
    if (index_folder(folder, request->settings, &part->info, error))
        return true;
    close_folder(part);
    return false;
}

static bool probe_image(const Probe *probe) {
    return !probe->is_gzipped &&
           (image_has_signature(probe->head) || path_names_image(bytes_of_text(probe->path)));
}

/* The root of loose files is the deepest folder that holds them all. */
static bool open_images(const PartRequest *request, Part *part, Error *error) {
    if (!refuse_fields(request, error))
        return false;
    TextList files = request->files;
    Bytes root = path_folder(bytes_of_text(files.items[0]));
    for (size_t i = 1; i < files.count; i++) {
        while (!bytes_start_with(bytes_of_text(files.items[i]), root.data, root.size))
            root = path_folder((Bytes){root.data, root.size - 1});
    }
    Folder *folder = part->state = NEW(Folder);
    Arena *arena = &folder->top.arena;
    folder->root = arena_text(arena, root);
    Listing listing = {.path = "", .file_count = files.count};
    listing.files = arena_alloc(arena, files.count * sizeof *listing.files);
    for (size_t i = 0; i < files.count; i++)
        listing.files[i] = files.items[i] + root.size;
    buffer_append(&folder->top.listings, &listing, sizeof listing);
    add_runs(folder, &folder->top, 0, &part->info);
    return true;
}

static const Run *run_of(const Part *part, uint64_t row) {
    const Folder *folder = part->state;
    const Run *run = (const Run *)folder->runs.data;
    for (size_t count = folder->runs.size / sizeof *run; count > 1; count -= count / 2) {
        if (run[count / 2].first_row <= row)
            run += count / 2;
    }
    return run;
}

static Bytes key_of(const Part *part, uint64_t row, Arena *arena) {
    const Run *run = run_of(part, row);
    const char *name = run->listing->files[row - run->first_row];
    return bytes_of_text(path_join(arena, bytes_of_text(run->listing->path), bytes_of_text(name)));
}

static const char *name_row(const Part *part, uint64_t row, Arena *arena) {
    const Folder *folder = part->state;
    return path_join(arena, bytes_of_text(folder->root), key_of(part, row, arena));
}

static Extent locate(const Part *part, uint64_t row, Arena *arena) {
    return (Extent){.path = name_row(part, row, arena), .size = EXTENT_WHOLE_FILE};
}

static int64_t class_of(const Part *part, uint64_t row) {
    return run_of(part, row)->label;
}

static bool parse(const Part *part, uint64_t row, Bytes record, Arena *arena, Sample *sample,
                  Error *error) {
    (void)error;
    sample->key = key_of(part, row, arena);
    sample->data = record;
    sample->label = class_of(part, row);
    return true;
}

#define READS_FOLDER_ROWS                                                                          \
    .close = close_folder, .locate = locate, .parse = parse, .name_row = name_row,                 \
    .key_of = key_of, .class_of = class_of

const SourceFormat FOLDER_FORMAT = {"folder", probe_folder, open_folder, READS_FOLDER_ROWS};
const SourceFormat IMAGES_FORMAT = {"images", probe_image, open_images, READS_FOLDER_ROWS};
