/* A tar is a WebDataset, or else image files in class folders, which this file reads. */
#include <stdio.h>

#include "io/path.h"
#include "source/archive/folders.h"
#include "source/archive/tar_kind.h"
#include "source/archive/tar_member.h"
#include "source/container/indexed.h"
#include "source/formats.h"
#include "source/image_file.h"

static bool enter_tar(Cursor *cursor, Bytes folder, uint64_t end, Error *error) {
    cursor->folder_end = end;
    return (size_t)snprintf(cursor->folder, sizeof cursor->folder, "%.*s/", BYTES_ARG(folder)) <
               sizeof cursor->folder ||
           FAIL(error, ERROR_DATA, "the path of a tar in it is longer than %d bytes", PATH_MAX);
}

/* An inner tar is read where it lies: after its end marker comes the outer tar's next member. */
static bool follow_inner_tars(Cursor *cursor, TarMember *member, Error *error) {
    if (*cursor->folder) {
        bool has_left = member->kind == TAR_END || member->whole.offset >= cursor->folder_end;
        bool is_whole = has_left ? member->follows_end && member->whole.offset >= cursor->folder_end
                                 : span_end(member->whole) < cursor->folder_end;
        if (!is_whole)
            return FAIL(error, ERROR_DATA, "%.*s.tar is cut short; copy it again",
                        (int)strlen(cursor->folder) - 1, cursor->folder);
        if (!has_left)
            return true;
        *cursor->folder = '\0';
    }
    if (!tar_member_is_tar(member))
        return true;
    member->kind = TAR_OTHER;
    member->whole.size = member->data.offset - member->whole.offset;
    return enter_tar(cursor, path_stem(folders_path(member->name)), span_end(member->data), error);
}

static bool next_file(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                      Error *error) {
    TarVariant variant = catalog->header.tar_variant;
    if (variant == TAR_IS_ONE_CLASS && !cursor->path)
        return FAIL(error, ERROR_USAGE,
                    "a pipe has no name to take a class from; give the tar as a file");
    if (variant == TAR_IS_ONE_CLASS && !*cursor->folder &&
        !enter_tar(cursor, tar_class_name(cursor->path), UINT64_MAX, error))
        return false;
    for (TarMember member = {.whole = cursor->span};;) {
        arena_reset(arena);
        window_release(window, span_end(member.whole));
        if (!tar_read_member(window, span_end(member.whole), arena, &member, error) ||
            (variant == TAR_HOLDS_CLASS_TARS && !follow_inner_tars(cursor, &member, error)))
            return false;
        cursor->span = member.whole;
        if (member.kind == TAR_END)
            return true;
        if (member.kind == TAR_OTHER)
            continue;
        Bytes path = folders_join(bytes_of_text(cursor->folder), folders_path(member.name), arena);
        if (folders_take(catalog, path))
            return true;
        if (folders_miss(catalog, path) || (member.kind == TAR_LINK && path_may_name_folder(path)))
            cursor_leave_out(cursor, PASSED_OVER_FORMAT, BYTES_ARG(path));
    }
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

static bool parse_member(const Catalog *catalog, const Record *record, Arena *arena,
                         StoredSample *sample, StoredLabel *label, Error *error) {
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

static Bytes name_member(const Catalog *catalog, Window *window, Span span, Arena *arena) {
    (void)catalog;
    TarMember member;
    Error ignored;
    return tar_read_member(window, span.offset, arena, &member, &ignored) ? member.name
                                                                          : (Bytes){0};
}

const Framing TAR_FRAMING = {
    .name = "tar",
    .fits = tar_is_header,
    .has_folders = true,
    .find_classes = folders_find_classes,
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

static const Indexer WEBDATASET_INDEXER = {.framing = &WEBDATASET_FRAMING};
static const Indexer TAR_INDEXER = {&TAR_FRAMING, .for_fields = &WEBDATASET_INDEXER};

static bool open_tar(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &TAR_INDEXER, part, error);
}

static bool open_webdataset(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &WEBDATASET_INDEXER, part, error);
}

const SourceFormat TAR_FORMAT = {"tar", probe_tar, open_tar, INDEXED_CALLBACKS};
const SourceFormat WEBDATASET_FORMAT = {"webdataset", probe_tar, open_webdataset,
                                        INDEXED_CALLBACKS};
