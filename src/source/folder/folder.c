/* Class folders, flat folders, and image files that are named one by one. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "base/parallel_try.h"
#include "io/path.h"
#include "source/folder/captions.h"
#include "source/folder/field_files.h"
#include "source/folder/remarks.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/label_option.h"

/* The rows that lie in one folder. */
typedef struct {
    uint64_t first_row;
    int64_t label;
    const Listing *listing;
} FolderRun;

typedef struct {
    const char *root;
    Timeout timeout;
    Scan top;
    const char **class_names;
    Scan *classes;
    size_t class_count;
    ImageName least; /* in class folders */
    Buffer runs;     /* FolderRun */
    PassedOver passed_over;
    const SourceSettings *settings;
    bool is_kohya;
    size_t caption_count; /* the files that are left out of `passed_over`, where they are used */
} Folder;

static void add_runs(Folder *folder, const Scan *scan, int64_t label, SourceInfo *info) {
    for (size_t i = 0; i < scan_listing_count(scan); i++) {
        const Listing *listing = scan_listing(scan, i);
        if (listing->file_count == 0)
            continue;
        buffer_append(&folder->runs, &(FolderRun){info->count, label, listing}, sizeof(FolderRun));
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
    folder->classes[number].takes_npy = folder->top.takes_npy;
    return scan_tree(&folder->classes[number], folder->root, folder->class_names[number],
                     folder->least, folder->timeout, error);
}

/* The counts of all class folders together. */
static Scan sum_classes(const Folder *folder) {
    Scan sum = {0};
    for (size_t i = 0; i < folder->class_count; i++) {
        const Scan *scan = &folder->classes[i];
        sum.image_count += scan->image_count;
        sum.passed_over_count += scan->passed_over_count;
        sum.rare_images += scan->rare_images;
    }
    return sum;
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

static void add_passed_over(Folder *folder, const Scan *scan) {
    bool uses_captions = folder->is_kohya || folder->settings->column_count;
    const char *path = (const char *)scan->passed_over.data;
    for (uint64_t i = 0; i < scan->passed_over_count; i++, path += strlen(path) + 1) {
        if (uses_captions && path_names_caption(bytes_of_text(path)))
            folder->caption_count++;
        else
            folder->passed_over.paths[folder->passed_over.count++] = path;
    }
}

static void gather_passed_over(Folder *folder, const Scan *classes) {
    const Listing *top = scan_listing(&folder->top, 0);
    size_t loose = classes->image_count ? top->file_count : 0;
    size_t count = classes->passed_over_count + folder->top.passed_over_count + loose;
    PassedOver *files = &folder->passed_over;
    files->paths = arena_calloc(&folder->top.arena, count, sizeof *files->paths);
    for (size_t i = 0; i < loose; i++)
        files->paths[files->count++] = top->files[i];
    add_passed_over(folder, &folder->top);
    for (size_t i = 0; i < folder->class_count; i++)
        add_passed_over(folder, &folder->classes[i]);
    files->reason = loose ? "outside the class folders, or not named as images"
                    : classes->image_count && classes->rare_images
                        ? "not named as the images that ImageFolder takes"
                        : "not named as images";
}

static void use_classes(Folder *folder, const SourceSettings *settings, SourceInfo *info) {
    info->heeds_label = labels_are_folders(settings);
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
    if (!settings->quiet && !labels_are_off(settings) && !settings->field_count)
        remark_on_top_folder(folder->root, scan_listing(&folder->top, 0), &folder->passed_over);
    if (empty && !settings->quiet)
        notice("%s: %zu of %zu class folders have no images, such as %s; they keep their numbers",
               folder->root, empty, folder->class_count, example);
}

static bool index_folder(Folder *folder, const SourceSettings *settings, SourceInfo *info,
                         Error *error) {
    folder->top.takes_npy = settings->takes_npy;
    if (!scan_root(&folder->top, folder->root, RARE_IMAGE_NAME, folder->timeout, error))
        return false;
    field_files_drop_folders(&folder->top, folder->root, settings);
    if (!scan_classes(folder, error))
        return false;
    field_files_drop(&folder->top, folder->classes, &folder->class_count, folder->root, settings);
    Scan sum = sum_classes(folder);
    gather_passed_over(folder, &sum);
    if (sum.image_count)
        use_classes(folder, settings, info);
    else
        add_runs(folder, &folder->top, 0, info);
    if (info->count == 0)
        return fail_for_no_images(folder->root, &folder->passed_over, error);
    info->left_out = describe_passed_over(&folder->passed_over, &folder->top.arena);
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

static bool refuse_fields(const PartRequest *request, bool has_captions, Error *error) {
    const SourceSettings *settings = request->settings;
    for (int i = 0; i < settings->column_count; i++) {
        bool is_caption = strcmp(settings->columns[i], CAPTION_COLUMN) == 0;
        if (!is_caption || !has_captions)
            return FAIL(
                error, ERROR_USAGE,
                "%s: %s has no column '%s'%s; plain images offer key (the path below the "
                "folder), crop, size and bytes to --emit, and a path with {key} names a file",
                settings->column_options[i], request->probe->path, settings->columns[i],
                is_caption && request->probe->facts.is_folder ? ", nor .txt files beside its images"
                                                              : "");
    }
    return true;
}

/* Of a class folder, or without any of the folder itself. */
static FolderName kohya_name(const Folder *folder, const SourceInfo *info, int64_t label) {
    Bytes root = bytes_of_text(folder->root);
    while (root.size && root.data[root.size - 1] == '/')
        root.size--;
    return folder_name_parse(info->class_count ? bytes_of_text(folder->class_names[label])
                                               : path_name(root));
}

static void remark_on_repeats(const Folder *folder, const SourceInfo *info) {
    size_t plain = 0;
    while (plain < info->class_count && kohya_name(folder, info, (int64_t)plain).is_kohya)
        plain++;
    if (folder->is_kohya && plain < info->class_count)
        notice("%s: the name '%s' doesn't start with a number of repeats, as 10_name does, so it "
               "gets one",
               folder->root, folder->class_names[plain]);
    else if (!folder->is_kohya && plain && plain == info->class_count && !folder->settings->format)
        notice("%s: its folders are named like kohya's; for the repeats in their names, add "
               "--format kohya",
               folder->root);
}

static bool offer_captions(const PartRequest *request, Part *part, Error *error) {
    static const char *const COLUMNS[] = {CAPTION_COLUMN};
    const Folder *folder = part->state;
    if (!refuse_fields(request, folder->is_kohya || folder->caption_count, error))
        return false;
    part->info.has_repeats = folder->is_kohya;
    part->info.columns = COLUMNS;
    part->info.column_count = folder->is_kohya || folder->caption_count;
    if (part->info.column_count && !request->settings->quiet)
        remark_on_repeats(folder, &part->info);
    return true;
}

static bool probe_folder(const Probe *probe) {
    return probe->facts.is_folder;
}

static bool open_tree(const PartRequest *request, bool is_kohya, Part *part, Error *error) {
    if (!refuse_fields(request, true, error))
        return false;
    Folder *folder = part->state = NEW(Folder);
    *folder = (Folder){request->probe->path, source_timeout(request->settings),
                       .settings = request->settings, .is_kohya = is_kohya};
    if (index_folder(folder, request->settings, &part->info, error) &&
        offer_captions(request, part, error))
        return true;
    close_folder(part);
    return false;
}

static bool open_folder(const PartRequest *request, Part *part, Error *error) {
    return open_tree(request, false, part, error);
}

/* Only --format chooses it, since classes may be numbered so. */
static bool probe_kohya(const Probe *probe) {
    (void)probe;
    return false;
}

static bool open_kohya(const PartRequest *request, Part *part, Error *error) {
    return open_tree(request, true, part, error);
}

static bool probe_image(const Probe *probe) {
    return !probe->is_gzipped &&
           (image_has_signature(probe->head) || path_names_image(bytes_of_text(probe->path)));
}

/* Each file becomes a run of its own, since their order is the user's. */
static bool label_by_folders(Folder *folder, SourceInfo *info, Error *error) {
    TextList files = {scan_listing(&folder->top, 0)->files, info->count};
    Arena *arena = &folder->top.arena;
    Listing *listings = arena_calloc(arena, files.count, sizeof *listings);
    folder->runs.size = 0;
    FolderRun *runs = buffer_extend(&folder->runs, files.count * sizeof *runs);
    NameTable names = {0};
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i] - strlen(folder->root); /* as it was given */
        Bytes name = label_of_folder(bytes_of_text(path));
        if (name.size == 0) {
            name_table_free(&names);
            return FAIL(error, ERROR_USAGE, "--label: '%s' shows no folder to take its label from",
                        path);
        }
        listings[i] = (Listing){"", scan_listing(&folder->top, 0)->files + i, .file_count = 1};
        runs[i] = (FolderRun){i, (int64_t)name_table_add(&names, name), &listings[i]};
    }
    size_t *sorted = name_table_sort(&names);
    for (size_t i = 0; i < files.count; i++)
        runs[i].label = (int64_t)sorted[runs[i].label];
    const char *packed = arena_text(arena, buffer_bytes(&names.text));
    info->class_names = names_unpack(&packed, names.count, arena);
    info->class_count = names.count;
    info->label_kind = LABEL_CLASS;
    info->heeds_label = true;
    free(sorted);
    name_table_free(&names);
    return true;
}

/* The root of loose files is the deepest folder that holds them all. */
static bool open_images(const PartRequest *request, Part *part, Error *error) {
    if (!refuse_fields(request, false, error))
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
    field_files_drop(&folder->top, NULL, &folder->class_count, folder->root, request->settings);
    add_runs(folder, &folder->top, 0, &part->info);
    if (!labels_are_folders(request->settings) || label_by_folders(folder, &part->info, error))
        return true;
    close_folder(part);
    return false;
}

static const FolderRun *run_of(const Part *part, uint64_t row) {
    const Folder *folder = part->state;
    const FolderRun *run = (const FolderRun *)folder->runs.data;
    for (size_t count = folder->runs.size / sizeof *run; count > 1; count -= count / 2) {
        if (run[count / 2].first_row <= row)
            run += count / 2;
    }
    return run;
}

static Bytes key_of(const Part *part, uint64_t row, Arena *arena) {
    const FolderRun *run = run_of(part, row);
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

static bool parse(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                  Error *error) {
    const Folder *folder = part->state;
    sample->key = key_of(part, row, arena);
    sample->data = record;
    sample->label = class_of(part, row);
    if (!part->info.column_count || !folder->settings->column_count)
        return true;
    Bytes fallback =
        folder->is_kohya ? kohya_name(folder, &part->info, sample->label).caption : (Bytes){0};
    return caption_read(name_row(part, row, arena), fallback, folder->settings, arena,
                        &sample->fields[0], error);
}

static uint32_t repeats_of(const Part *part, uint64_t row) {
    return kohya_name(part->state, &part->info, class_of(part, row)).repeats;
}

static void list_passed_over(const Part *part, Buffer *paths) {
    const Folder *folder = part->state;
    const PassedOver *files = &folder->passed_over;
    Arena arena = {0};
    const char **sorted = arena_calloc(&arena, files->count, sizeof *sorted);
    for (size_t i = 0; i < files->count; i++)
        sorted[i] = path_join(&arena, bytes_of_text(folder->root), bytes_of_text(files->paths[i]));
    names_sort(sorted, files->count);
    for (size_t i = 0; i < files->count; i++)
        buffer_append(paths, sorted[i], strlen(sorted[i]) + 1);
    arena_free(&arena);
}

#define READS_FOLDER_ROWS                                                                          \
    .close = close_folder, .locate = locate, .parse = parse, .name_row = name_row,                 \
    .key_of = key_of, .class_of = class_of

const SourceFormat FOLDER_FORMAT = {"folder", probe_folder, open_folder, READS_FOLDER_ROWS,
                                    .list_passed_over = list_passed_over};
const SourceFormat KOHYA_FORMAT = {"kohya",
                                   probe_kohya,
                                   open_kohya,
                                   READS_FOLDER_ROWS,
                                   .list_passed_over = list_passed_over,
                                   .repeats_of = repeats_of};
const SourceFormat IMAGES_FORMAT = {"images", probe_image, open_images, READS_FOLDER_ROWS};
