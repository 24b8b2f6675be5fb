#include "source/archive/tar_kind.h"

#include <ctype.h>

#include "base/text.h"
#include "io/path.h"
#include "source/archive/folders.h"
#include "source/archive/webdataset.h"
#include "source/container/pack_notes.h"
#include "source/image_file.h"
#include "source/label_option.h"

enum { TELLING_IMAGES = 16, TELLING_MEMBERS = 4096, SHARD_NUMBER_DIGITS = 4 };

/* What the first members say of an archive. */
typedef struct {
    int images;
    int paired_images; /* that are a further field of the image before them */
    int keys, keys_with_side_files;
    bool key_has_side_file; /* the latest */
    bool is_packed, has_labels, has_shared_keys;
    bool lists_folders; /* as members of their own: `tar` does, and no writer of WebDatasets */
    Bytes folder;       /* the first that holds an image */
    Bytes side_file;    /* the first other file that is named like the image beside it */
} Signs;

typedef struct {
    MemberName name;
    bool is_image, is_json_with_label;
} Seen;

/* "seg.png" is a field; "17.jpg", as in "cat.17.jpg", is the end of a file's name. */
static bool ends_a_name(Bytes field) {
    Bytes stem = path_stem(field);
    for (size_t i = 0; i < stem.size; i++) {
        if (isdigit(stem.data[i]))
            return stem.size < field.size;
    }
    return false;
}

static bool is_image_field(Bytes field) {
    return path_names_image(field) && !ends_a_name(field);
}

static Bytes folder_of(const MemberName *name) {
    return path_folder(folders_path(name->path));
}

/* "cat.1.txt" beside "cat.1.jpg" is none: a WebDataset would join them with "cat.2.jpg". */
static void add_side_file(Signs *signs, const MemberName *image, const MemberName *other) {
    if (ends_a_name(image->field) && ends_a_name(other->field))
        return;
    if (!signs->side_file.size)
        signs->side_file = other->path;
    signs->keys_with_side_files += !signs->key_has_side_file;
    signs->key_has_side_file = true;
}

static void add_signs(Signs *signs, const Seen *seen, const Seen *previous) {
    signs->images += seen->is_image;
    signs->has_labels |= webdataset_is_label(seen->name.field);
    if (seen->is_image && !signs->folder.size)
        signs->folder = folder_of(&seen->name);
    if (!previous->name.path.size || !bytes_equal(seen->name.key, previous->name.key)) {
        signs->keys++;
        signs->key_has_side_file = false;
        return;
    }
    signs->has_shared_keys = true;
    signs->has_labels |= seen->is_json_with_label || previous->is_json_with_label;
    signs->paired_images += seen->is_image && (is_image_field(seen->name.field) ||
                                               is_image_field(previous->name.field));
    if (seen->is_image && !previous->is_image)
        add_side_file(signs, &seen->name, &previous->name);
    else if (previous->is_image && !seen->is_image)
        add_side_file(signs, &previous->name, &seen->name);
}

static bool is_settled(const Signs *signs) {
    return signs->images >= TELLING_IMAGES || (signs->has_labels && signs->images);
}

static bool read_signs(Survey *survey, Window *window, uint64_t offset, Signs *signs,
                       Error *error) {
    TarMember member = {.whole = {offset, 0}};
    Seen seen, previous = {0};
    for (int i = 0; i < TELLING_MEMBERS && !is_settled(signs); i++) {
        if (!tar_read_member(window, span_end(member.whole), &survey->arena, &member, error))
            return false;
        signs->is_packed = i == 0 && pack_notes_fit(member.comment);
        if (signs->is_packed)
            return pack_notes_read(member.comment, survey, error);
        if (member.kind == TAR_END)
            break;
        signs->lists_folders |= text_ends_with(member.name, "/");
        if (!webdataset_name(&member, &survey->arena, &seen.name))
            continue;
        seen.is_image = path_names_image(seen.name.path);
        if (!webdataset_json_has_label(window, (Member){seen.name.field, member.data},
                                       &survey->arena, &seen.is_json_with_label, error))
            return false;
        add_signs(signs, &seen, &previous);
        previous = seen;
    }
    return true;
}

/* Moves `member` on to the next image, or to the end. Resets `arena`, where `name` then lies. */
static bool next_image(Window *window, Arena *arena, TarMember *member, MemberName *name,
                       Error *error) {
    do {
        arena_reset(arena);
        if (!tar_read_member(window, span_end(member->whole), arena, member, error))
            return false;
    } while (member->kind != TAR_END &&
             !(webdataset_name(member, arena, name) && path_names_image(name->path)));
    return true;
}

