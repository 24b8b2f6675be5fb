/* Indexes a .rec file, with the .idx and .meta files that may lie beside it. */
#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"
#include "source/container/indexed.h"
#include "source/container/pack_notes.h"
#include "source/formats.h"
#include "source/recordio/recordio.h"
#include "source/recordio/recordio_list.h"

typedef struct {
    Survey *survey;
    Window *window;
    const char *list_path;
    Buffer listed;      /* ListedRecord */
    Buffer line_starts; /* uint64_t: of each id's line in the survey's notes */
    bool met_face_header;
} Indexing;

static bool read_notes(Indexing *indexing, const char *path, Error *error) {
    Buffer *text = &indexing->survey->notes;
    if (!file_read_whole(path, patience_of(indexing->survey->catalog.settings),
                         LIMIT_INFLATED_BYTES, text, error))
        return false;
    if (!pack_notes_fit(buffer_bytes(text))) {
        text->size = 0; /* some other program's file */
        return true;
    }
    Lines lines = {.rest = buffer_bytes(text)};
    Bytes first, value;
    lines_next(&lines, &first);
    if (!pack_notes_read(first, indexing->survey, error))
        return FAIL_IN(error, "%s", path);
    int64_t size;
    if (!json_find(first, "bytes", &value) || !text_to_integer(value, &size) ||
        (uint64_t)size != file_size(indexing->window->file))
        return FAIL(error, ERROR_DATA,
                    "cut short or changed: its size is not the one in %s; copy it again, or remove "
                    "that file",
                    path);
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes rest = line;
        if (!json_is_array(line) || !json_take_value(&rest, &value))
            return FAIL(error, ERROR_DATA, "%s: line %" PRIu64 " is damaged; copy it again", path,
                        lines.number);
        buffer_append(&indexing->line_starts, &(uint64_t){line.data - text->data},
                      sizeof(uint64_t));
    }
    return true;
}

static bool find_line(const Indexing *indexing, uint64_t id, uint64_t *start, Error *error) {
    *start = 0;
    if (!indexing->survey->notes.size)
        return true;
    if (id >= indexing->line_starts.size / sizeof *start)
        return FAIL(error, ERROR_DATA,
                    "its " PACK_NOTES_EXTENSION " file lacks record %" PRIu64 "; copy both again",
                    id);
    *start = ((const uint64_t *)indexing->line_starts.data)[id];
    return true;
}

/* InsightFace's record 0 has two labels and no image; so have its records about identities. */
static bool add_record(Indexing *indexing, Span span, const ListedRecord *listed, Error *error) {
    Survey *survey = indexing->survey;
    RecordioHead head;
    arena_reset(&survey->arena);
    if (!recordio_read_head(indexing->window, span, &survey->arena, &head, error))
        return survey_read(survey, indexing->window, span, error);

    bool is_faces = survey->catalog.framing == &INSIGHTFACE_FRAMING;
    if (!head.image.size && head.label_count == 2) {
        indexing->met_face_header |= listed ? listed->key_is_zero : head.header.id == 0;
        if (is_faces)
            return true;
    }
    uint64_t line;
    if (!find_line(indexing, head.header.id, &line, error))
        return false;
    size_t label_count = is_faces ? 1 : head.label_count;
    survey_add(survey, span, line, label_of_reals(head.labels, label_count));
    return true;
}

static bool must_restart(const Indexing *indexing) {
    return indexing->met_face_header && indexing->survey->catalog.framing == &RECORDIO_FRAMING;
}

static bool add_all(Indexing *indexing, Error *error) {
    for (Span span = {0}; !must_restart(indexing);) {
        if (!RECORDIO_FRAMING.next(NULL, indexing->window, span_end(span), NULL, &span, error))
            return false;
        if (!span.size)
            break;
        if (!add_record(indexing, span, NULL, error))
            return false;
    }
    return true;
}

static bool find_listed(const Indexing *indexing, const ListedRecord *listed, Span *span,
                        Error *error) {
    if (RECORDIO_FRAMING.next(NULL, indexing->window, listed->offset, NULL, span, error)) {
        if (span->size)
            return true;
        error_set(error, ERROR_DATA, "cut short: it ends before byte %" PRIu64, listed->offset);
    }
    Error cause = *error;
    return FAIL(error, cause.kind, "%s; line %" PRIu32 " of %s lists it, and may be out of date",
                cause.message, listed->line, indexing->list_path);
}

static bool add_listed(Indexing *indexing, Error *error) {
    const ListedRecord *listed = (const ListedRecord *)indexing->listed.data;
    uint64_t covered = 0;
    for (size_t i = 0; i < indexing->listed.size / sizeof *listed; i++) {
        Span span;
        if (!find_listed(indexing, &listed[i], &span, error) ||
            !add_record(indexing, span, &listed[i], error))
            return false;
        if (must_restart(indexing))
            return true;
        covered += span.size;
    }
    uint64_t size = file_size(indexing->window->file);
    if (covered < size)
        buffer_format(survey_notice(indexing->survey),
                      "its " RECORDIO_LIST_EXTENSION " file leaves out %" PRIu64 " of its %" PRIu64
                      " bytes; remove that file to read every record",
                      size - covered, size);
    return true;
}

static bool add_records(Indexing *indexing, Error *error) {
    bool (*add)(Indexing *, Error *) = indexing->list_path ? add_listed : add_all;
    if (!add(indexing, error))
        return false;
    if (!must_restart(indexing))
        return true;
    Survey *survey = indexing->survey;
    const Settings *settings = survey->catalog.settings;
    survey_free(survey);
    survey_start(survey, &INSIGHTFACE_FRAMING, settings);
    return add(indexing, error);
}

static bool survey_recordio(Survey *survey, Window *window, Error *error) {
    Arena arena = {0};
    const char *path = file_path(window->file);
    const Settings *settings = survey->catalog.settings;
    const char *notes_path;
    Indexing indexing = {.survey = survey, .window = window};
    bool ok = find_companion(path, PACK_NOTES_EXTENSION, settings, &arena, &notes_path, error) &&
              find_companion(path, RECORDIO_LIST_EXTENSION, settings, &arena, &indexing.list_path,
                             error) &&
              (!notes_path || read_notes(&indexing, notes_path, error)) &&
              (!indexing.list_path || recordio_list_read(indexing.list_path, patience_of(settings),
                                                         &indexing.listed, error)) &&
              add_records(&indexing, error);
    buffer_free(&indexing.listed);
    buffer_free(&indexing.line_starts);
    arena_free(&arena);
    return ok;
}

static bool probe_recordio(const Probe *probe) {
    return recordio_fits(probe->head);
}

static bool open_recordio(const PartRequest *request, Part *part, Error *error) {
    static const Indexer INDEXER = {&RECORDIO_FRAMING, probe_recordio, survey_recordio,
                                    .companions = {RECORDIO_LIST_EXTENSION, PACK_NOTES_EXTENSION}};
    return indexed_open(request, &INDEXER, part, error);
}

const SourceFormat RECORDIO_FORMAT = {"recordio", probe_recordio, open_recordio, INDEXED_CALLBACKS};
