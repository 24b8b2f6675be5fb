#include "source/archive/tar_kind.h"

#include <ctype.h>

#include "base/text.h"
#include "base/url.h"
#include "io/path.h"
#include "source/archive/folders.h"
#include "source/archive/webdataset_members.h"
#include "source/container/pack_notes.h"
#include "source/image_file.h"
#include "source/label_option.h"

enum { TELLING_IMAGES = 16, TELLING_MEMBERS = 4096, SHARD_NUMBER_DIGITS = 4 };

/* What the first members say of an archive. */
typedef struct {
    int images;
    int paired_images; /* that are a further field of the image before them */
    int keys, keys_with_side_files;
    bool key_has_side_file, key_has_plain_image, key_has_dotted_image; /* the latest */
    bool has_plain_image, has_both_images; /* "a.jpg"; that and "a.seg.png" */
    bool is_packed, has_labels, has_shared_keys;
    bool lists_folders;     /* as members of their own: `tar` does, and no writer of WebDatasets */
    Bytes folder;           /* the first that holds an image */
    Bytes side_file;        /* the first other file that is named like the image beside it */
    Bytes dotted_side_file; /* the same for "cat.1.txt" beside "cat.1.jpg" */
    Bytes inner_tar;        /* the first member that is a tar of images */
    bool inner_tar_has_fields;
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
    if (ends_a_name(image->field) && ends_a_name(other->field)) {
        signs->dotted_side_file = other->path;
        return;
    }
    if (!signs->side_file.size)
        signs->side_file = other->path;
    signs->keys_with_side_files += !signs->key_has_side_file;
    signs->key_has_side_file = true;
}

static void add_image(Signs *signs, const MemberName *image) {
    bool is_dotted = memchr(image->field.data, '.', image->field.size);
    signs->key_has_dotted_image |= is_dotted;
    signs->key_has_plain_image |= !is_dotted;
    signs->has_plain_image |= !is_dotted;
    signs->has_both_images |= signs->key_has_dotted_image && signs->key_has_plain_image;
    signs->images++;
    if (!signs->folder.size)
        signs->folder = folder_of(image);
}

static void add_signs(Signs *signs, const Seen *seen, const Seen *previous) {
    bool is_new_key = !previous->name.path.size || !bytes_equal(seen->name.key, previous->name.key);
    if (is_new_key) {
        signs->keys++;
        signs->key_has_side_file = signs->key_has_plain_image = signs->key_has_dotted_image = false;
    }
    signs->has_labels |= webdataset_is_label(seen->name.field);
    if (seen->is_image)
        add_image(signs, &seen->name);
    if (is_new_key)
        return;
    signs->has_shared_keys = true;
    signs->has_labels |= seen->is_json_with_label || previous->is_json_with_label;
    signs->paired_images += seen->is_image && (is_image_field(seen->name.field) ||
                                               is_image_field(previous->name.field));
    if (seen->is_image && !previous->is_image)
        add_side_file(signs, &seen->name, &previous->name);
    else if (previous->is_image && !seen->is_image)
        add_side_file(signs, &previous->name, &seen->name);
}

/* A stream can't be searched for images past a tar of them. */
static bool is_settled(const Signs *signs, const Window *window) {
    return signs->images >= TELLING_IMAGES || (signs->has_labels && signs->images) ||
           (signs->inner_tar.size && window->input);
}

static bool read_signs(Survey *survey, Window *window, Span span, Signs *signs, Error *error);

static bool look_into_tar(Survey *survey, Window *window, const TarMember *member, Signs *signs,
                          Error *error) {
    Bytes head;
    Signs inner = {0};
    if (signs->images || signs->has_shared_keys || signs->inner_tar.size ||
        survey->catalog.settings->path)
        return true;
    if (!window_peek(window, (Span){member->data.offset, TAR_BLOCK}, &head, error) ||
        (tar_is_header(head) && !read_signs(survey, window, member->data, &inner, error)))
        return false;
    if (inner.images || inner.is_packed)
        signs->inner_tar = arena_copy(&survey->catalog.arena, member->name);
    signs->inner_tar_has_fields = inner.is_packed || inner.has_labels || inner.side_file.size;
    return true;
}