/* Any number of annotations may come before the images. Only a plain file can be searched. */
static bool read_signs_at_images(Survey *survey, Window *window, Signs *signs, Error *error) {
    if (!read_signs(survey, window, 0, signs, error))
        return false;
    if (signs->images || signs->is_packed || signs->has_labels || !window->file ||
        survey->catalog.settings->path)
        return true;
    TarMember member = {0};
    MemberName name;
    return next_image(window, &survey->arena, &member, &name, error) &&
           (member.kind == TAR_END ||
            read_signs(survey, window, member.whole.offset, signs, error));
}

/* One folder is no set of classes. Only a plain file can be searched for another. */
static bool find_if_flat(Window *window, Bytes folder, bool *is_flat, Error *error) {
    Arena arena = {0};
    TarMember member = {0};
    MemberName name;
    bool ok = true;
    *is_flat = window->file != NULL;
    while (*is_flat && (ok = next_image(window, &arena, &member, &name, error)) &&
           member.kind != TAR_END)
        *is_flat = bytes_equal(folder_of(&name), folder);
    arena_free(&arena);
    return ok;
}

/* In a WebDataset most samples have the same fields; elsewhere a.jpg meets a.png by chance. */
static bool has_image_fields(const Signs *signs) {
    return 3 * signs->paired_images > signs->images;
}

static bool has_side_files(const Signs *signs) {
    return 2 * signs->keys_with_side_files > signs->keys;
}

/* "00000" or "shard-0012", but not ImageNet's "n01440764". */
static bool is_shard_number(Bytes name) {
    size_t start = name.size;
    while (start && isdigit(name.data[start - 1]))
        start--;
    return name.size - start >= SHARD_NUMBER_DIGITS &&
           (!start || name.data[start - 1] == '-' || name.data[start - 1] == '_');
}

static bool has_numbered_folder(const Signs *signs) {
    return is_shard_number(folders_last_name(signs->folder));
}

/* Whether the folders are only a part of the keys. Labels that are made up do more harm than
 * missing ones, which show at once. */
static bool has_keys_with_folders(const Signs *signs) {
    return has_side_files(signs) && (has_numbered_folder(signs) || !signs->lists_folders);
}

/* Whether, among several archives, one with a single folder is a shard and not a class. */
static bool is_shard_if_flat(const Signs *signs) {
    return has_side_files(signs) ||
           (has_numbered_folder(signs) && !signs->lists_folders && !signs->has_shared_keys);
}

static void tell_of_choice(Survey *survey, const Signs *signs) {
    Bytes name = folders_last_name(signs->folder);
    bool is_no_class =
        has_side_files(signs) && (has_numbered_folder(signs) || folders_name_is_generic(name));
    if (survey->catalog.framing == &WEBDATASET_FRAMING && !is_no_class)
        buffer_format(survey_notice(survey),
                      "read as a WebDataset, which has fields but here no labels; if its folders "
                      "are classes, give --format tar, and else --format webdataset");
    else if (survey->catalog.framing == &TAR_FRAMING && signs->side_file.size)
        buffer_format(survey_notice(survey),
                      "its folders are read as classes, passing over files such as %.*s; "
                      "--format webdataset makes those fields instead",
                      BYTES_ARG(signs->side_file));
}

/* Images in folders, with no labels of their own, may be either kind. Each reading loses something,
 * so the user is told which was taken. */
static bool choose_for_folders(Survey *survey, Window *window, const Signs *signs, Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    bool is_webdataset = survey->catalog.framing == &WEBDATASET_FRAMING || settings->path ||
                         has_image_fields(signs) || has_keys_with_folders(signs);
    bool flatness_matters = survey->is_alone ? is_webdataset || signs->side_file.size
                                             : !is_webdataset && is_shard_if_flat(signs);
    bool is_flat = false;
    if (flatness_matters && !find_if_flat(window, signs->folder, &is_flat, error))
        return false;
    if (is_webdataset || is_flat)
        survey->catalog.framing = &WEBDATASET_FRAMING;
    if (!(is_flat && survey->is_alone) && survey->is_first && !labels_are_off(settings))
        tell_of_choice(survey, signs);
    return true;
}

/* Whether the members are mere files, where the signs or --format leave no doubt. */
static bool holds_files(const Signs *signs, const SourceSettings *settings) {
    if (signs->folder.size || (!signs->images && !signs->is_packed && !signs->has_labels))
        return settings->format != NULL;
    /* Such as cat.1.jpg and cat.2.jpg, which a WebDataset would take for one sample. */
    return signs->has_shared_keys && !signs->has_labels && !signs->side_file.size &&
           !has_image_fields(signs);
}

bool tar_choose_framing(Survey *survey, Window *window, Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    Signs signs = {0};
    if (!read_signs_at_images(survey, window, &signs, error))
        return false;
    bool names_labels = label_columns(settings->label).size > 0;
    if (signs.folder.size && !signs.has_labels && !names_labels && !settings->format)
        return choose_for_folders(survey, window, &signs, error);
    if (!holds_files(&signs, settings) || names_labels || settings->path)
        survey->catalog.framing = &WEBDATASET_FRAMING;
    return true;
}
