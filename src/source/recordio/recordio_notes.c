#include "source/recordio/recordio_notes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "source/container/indexed.h"
#include "source/container/pack_notes.h"

static bool find_lines(RecordioNotes *notes, Error *error) {
    Lines lines = {.rest = buffer_bytes(&notes->text)};
    lines_next(&lines, &notes->first_line);
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes rest = line, value;
        if (!json_is_array(line) || !json_take_value(&rest, &value))
            return FAIL(error, ERROR_DATA, "%s: line %" PRIu64 " is damaged; copy it again",
                        notes->path, lines.number);
        buffer_append(&notes->line_starts, &(uint64_t){line.data - notes->text.data},
                      sizeof(uint64_t));
    }
    return true;
}

bool recordio_notes_read(const char *path, const SourceSettings *settings, RecordioNotes *notes,
                         Error *error) {
    *notes = (RecordioNotes){0};
    Arena arena = {0};
    const char *found;
    bool ok = find_companion(path, PACK_NOTES_EXTENSION, settings, &arena, &found, error) &&
              (!found || file_read_whole(found, source_timeout(settings), LIMIT_INFLATED_BYTES,
                                         &notes->text, error));
    if (ok && pack_notes_fit(buffer_bytes(&notes->text))) {
        notes->path = must_strdup(found);
        ok = find_lines(notes, error);
    } else {
        notes->text.size = 0; /* some other program's file */
    }
    arena_free(&arena);
    return ok;
}

void recordio_notes_free(RecordioNotes *notes) {
    free(notes->path);
    buffer_free(&notes->text);
    buffer_free(&notes->line_starts);
    *notes = (RecordioNotes){0};
}

bool recordio_notes_tell(const RecordioNotes *notes, Survey *survey, Error *error) {
    return !notes->path || pack_notes_read(notes->first_line, survey, error) ||
           FAIL_IN(error, "%s", notes->path);
}

bool recordio_notes_check_size(const RecordioNotes *notes, uint64_t size, Error *error) {
    Bytes value;
    int64_t noted;
    if (!notes->path || (json_find(notes->first_line, "bytes", &value) &&
                         text_to_integer(value, &noted) && (uint64_t)noted == size))
        return true;
    return FAIL(error, ERROR_DATA,
                "cut short or changed: its size is not the one in %s; copy it again, or remove "
                "that file",
                notes->path);
}

bool recordio_notes_find(const RecordioNotes *notes, uint64_t id, Span *line, Error *error) {
    *line = (Span){0};
    if (!notes->path)
        return true;
    const uint64_t *starts = (const uint64_t *)notes->line_starts.data;
    uint64_t count = notes->line_starts.size / sizeof *starts;
    if (id >= count)
        return FAIL(error, ERROR_DATA,
                    "its " PACK_NOTES_EXTENSION " file lacks record %" PRIu64 "; copy both again",
                    id);
    *line = (Span){starts[id], (id + 1 < count ? starts[id + 1] : notes->text.size) - starts[id]};
    return true;
}