/* `span` is an inner tar, or has no size for the rest of the file. */
static bool read_signs(Survey *survey, Window *window, Span span, Signs *signs, Error *error) {
    TarMember member = {.whole = {span.offset, 0}};
    Seen seen, previous = {0};
    for (int i = 0; i < TELLING_MEMBERS && !is_settled(signs, window); i++) {
        if (!tar_read_member(window, span_end(member.whole), &survey->arena, &member, error))
            return false;
        signs->is_packed = i == 0 && pack_notes_fit(member.comment);
        if (signs->is_packed)
            return pack_notes_read(member.comment, survey, error);
        if (member.kind == TAR_END || (span.size && member.whole.offset >= span_end(span)))
            break;
        if (!span.size && tar_member_is_tar(&member) &&
            !look_into_tar(survey, window, &member, signs, error))
            return false;
        signs->lists_folders |= text_ends_with(member.name, "/");
        if (!webdataset_name(&member, &survey->arena, &seen.name))
            continue;
        seen.is_image = path_names_sample(seen.name.path, survey->catalog.settings->takes_npy);
        if (!webdataset_json_has_label(window, (Member){seen.name.field, member.data},
                                       &survey->arena, &seen.is_json_with_label, error))
            return false;
        add_signs(signs, &seen, &previous);
        previous = seen;
    }
    return true;
}

/* Moves `member` on to the next image, or to the end. Resets `arena`, where `name` then lies. */
static bool next_image(const Survey *survey, Window *window, Arena *arena, TarMember *member,
                       MemberName *name, Error *error) {
    do {
        arena_reset(arena);
        if (!tar_read_member(window, span_end(member->whole), arena, member, error))
            return false;
    } while (member->kind != TAR_END &&
             !(webdataset_name(member, arena, name) &&
               path_names_sample(name->path, survey->catalog.settings->takes_npy)));
    return true;
}

/* Any number of annotations may come before the images. Only a plain file can be searched. */
static bool read_signs_at_images(Survey *survey, Window *window, Signs *signs, Error *error) {
    if (!read_signs(survey, window, (Span){0}, signs, error))
        return false;
    if (signs->images || signs->is_packed || signs->has_labels || !window->file ||
        survey->catalog.settings->path)
        return true;
    TarMember member = {0};
    MemberName name;
    return next_image(survey, window, &survey->arena, &member, &name, error) &&
           (member.kind == TAR_END ||
            read_signs(survey, window, (Span){member.whole.offset, 0}, signs, error));
}

