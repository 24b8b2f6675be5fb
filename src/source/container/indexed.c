#include "source/container/indexed.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/path.h"
#include "source/archive/tar_member.h"

typedef struct {
    char *path;
    uint64_t version;
    Catalog catalog;
} Indexed;

/* Only a file that is known to be missing is done without, since it may change the numbering. */
static bool look_for_companion(const char *path, const char *extension,
                               const SourceSettings *settings, Arena *arena, Probe *found,
                               Error *error) {
    Bytes name = url_before_query(bytes_of_text(path));
    const char *companion =
        arena_format(arena, "%.*s%s%s", BYTES_ARG(path_stem(name)), extension, path + name.size);
    *found = (Probe){0};
    if (strcmp(companion, path) == 0)
        return true;
    if (!file_facts(companion, source_timeout(settings), &found->facts, error))
        return found->facts.is_missing;
    bool is_file = url_is_remote(path) ? !found->facts.is_folder : found->facts.is_seekable;
    found->path = is_file ? companion : NULL;
    return true;
}

bool find_companion(const char *path, const char *extension, const SourceSettings *settings,
                    Arena *arena, const char **companion, Error *error) {
    Probe found;
    bool ok = look_for_companion(path, extension, settings, arena, &found, error);
    *companion = found.path;
    return ok;
}

static bool stamp_of(const PartRequest *request, const Indexer *indexer, uint64_t *stamp,
                     Error *error) {
    const Probe *probe = request->probe;
    uint64_t stamps[2 + COUNT_OF(indexer->companions)] = {
        index_store_stamp(request->indexes, probe->path, &probe->facts, STAMP_SOME_BYTES),
        request->is_alone + request->is_first};
    Arena arena = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(indexer->companions) && indexer->companions[i]; i++) {
        Probe found;
        ok = look_for_companion(probe->path, indexer->companions[i], request->settings, &arena,
                                &found, error);
        if (found.path)
            stamps[2 + i] =
                index_store_stamp(request->indexes, found.path, &found.facts, STAMP_ALL_BYTES);
    }
    arena_free(&arena);
    *stamp =
        catalog_stamp(indexer->framing, request->settings, hash_bytes(stamps, sizeof stamps, 0));
    return ok;
}

static bool run_survey(const Indexer *indexer, Survey *survey, Window *window, Error *error) {
    if (indexer->survey)
        return indexer->survey(survey, window, error);
    return survey_begin(survey, window, error) && survey_file(survey, window, SURVEY_ALL, error);
}

static bool build_entry(const PartRequest *request, const Indexer *indexer, Buffer *entry,
                        Error *error) {
    Window window = {.file =
                         file_open(request->probe->path, source_timeout(request->settings), error)};
    if (!window.file)
        return false;
    Survey survey;
    survey_start(&survey, indexer->framing, request->settings);
    survey.path = request->probe->path;
    survey.indexes = request->indexes;
    survey.is_alone = request->is_alone;
    survey.is_first = request->is_first;
    bool ok = run_survey(indexer, &survey, &window, error) && survey_finish(&survey, entry, error);
    survey_free(&survey);
    window_close(&window);
    return ok || FAIL_IN(error, "%s", request->probe->path);
}

/* NULL unless the entry's class names are kept apart, and are whole. */
static const char **shared_names(IndexStore *indexes, Bytes entry) {
    const CatalogHeader *header = (const CatalogHeader *)entry.data;
    return header->names_id
               ? index_store_names(indexes, header->names_id, header->name_count, (Bytes){0})
               : NULL;
}

