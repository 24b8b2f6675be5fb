/* Indexes a .rec file, with the .idx and .meta files that may lie beside it. */
#include <inttypes.h>

#include "source/container/indexed.h"
#include "source/container/pack_notes.h"
#include "source/formats.h"
#include "source/recordio/recordio.h"
#include "source/recordio/recordio_list.h"
#include "source/recordio/recordio_notes.h"

typedef struct {
    Survey *survey;
    Window *window;
    const char *list_path;
    Buffer listed; /* ListedRecord */
    RecordioNotes notes;
    bool met_face_header;
} RecordioWalk;

/* A record that is bad is kept, to fail when it is read. */
static bool add_record(RecordioWalk *indexing, Span span, const ListedRecord *listed,
                       Error *error) {
    Survey *survey = indexing->survey;
    RecordioHead head;
    arena_reset(&survey->arena);
    if (!recordio_read_head(indexing->window, span, &survey->arena, &head, error)) {
        survey_add(survey, span, 0, (StoredLabel){0});
        return error->kind == ERROR_DATA;
    }

    bool is_faces = survey->catalog.framing == &INSIGHTFACE_FRAMING;
    if (recordio_is_about_faces(&head)) {
        indexing->met_face_header |= listed ? listed->key_is_zero : head.header.id == 0;
        if (is_faces)
            return true;
    }
    Span line;
    if (!recordio_notes_find(&indexing->notes, head.header.id, &line, error))
        return false;
    size_t label_count = is_faces ? 1 : head.label_count;
    survey_add(survey, span, line.offset, label_of_reals(head.labels, label_count));
    return true;
}

static bool must_restart(const RecordioWalk *indexing) {
    return indexing->met_face_header && indexing->survey->catalog.framing == &RECORDIO_FRAMING;
}

static bool add_all(RecordioWalk *indexing, Error *error) {
    for (Span span = {0}; !must_restart(indexing);) {
        if (!recordio_find(indexing->window, span_end(span), &span, error))
            return false;
        if (!span.size)
            break;
        if (!add_record(indexing, span, NULL, error))
            return false;
    }
    return true;
}

static bool find_listed(const RecordioWalk *indexing, const ListedRecord *listed, Span *span,
                        Error *error) {
    if (recordio_find(indexing->window, listed->offset, span, error)) {
        if (span->size)
            return true;
        error_set(error, ERROR_DATA, "cut short: it ends before byte %" PRIu64, listed->offset);
    }
    Error cause = *error;
    return FAIL(error, cause.kind, "%s; line %" PRIu32 " of %s lists it, and may be out of date",
                cause.message, listed->line, indexing->list_path);
}

static bool add_listed(RecordioWalk *indexing, Error *error) {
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
        buffer_format(survey_left_out(indexing->survey),
                      "its " RECORDIO_LIST_EXTENSION " file leaves out %" PRIu64 " of its %" PRIu64
                      " bytes; remove that file to read every record",
                      size - covered, size);
    return true;
}

static bool add_records(RecordioWalk *indexing, Error *error) {
    if (indexing->list_path && !indexing->listed.size && file_size(indexing->window->file))
        return FAIL(error, ERROR_DATA, "%s: lists no record; remove it, as it is not needed",
                    indexing->list_path);
    bool (*add)(RecordioWalk *, Error *) = indexing->list_path ? add_listed : add_all;
    if (!add(indexing, error))
        return false;
    if (!must_restart(indexing))
        return true;
    Survey *survey = indexing->survey;
    const SourceSettings *settings = survey->catalog.settings;
    survey_free(survey);
    survey_start(survey, &INSIGHTFACE_FRAMING, settings);
    return add(indexing, error);
}

static bool survey_recordio(Survey *survey, Window *window, Error *error) {
    Arena arena = {0};
    const char *path = file_path(window->file);
    const SourceSettings *settings = survey->catalog.settings;
    RecordioWalk indexing = {.survey = survey, .window = window};
    bool ok =
        recordio_notes_read(path, settings, &indexing.notes, error) &&
        recordio_notes_tell(&indexing.notes, survey, error) &&
        recordio_notes_check_size(&indexing.notes, file_size(window->file), error) &&
        find_companion(path, RECORDIO_LIST_EXTENSION, settings, &arena, &indexing.list_path,
                       error) &&
        (!indexing.list_path || recordio_list_read(indexing.list_path, source_timeout(settings),
                                                   &indexing.listed, error)) &&
        add_records(&indexing, error);
    survey->notes = indexing.notes.text;
    indexing.notes.text = (Buffer){0};
    buffer_free(&indexing.listed);
    recordio_notes_free(&indexing.notes);
    arena_free(&arena);
    return ok;
}

static bool probe_recordio(const Probe *probe) {
    return recordio_fits(probe->head);
}

#define COMPANIONS .companions = {RECORDIO_LIST_EXTENSION, PACK_NOTES_EXTENSION}

static bool open_recordio(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &(Indexer){&RECORDIO_FRAMING, survey_recordio, COMPANIONS}, part,
                        error);
}

static bool open_insightface(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &(Indexer){&INSIGHTFACE_FRAMING, survey_recordio, COMPANIONS},
                        part, error);
}

const SourceFormat RECORDIO_FORMAT = {"recordio", probe_recordio, open_recordio, INDEXED_CALLBACKS};
const SourceFormat INSIGHTFACE_FORMAT = {"insightface", probe_recordio, open_insightface,
                                         INDEXED_CALLBACKS};