/* One folder is no set of classes. Only a plain file can be searched for another. */
static bool find_if_flat(const Survey *survey, Window *window, Bytes folder, bool *is_flat,
                         Error *error) {
    Arena arena = {0};
    TarMember member = {0};
    MemberName name;
    bool ok = true;
    *is_flat = window->file != NULL;
    while (*is_flat && (ok = next_image(survey, window, &arena, &member, &name, error)) &&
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

/* Whether the members are mere files, where the signs or --format leave no doubt. */
static bool holds_files(const Signs *signs, const SourceSettings *settings) {
    if (signs->folder.size || (!signs->images && !signs->is_packed && !signs->has_labels))
        return settings->format != NULL;
    /* Such as cat.1.jpg and cat.2.jpg, which a WebDataset would take for one sample. */
    return signs->has_shared_keys && !signs->has_labels && !signs->side_file.size &&
           !has_image_fields(signs);
}

/* Whether the folders are only a part of the keys. Labels that are made up do more harm than
 * missing ones, which show at once. */
static bool has_keys_with_folders(const Signs *signs) {
    return has_image_fields(signs) ||
           (has_side_files(signs) && (has_numbered_folder(signs) || !signs->lists_folders));
}

/* Whether it is a WebDataset, should its first folder be its only one. */
static bool is_shard_if_flat(const Signs *signs, bool is_alone) {
    if (is_alone)
        return signs->side_file.size;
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
        buffer_format(survey_left_out(survey),
                      "its folders are read as classes, passing over files such as %.*s; "
                      "--format webdataset makes those fields instead",
                      BYTES_ARG(signs->side_file));
}

/* Images in folders, with no labels of their own, may be either kind. Each reading loses something,
 * so the user is told which was taken. */
static bool choose_for_folders(Survey *survey, Window *window, const Signs *signs, Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    bool is_webdataset = survey->catalog.framing == &WEBDATASET_FRAMING || settings->path ||
                         has_keys_with_folders(signs);
    bool flatness_matters =
        is_webdataset ? survey->is_alone : is_shard_if_flat(signs, survey->is_alone);
    bool is_flat = false;
    if (flatness_matters && !find_if_flat(survey, window, signs->folder, &is_flat, error))
        return false;
    if (is_webdataset || is_flat)
        survey->catalog.framing = &WEBDATASET_FRAMING;
    if (!(is_flat && survey->is_alone) && survey->is_first && !labels_are_off(settings))
        tell_of_choice(survey, signs);
    return true;
}

Bytes tar_class_name(const char *path) {
    Bytes stem = path_stem(path_name(url_before_query(bytes_of_text(path))));
    return text_ends_with(stem, ".tar") ? path_stem(stem) : stem;
}

/* ImageNet's classes need no --label: a WordNet id, "n" and eight digits, names no shard. */
static bool is_one_class(const Survey *survey, const Signs *signs) {
    const SourceSettings *settings = survey->catalog.settings;
    if (!survey->path || signs->folder.size || signs->has_labels || signs->side_file.size ||
        !signs->images)
        return false;
    Bytes name = tar_class_name(survey->path);
    bool is_wordnet_id = name.size == 9 && *name.data == 'n' &&
                         strspn((const char *)name.data + 1, "0123456789") == 8;
    return labels_are_folders(settings) || (is_wordnet_id && !settings->label && !survey->is_alone);
}

/* Where every name has dots, only a plain --path, such as "jpg", shows that they aren't fields. */
static bool has_one_image_a_sample(const Signs *signs, const char *path, Arena *arena) {
    if (!path)
        return signs->has_plain_image && !signs->has_both_images;
    return !strchr(path, '.') && !signs->has_both_images &&
           path_names_image(bytes_of_text(arena_format(arena, ".%s", path)));
}

static bool choose_framing(Survey *survey, Window *window, const Signs *signs, Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    /* "folder" may be a field, but only where there are fields. */
    bool names_labels = label_columns(settings->label).size &&
                        (!labels_are_folders(settings) || signs->has_shared_keys);
    if (signs->folder.size && !signs->has_labels && !names_labels && !settings->format)
        return choose_for_folders(survey, window, signs, error);
    if (!holds_files(signs, settings) || names_labels || settings->path)
        survey->catalog.framing = &WEBDATASET_FRAMING;
    return true;
}

bool tar_choose_framing(Survey *survey, Window *window, Error *error) {
    Catalog *catalog = &survey->catalog;
    Signs signs = {0};
    if (!read_signs_at_images(survey, window, &signs, error))
        return false;
    bool may_be_files = catalog->framing == &TAR_FRAMING && !catalog->settings->path;
    if (may_be_files && !signs.images && signs.inner_tar.size) {
        catalog->header.tar_variant = TAR_HOLDS_CLASS_TARS;
        return !signs.inner_tar_has_fields || catalog->settings->format ||
               FAIL(error, ERROR_DATA,
                    "holds WebDataset shards, such as %.*s; unpack it, or give --format tar if "
                    "they are classes",
                    BYTES_ARG(signs.inner_tar));
    }
    if (may_be_files && is_one_class(survey, &signs))
        catalog->header.tar_variant = TAR_IS_ONE_CLASS;
    else if (!choose_framing(survey, window, &signs, error))
        return false;
    if (catalog->framing == &WEBDATASET_FRAMING &&
        has_one_image_a_sample(&signs, catalog->settings->path, &survey->arena))
        catalog->header.tar_variant = TAR_HAS_ONE_IMAGE;
    if (catalog->framing == &TAR_FRAMING && signs.dotted_side_file.size &&
        !catalog->settings->format)
        buffer_format(survey_left_out(survey),
                      "passed over files such as %.*s; to read them as fields, give the images' "
                      "extension, as in --path jpg",
                      BYTES_ARG(signs.dotted_side_file));
    return true;
}
