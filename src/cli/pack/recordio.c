/* X.rec and X.idx as MXNet's im2rec writes them, and X.meta for what they have no place for. */
#include <inttypes.h>

#include "base/json_text.h"
#include "base/text.h"
#include "cli/pack/writer.h"
#include "source/container/pack_notes.h"
#include "source/container/packed_objects.h"
#include "source/recordio/recordio.h"
#include "source/recordio/recordio_notes.h"

enum { RECORDS, LIST, NOTES };

/* The size has room for any number, since it is known last. */
static bool write_notes(PackShard *shard, bool is_final, Error *error) {
    Buffer notes = {0};
    pack_append_notes(shard->contents, "label",
                      arena_format(&shard->arena, "\"bytes\":%20" PRIu64 ",",
                                   output_file_size(shard->files[RECORDS])),
                      &notes);
    buffer_append(&notes, "\n", 1);
    bool ok = is_final ? output_file_patch(shard->files[NOTES], 0, notes.data, notes.size, error)
                       : output_file_write(shard->files[NOTES], notes.data, notes.size, error);
    buffer_free(&notes);
    return ok;
}

static bool start(PackShard *shard, Error *error) {
    return write_notes(shard, false, error);
}

static bool finish(PackShard *shard, Error *error) {
    return write_notes(shard, true, error);
}

static void append_part(Buffer *out, RecordioPartKind kind, Bytes data) {
    uint32_t header[] = {RECORDIO_MAGIC, (uint32_t)kind << RECORDIO_LENGTH_BITS | data.size};
    buffer_append(out, header, sizeof header);
    buffer_append(out, data.data, data.size);
    buffer_append(out, "\0\0\0", -data.size % 4);
}

static void append_record(Buffer *out, Bytes payload) {
    size_t start = 0;
    for (size_t at = 0; at + 4 <= payload.size; at += 4) {
        if (load_le32(payload.data + at) != RECORDIO_MAGIC)
            continue;
        append_part(out, start ? PART_MIDDLE : PART_FIRST,
                    (Bytes){payload.data + start, at - start});
        start = at + 4;
    }
    append_part(out, start ? PART_LAST : PART_WHOLE,
                (Bytes){payload.data + start, payload.size - start});
}

static bool check_fits(const PackShard *shard, const PackSample *sample, size_t size,
                       Error *error) {
    if (size >> RECORDIO_LENGTH_BITS)
        return FAIL(error, ERROR_USAGE, "is too large for RecordIO; pack to .tar");
    if ((double)(float)sample->label != (double)sample->label)
        return FAIL(error, ERROR_USAGE,
                    "its label %" PRId64 " is too large for RecordIO's floats; pack to .tar",
                    sample->label);
    const SourceSettings *kept = shard->contents->settings;
    for (int i = 0; i < kept->field_count; i++)
        if (!text_is_utf8(sample->fields[i]))
            return FAIL(error, ERROR_USAGE,
                        "its field '%s' is not text; pack to .tar, or name the fields to keep with "
                        "--emit and --fields",
                        kept->fields[i].name);
    return true;
}

static bool format(PackShard *shard, const PackSample *sample, Error *error) {
    ImageHeader header = {.label = (float)sample->label, .id = shard->count};
    Bytes reals = sample->reals;
    if (reals.size == sizeof header.label) {
        memcpy(&header.label, reals.data, reals.size);
        reals.size = 0;
    }
    header.label_count = reals.size / sizeof(float);
    Buffer payload = {0};
    buffer_append(&payload, &header, sizeof header);
    buffer_append(&payload, reals.data, reals.size);
    buffer_append(&payload, sample->image.data, sample->image.size);
    if (sample->objects.size)
        packed_objects_append_trailer(sample->objects, &payload);
    bool fits = check_fits(shard, sample, payload.size, error);
    if (fits)
        append_record(&shard->record, buffer_bytes(&payload));
    buffer_free(&payload);
    return fits;
}

static bool note(PackShard *shard, const PackSample *sample, Error *error) {
    Bytes place =
        bytes_of_text(arena_format(&shard->arena, "%" PRIu64 "\t%" PRIu64 "\n", shard->count,
                                   output_file_size(shard->files[RECORDS])));
    Buffer line = {0};
    buffer_append(&line, "[", 1);
    json_append_string(&line, sample->key);
    for (int i = 0; i < shard->contents->settings->field_count; i++) {
        buffer_append(&line, ",", 1);
        json_append_string(&line, sample->fields[i]);
    }
    buffer_append(&line, "]\n", 2);
    bool ok = output_file_write(shard->files[LIST], place.data, place.size, error) &&
              output_file_write(shard->files[NOTES], line.data, line.size, error);
    buffer_free(&line);
    return ok;
}

static bool wrote(const char *path, const Settings *settings) {
    Error unwanted;
    RecordioNotes notes;
    FileFacts facts;
    bool is_ours = recordio_notes_read(path, &settings->source, &notes, &unwanted) && notes.path &&
                   file_facts(path, source_timeout(&settings->source), &facts, &unwanted) &&
                   recordio_notes_check_size(&notes, facts.size, &unwanted);
    recordio_notes_free(&notes);
    return is_ours;
}

const PackWriter PACK_RECORDIO = {
    .extensions =
        {[RECORDS] = ".rec", [LIST] = RECORDIO_LIST_EXTENSION, [NOTES] = PACK_NOTES_EXTENSION},
    .start = start,
    .format = format,
    .note = note,
    .finish = finish,
    .wrote = wrote,
};
