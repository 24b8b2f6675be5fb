#include "source/recordio/recordio.h"

#include <inttypes.h>

#include "base/json.h"
#include "source/container/packed_objects.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they are stored");

typedef struct {
    RecordioPartKind kind;
    Span data;
} RecordPart;

bool recordio_fits(Bytes head) {
    return head.size >= RECORDIO_PART_HEADER && load_le32(head.data) == RECORDIO_MAGIC;
}

static uint64_t part_end(const RecordPart *part) {
    return part->data.offset + ROUND_UP(part->data.size, 4);
}

static bool ends_record(const RecordPart *part) {
    return part->kind == PART_WHOLE || part->kind == PART_LAST;
}

static bool read_part(Window *window, uint64_t offset, bool is_first, RecordPart *part,
                      Error *error) {
    Bytes header;
    if (!window_view(window, (Span){offset, RECORDIO_PART_HEADER}, &header, error))
        return false;
    uint32_t word = load_le32(header.data + 4), kind = word >> RECORDIO_LENGTH_BITS;
    if (!recordio_fits(header) || kind > PART_LAST || is_first != (kind <= PART_FIRST))
        return FAIL(error, ERROR_DATA, "damaged: no record starts at byte %" PRIu64, offset);
    *part = (RecordPart){kind, {offset + header.size, word & ((1U << RECORDIO_LENGTH_BITS) - 1)}};
    return true;
}

bool recordio_find(Window *window, uint64_t offset, Span *span, Error *error) {
    Bytes start;
    *span = (Span){offset, 0};
    if (!window_peek(window, (Span){offset, RECORDIO_PART_HEADER}, &start, error))
        return false;
    if (!start.size)
        return true;
    RecordPart part;
    do {
        if (!read_part(window, span_end(*span), span->size == 0, &part, error))
            return false;
        span->size = part_end(&part) - offset;
    } while (!ends_record(&part));
    return window_require(window, *span, error);
}

static bool join_parts(Window *window, Span span, Arena *arena, Bytes *joined, Error *error) {
    Window whole = {0};
    if (!window_view(window, span, &whole.bytes, error))
        return false;
    uint8_t *start = arena_alloc(arena, span.size), *end = start;
    RecordPart part = {0};
    do {
        Bytes data;
        if (!read_part(&whole, part_end(&part), !part.data.offset, &part, error) ||
            !window_view(&whole, part.data, &data, error))
            return false;
        if (part.kind != PART_FIRST)
            end = mempcpy(end, &(uint32_t){RECORDIO_MAGIC}, sizeof(uint32_t));
        end = mempcpy(end, data.data, data.size);
    } while (!ends_record(&part));
    *joined = bytes_between(start, end);
    return true;
}

static bool read_payload(Window *window, Span payload, Arena *arena, RecordioHead *head,
                         Error *error) {
    Bytes bytes;
    if (payload.size < sizeof head->header)
        return FAIL(error, ERROR_DATA, "is too short to be an image record");
    if (!window_view(window, (Span){payload.offset, sizeof head->header}, &bytes, error))
        return false;
    memcpy(&head->header, bytes.data, bytes.size);
    Span labels = {payload.offset + bytes.size, head->header.label_count * sizeof(float)};
    if (span_end(labels) > span_end(payload))
        return FAIL(error, ERROR_DATA, "is not an image record: it can't hold %" PRIu32 " labels",
                    head->header.label_count);
    bytes = (Bytes){(const uint8_t *)&head->header.label, sizeof(float)};
    if (labels.size && !window_view(window, labels, &bytes, error))
        return false;
    head->labels = memcpy(arena_alloc(arena, bytes.size), bytes.data, bytes.size);
    head->label_count = bytes.size / sizeof(float);
    head->image = (Span){span_end(labels), span_end(payload) - span_end(labels)};
    return true;
}

bool recordio_read_head(Window *window, Span span, Arena *arena, RecordioHead *head, Error *error) {
    RecordPart part;
    *head = (RecordioHead){0};
    if (!read_part(window, span.offset, true, &part, error))
        return false;
    if (part.kind == PART_WHOLE)
        return read_payload(window, part.data, arena, head, error);
    return join_parts(window, span, arena, &head->joined, error) &&
           read_payload(&(Window){.bytes = head->joined}, (Span){0, head->joined.size}, arena, head,
                        error);
}

