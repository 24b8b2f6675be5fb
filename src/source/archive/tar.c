/* A tar is a WebDataset, or else image files in class folders, which this file reads. */
#include "io/path.h"
#include "source/archive/folders.h"
#include "source/archive/tar_member.h"
#include "source/archive/webdataset.h"
#include "source/container/indexed.h"
#include "source/container/pack_notes.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/label_option.h"

enum { TELLING_IMAGES = 16, TELLING_MEMBERS = 4096 };

/* What the first members say of an archive. */
typedef struct {
    int images;
    bool has_companions, has_folders, has_shared_keys;
} Signs;

/* "seg.png" is a field; "17.jpg", as in "cat.17.jpg", is the end of a file's name. */
static bool is_companion(Bytes field) {
    if (!path_names_image(field))
        return false;
    for (size_t i = 0; i < field.size; i++)
        if (field.data[i] >= '0' && field.data[i] <= '9')
            return false;
    return true;
}

static void add_signs(Signs *signs, const MemberName *name, const MemberName *previous) {
    bool is_image = path_names_image(name->path);
    signs->images += is_image;
    signs->has_folders |= is_image && path_folder(folders_path(name->path)).size;
    if (!previous->path.size || !bytes_equal(name->key, previous->key))
        return;
    signs->has_shared_keys = true;
    signs->has_companions |= is_image != (path_names_image(previous->path)) ||
                             is_companion(name->field) || is_companion(previous->field);
}

static bool read_signs(Survey *survey, Window *window, Signs *signs, Error *error) {
    TarMember member = {0};
    MemberName name, previous = {0};
    for (int i = 0; i < TELLING_MEMBERS && signs->images < TELLING_IMAGES; i++) {
        if (!tar_read_member(window, span_end(member.whole), &survey->arena, &member, error))
            return false;
        if (i == 0 && pack_notes_fit(member.comment)) {
            signs->has_companions = true;
            return pack_notes_read(member.comment, survey, error);
        }
        if (member.kind == TAR_END || signs->has_companions)
            break;
        if (webdataset_name(&member, &survey->arena, &name)) {
            add_signs(signs, &name, &previous);
            previous = name;
        }
    }
    return true;
}

bool tar_choose_framing(Survey *survey, Window *window, Error *error) {
    const Settings *settings = survey->catalog.settings;
    Signs signs = {0};
    if (!read_signs(survey, window, &signs, error))
        return false;
    bool has_files = signs.images && (signs.has_folders || signs.has_shared_keys);
    bool wants_fields = settings->path || label_columns(settings->label).size;
    bool is_forced =
        signs.has_folders && settings->format && strcmp(settings->format, TAR_FRAMING.name) == 0;
    if ((signs.has_companions && !is_forced) || wants_fields || !has_files)
        survey->catalog.framing = &WEBDATASET_FRAMING;
    return true;
}

static bool next_file(const Catalog *catalog, Window *window, uint64_t offset, Arena *arena,
                      Span *span, Error *error) {
    TarMember member = {.whole = {offset, 0}};
    do {
        arena_reset(arena);
        window_release(window, span_end(member.whole));
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error))
            return false;
    } while (member.kind != TAR_END &&
             (member.kind == TAR_OTHER || !folders_take(catalog, folders_path(member.name))));
    *span = member.whole;
    return true;
}

static bool read_file(Window *window, uint64_t offset, Arena *arena, TarMember *member,
                      StoredLabel *label, Error *error) {
    if (!tar_read_member(window, offset, arena, member, error))
        return false;
    *label = (StoredLabel){.kind = STORED_NAME, .name = folders_path(member->name)};
    return true;
}

static bool survey_member(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    TarMember member;
    return read_file(window, span.offset, &survey->arena, &member, label, error);
}

static bool parse_member(const Catalog *catalog, const Record *record, Arena *arena, Sample *sample,
                         StoredLabel *label, Error *error) {
    (void)catalog;
    Window window = {.bytes = record->bytes};
    TarMember member;
    if (!read_file(&window, 0, arena, &member, label, error))
        return false;
    if (member.kind != TAR_FILE)
        return FAIL(error, ERROR_DATA,
                    "is a link; make the tar with --dereference --hard-dereference");
    return window_view(&window, member.data, &sample->data, error);
}

static Bytes name_member(Window *window, Span span, Arena *arena) {
    TarMember member;
    Error ignored;
    return tar_read_member(window, span.offset, arena, &member, &ignored) ? member.name
                                                                          : (Bytes){0};
}

const Framing TAR_FRAMING = {
    .name = "tar",
    .has_folders = true,
    .begin = tar_choose_framing,
    .next = next_file,
    .survey = survey_member,
    .parse = parse_member,
    .name_record = name_member,
};

static bool probe_tar(const Probe *probe) {
    return tar_is_header(probe->head) ||
           (tar_is_empty(probe->head) && probe->facts.size == probe->head.size);
}

static bool open_tar(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &(Indexer){&TAR_FRAMING, .probe = probe_tar}, part, error);
}

static bool open_webdataset(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &(Indexer){&WEBDATASET_FRAMING, .probe = probe_tar}, part, error);
}

const SourceFormat TAR_FORMAT = {"tar", probe_tar, open_tar, INDEXED_CALLBACKS};
const SourceFormat WEBDATASET_FORMAT = {"webdataset", probe_tar, open_webdataset,
                                        INDEXED_CALLBACKS};