static bool load_catalog(const PartRequest *request, const Indexer *indexer, Catalog *catalog,
                         Error *error) {
    const char *path = request->probe->path;
    uint64_t stamp;
    if (!stamp_of(request, indexer, &stamp, error))
        return false;
    Bytes entry;
    if (!index_store_find(request->indexes, path, stamp, &entry) ||
        (((const CatalogHeader *)entry.data)->names_id && !shared_names(request->indexes, entry))) {
        Buffer built = {0};
        if (!build_entry(request, indexer, &built, error))
            return false;
        entry = index_store_add(request->indexes, path, stamp, &built);
    }
    catalog_load(catalog, entry, request->settings);
    if (catalog->header.names_id)
        catalog->class_names = shared_names(request->indexes, entry);
    return true;
}

/* An empty file is left to the survey, and so is a zip, which is known by its end. */
static bool starts_like(const Framing *framing, const Probe *probe) {
    return !framing->fits || framing->fits(probe->head) || !probe->head.size ||
           tar_is_empty(probe->head);
}

bool indexed_open(const PartRequest *request, const Indexer *indexer, Part *part, Error *error) {
    const char *path = request->probe->path;
    const char *format = indexer->framing->name;
    if (!request->probe->facts.is_seekable)
        return FAIL(error, ERROR_USAGE,
                    "%s: --format %s needs a plain file, or a server with ranges", path, format);
    if (request->probe->is_gzipped)
        return FAIL(error, ERROR_DATA, "%s: a %s can't be read gzipped; unpack it", path, format);
    if (!starts_like(indexer->framing, request->probe))
        return FAIL(error, ERROR_DATA, "%s: is not a %s file; leave --format out", path, format);
    Catalog catalog;
    if (!load_catalog(request, indexer, &catalog, error))
        return false;
    if (indexer->for_fields && !catalog.framing->has_fields &&
        framing_must_have_fields(request->settings)) {
        catalog_free(&catalog);
        return indexed_open(request, indexer->for_fields, part, error);
    }
    Indexed *indexed = part->state = NEW(Indexed);
    indexed->path = must_strdup(path);
    indexed->version = request->probe->facts.version;
    indexed->catalog = catalog;
    if (!catalog_describe(&indexed->catalog, path, &part->info, error)) {
        indexed_close(part);
        return false;
    }
    catalog_add_content(&catalog, request->probe->facts.head_hash, &part->info);
    return true;
}

void indexed_close(Part *part) {
    Indexed *indexed = part->state;
    catalog_free(&indexed->catalog);
    free(indexed->path);
    free(indexed);
}

static const CatalogRow *row_of(const Part *part, uint64_t row) {
    return &((const Indexed *)part->state)->catalog.rows[row];
}

Extent indexed_locate(const Part *part, uint64_t row, Arena *arena) {
    (void)arena;
    const Indexed *indexed = part->state;
    Span span = row_of(part, row)->span;
    return (Extent){.path = indexed->path,
                    .offset = span.offset,
                    .size = span.size,
                    .version = indexed->version};
}

bool indexed_parse(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                   Error *error) {
    const Indexed *indexed = part->state;
    if (!catalog_parse(&indexed->catalog, &(Record){record, row, .extra = row_of(part, row)->extra},
                       arena, sample, error))
        return false;
    if (part->info.label_kind == LABEL_CLASS && sample->label != row_of(part, row)->label)
        return FAIL(error, ERROR_SYSTEM,
                    "has changed since it was indexed; start again, without any --index file");
    return true;
}

/* Names are left out of the index, since only messages need them. A message doesn't wait for a
 * server, which may be its very cause. */
const char *indexed_name_row(const Part *part, uint64_t row, Arena *arena) {
    const Indexed *indexed = part->state;
    Error ignored;
    Window window = {0};
    if (!url_is_remote(indexed->path))
        window.file = file_open(indexed->path, source_timeout(indexed->catalog.settings), &ignored);
    Record record = {.number = row, .extra = row_of(part, row)->extra};
    const char *name = catalog_name_record(&indexed->catalog, indexed->path, &record, &window,
                                           row_of(part, row)->span, arena);
    window_close(&window);
    return name;
}

int64_t indexed_class_of(const Part *part, uint64_t row) {
    return row_of(part, row)->label;
}
