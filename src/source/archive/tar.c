/* A tar is a WebDataset, or else image files in class folders, which this file reads. */
#include "source/archive/folders.h"
#include "source/archive/tar_kind.h"
#include "source/archive/tar_member.h"
#include "source/container/indexed.h"
#include "source/formats.h"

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

static const Indexer WEBDATASET_INDEXER = {&WEBDATASET_FRAMING, .probe = probe_tar};
static const Indexer TAR_INDEXER = {&TAR_FRAMING, probe_tar, .for_fields = &WEBDATASET_INDEXER};

static bool open_tar(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &TAR_INDEXER, part, error);
}

static bool open_webdataset(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &WEBDATASET_INDEXER, part, error);
}

const SourceFormat TAR_FORMAT = {"tar", probe_tar, open_tar, INDEXED_CALLBACKS};
const SourceFormat WEBDATASET_FORMAT = {"webdataset", probe_tar, open_webdataset,
                                        INDEXED_CALLBACKS};
