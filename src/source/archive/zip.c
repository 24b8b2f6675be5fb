/* A zip of class folders. Only its central directory is read to index it. */
#include <stdlib.h>

#include "base/text.h"
#include "base/url.h"
#include "io/zip.h"
#include "source/archive/folders.h"
#include "source/container/indexed.h"
#include "source/formats.h"

static int compare_offsets(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The length of a member's own header isn't in the directory, so a record runs to the next. */
static void end_rows(Survey *survey, uint64_t *starts, size_t count) {
    qsort(starts, count, sizeof *starts, compare_offsets);
    CatalogRow *rows = (CatalogRow *)survey->rows.data;
    for (uint64_t i = 0; i < survey_count(survey); i++) {
        CatalogRow *row = &rows[i];
        const uint64_t *next =
            bsearch(&row->span.offset, starts, count, sizeof *starts, compare_offsets);
        while (*next == row->span.offset) /* the directory's start lies after them all */
            next++;
        row->span.size = MIN(row->span.size, *next - row->span.offset);
    }
}

/* A row's `extra` holds the member's size above its checksum. */
static bool add_members(Survey *survey, Window *window, ZipDirectory directory, Buffer *starts,
                        Error *error) {
    buffer_append(starts, &directory.start, sizeof directory.start);
    for (ZipMember member; directory.rest.size;) {
        arena_reset(&survey->arena);
        if (!zip_take_member(window, &directory, &survey->arena, &member, error))
            return false;
        member.name = folders_path(member.name);
        buffer_append(starts, &member.offset, sizeof member.offset);
        if (!survey->left_out.size && folders_miss(&survey->catalog, member.name))
            buffer_format(&survey->left_out, PASSED_OVER_FORMAT, BYTES_ARG(member.name));
        if (!folders_take(&survey->catalog, member.name))
            continue;
        if (MAX(member.size, member.stored_size) > LIMIT_SAMPLE_BYTES)
            return FAIL(error, ERROR_DATA, "%.*s is larger than the 1 GiB that a sample may have",
                        BYTES_ARG(member.name));
        survey_add(survey, (Span){member.offset, ZIP_LONGEST_HEADER + member.stored_size},
                   member.size << 32 | member.crc,
                   (StoredLabel){.kind = STORED_NAME, .name = member.name});
    }
    end_rows(survey, (uint64_t *)starts->data, starts->size / sizeof(uint64_t));
    return true;
}

static bool survey_zip(Survey *survey, Window *window, Error *error) {
    ZipDirectory directory;
    Buffer starts = {0};
    bool ok = zip_find_directory(window, &directory, error) &&
              add_members(survey, window, directory, &starts, error);
    buffer_free(&starts);
    return ok;
}

static Bytes name_member(const Catalog *catalog, Window *window, Span span, Arena *arena) {
    (void)catalog;
    return folders_path(zip_read_name(window, span.offset, arena));
}

static bool parse_member(const Catalog *catalog, const Record *record, Arena *arena,
                         StoredSample *sample, StoredLabel *label, Error *error) {
    Bytes name = name_member(catalog, &(Window){.bytes = record->bytes}, (Span){0}, arena);
    *label = (StoredLabel){.kind = STORED_NAME, .name = name};
    if (!name.size)
        return FAIL(error, ERROR_DATA, "damaged: its zip header is missing");
    return zip_read_data(record->bytes, record->extra >> 32, (uint32_t)record->extra, arena,
                         &sample->data, error);
}

const Framing ZIP_FRAMING = {
    .name = "zip",
    .has_folders = true,
    .find_classes = folders_find_classes,
    .parse = parse_member,
    .name_record = name_member,
};

/* Anything may come before the first member, so surer formats are tried first. */
static bool probe_zip(const Probe *probe) {
    return zip_may_start(probe->head) ||
           (probe->head.size &&
            text_ends_with(url_before_query(bytes_of_text(probe->path)), ".zip"));
}

static bool open_zip(const PartRequest *request, Part *part, Error *error) {
    Bytes path = bytes_of_text(request->probe->path);
    if (text_ends_with(path, ".npz"))
        return FAIL(error, ERROR_DATA, "%s: unzip it, and give the .npy file of its images",
                    request->probe->path);
    return indexed_open(request, &(Indexer){&ZIP_FRAMING, .survey = survey_zip}, part, error);
}

const SourceFormat ZIP_FORMAT = {"zip", probe_zip, open_zip, INDEXED_CALLBACKS};