/* The two labels are a range of records, which a damaged sample's would hardly be. */
static bool lists_faces(Window *window, Span span, Arena *arena, RecordioHead *head) {
    Error ignored;
    return span.size == RECORDIO_PART_HEADER + sizeof(ImageHeader) + 2 * sizeof(float) &&
           recordio_read_head(window, span, arena, head, &ignored) &&
           recordio_is_about_faces(head) && head->labels[0] >= 1 &&
           head->labels[1] >= head->labels[0];
}

static bool next_record(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                        Error *error) {
    (void)catalog;
    RecordioHead head;
    do {
        arena_reset(arena);
        window_release(window, span_end(cursor->span));
        if (!recordio_find(window, span_end(cursor->span), &cursor->span, error))
            return false;
    } while (lists_faces(window, cursor->span, arena, &head));
    return true;
}

/* InsightFace's images are numbered from 1, and may have a second label, which is no class. The
 * records that prove the layout usually come last, and a stream is searched only so far. */
static bool begin_stream(Survey *survey, Window *window, Error *error) {
    enum { SEARCHED_BYTES = 16 << 20 };
    Span span;
    RecordioHead first, head;
    if (!recordio_find(window, 0, &span, error))
        return false;
    if (!recordio_read_head(window, span, &survey->arena, &first, error) ||
        first.label_count != 2 || first.header.id != (first.image.size > 0) ||
        survey->catalog.settings->format)
        return true;
    while (span.size && !lists_faces(window, span, &survey->arena, &head)) {
        if (span.offset > SEARCHED_BYTES) {
            buffer_format(survey_notice(survey),
                          "has two labels a record; if it is InsightFace's, --format insightface "
                          "takes the first as the class");
            return true;
        }
        if (!recordio_find(window, span_end(span), &span, error))
            return false;
    }
    if (span.size)
        survey->catalog.framing = &INSIGHTFACE_FRAMING;
    return true;
}

static StoredLabel label_of_head(const Catalog *catalog, const RecordioHead *head) {
    if (catalog->framing == &INSIGHTFACE_FRAMING)
        return label_of_real(head->labels[0]);
    return label_of_reals(head->labels, head->label_count);
}

static bool survey_record(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    RecordioHead head;
    if (!recordio_read_head(window, span, &survey->arena, &head, error))
        return false;
    *label = label_of_head(&survey->catalog, &head);
    return true;
}

/* `line` is a JSON array of the key and the columns. */
static void read_notes(const Catalog *catalog, Bytes line, Arena *arena, StoredSample *sample) {
    const SourceSettings *settings = catalog->settings;
    JsonItems items = json_items(line);
    Bytes value;
    if (json_next(&items, NULL, &value))
        sample->key = json_text(value, arena);
    size_t columns = settings->column_count ? catalog->header.column_count : 0;
    for (size_t column = 0; column < columns && json_next(&items, NULL, &value); column++)
        for (int i = 0; i < settings->column_count; i++)
            if (strcmp(settings->columns[i], catalog->columns[column]) == 0)
                sample->fields[i] = json_text(value, arena);
}

/* A record's `extra` is where its line starts in the catalog's notes, or 0. */
static bool parse_record(const Catalog *catalog, const Record *record, Arena *arena,
                         StoredSample *sample, StoredLabel *label, Error *error) {
    Window window = {.bytes = record->bytes};
    RecordioHead head;
    if (!recordio_read_head(&window, (Span){0, record->bytes.size}, arena, &head, error))
        return false;
    if (head.joined.data)
        window.bytes = head.joined;
    *label = label_of_head(catalog, &head);
    sample->key = key_of_number(head.header.id, arena);
    Bytes line = record->extra ? bytes_after(catalog->notes, record->extra) : record->note;
    if (line.size)
        read_notes(catalog, line, arena, sample);
    if (!window_view(&window, head.image, &sample->data, error))
        return false;
    Bytes objects = packed_objects_take_trailer(&sample->data);
    return !catalog->header.objects.are_packed ||
           packed_objects_read(objects, &catalog->header.objects, arena, sample, error);
}

const Framing RECORDIO_FRAMING = {
    .name = "recordio",
    .fits = recordio_fits,
    .begin = begin_stream,
    .next = next_record,
    .survey = survey_record,
    .parse = parse_record,
};

/* Only the first label is the class. */
const Framing INSIGHTFACE_FRAMING = {
    .name = "insightface",
    .fits = recordio_fits,
    .next = next_record,
    .survey = survey_record,
    .parse = parse_record,
};
