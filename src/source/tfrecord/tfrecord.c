/* TFRecord: each record is a length, its checksum, a tf.train.Example, and its checksum. */
#include <inttypes.h>
#include <isa-l/crc.h>

#include "base/text.h"
#include "source/container/indexed.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/tfrecord/example.h"
#include "source/tfrecord/objects.h"

enum { LENGTH_SIZE = 8, CHECKSUM_SIZE = 4, HEADER_SIZE = LENGTH_SIZE + CHECKSUM_SIZE };

static const char *const USUAL_IMAGES[] = {"image/encoded", "image",       "image_raw", "img",
                                           "img_raw",       "image_bytes", "encoded",   NULL};
static const char *const USUAL_LABELS[] = {
    "image/class/label", "label", "image/label", "class", "cls", "target", "labels", NULL};
static const char *const USUAL_KEYS[] = {
    "image/filename", "file_name", "filename", "image_name", "key", "id", NULL};

/* Whether `data` is followed by its masked CRC-32C. */
static bool checksum_holds(Bytes data) {
    uint32_t crc = ~crc32_iscsi((uint8_t *)data.data, (int)data.size, UINT32_MAX);
    return (crc >> 15 | crc << 17) + 0xa282ead8 == load_le32(data.data + data.size);
}

static bool tfrecord_fits(Bytes head) {
    return head.size >= HEADER_SIZE && checksum_holds((Bytes){head.data, LENGTH_SIZE});
}

static Span example_of(Span record) {
    return (Span){record.offset + HEADER_SIZE, record.size - HEADER_SIZE - CHECKSUM_SIZE};
}

static bool find_record(Window *window, uint64_t offset, Span *span, Error *error) {
    Bytes header;
    *span = (Span){offset, 0};
    if (!window_peek(window, (Span){offset, HEADER_SIZE}, &header, error))
        return false;
    if (!header.size)
        return true;
    if (!window_view(window, (Span){offset, HEADER_SIZE}, &header, error))
        return false;
    if (!tfrecord_fits(header))
        return FAIL(error, ERROR_DATA,
                    "damaged: the length at byte %" PRIu64 " fails its checksum; copy it again",
                    offset);
    span->size = HEADER_SIZE + MIN(load_le64(header.data), INT64_MAX) + CHECKSUM_SIZE;
    return window_require(window, *span, error);
}

static bool next_record(const Catalog *catalog, Window *window, Cursor *cursor, Arena *arena,
                        Error *error) {
    (void)catalog, (void)arena;
    return find_record(window, span_end(cursor->span), &cursor->span, error);
}

static bool list_features(Window *window, Span record, Arena *arena, Members *members,
                          Error *error) {
    *members = (Members){window, arena, example_read_text, .usual_labels = USUAL_LABELS};
    return example_list_features(members, example_of(record), error);
}

static const Member *find_usual(const Members *members, const char *const *names) {
    const Member *found = NULL;
    for (; *names && !found; names++)
        found = members_find(members, bytes_of_text(*names));
    return found;
}

static const Member *find_image(const Members *members, const SourceSettings *settings) {
    return settings->path ? members_find(members, bytes_of_text(settings->path))
                          : find_usual(members, USUAL_IMAGES);
}

static void survey_other_boxes(const Members *members, Survey *survey) {
    for (size_t i = 0; i < members->count && !survey->left_out.size; i++) {
        Bytes name = members->items[i].name, text;
        Error ignored;
        bool names_boxes =
            memmem(name.data, name.size, "bbox", strlen("bbox")) || text_ends_with(name, "boxes");
        if (names_boxes && example_read_text(members, name, &text, &ignored) && text.size)
            buffer_format(survey_left_out(survey),
                          "has boxes, but not under TensorFlow's usual keys; --emit gives a "
                          "feature such as %.*s as text, which no transform moves",
                          BYTES_ARG(name));
    }
}

static bool survey_record(Survey *survey, Window *window, Span span, StoredLabel *label,
                          Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    Members members;
    if (!list_features(window, span, &survey->arena, &members, error))
        return false;
    members_survey(&members, find_image(&members, settings), survey);
    if (!example_survey_objects(&members, survey))
        survey_other_boxes(&members, survey);
    return members_read_label(&members, &survey->catalog, label, error);
}

/* Empty where the record has none of these features, or it is malformed. */
static Bytes usual_text(const Members *members, const char *const *names) {
    const Member *field = find_usual(members, names);
    Bytes text;
    Error ignored;
    return field && example_read_text(members, field->name, &text, &ignored) ? text : (Bytes){0};
}

static int64_t read_side(const Members *members, const char *name, const char *long_name) {
    int64_t side;
    Bytes text = usual_text(members, (const char *[]){name, long_name, NULL});
    return text.size && text_to_integer(text, &side) && side > 0 && side <= UINT16_MAX ? side : 0;
}

/* Some writers store bare pixels with their height and width. A small file may have just that size.
 */
static void find_bare_pixels(const Members *members, StoredSample *sample) {
    if (image_has_signature(sample->data))
        return;
    int64_t height = read_side(members, "height", "image/height");
    int64_t width = read_side(members, "width", "image/width");
    size_t area = height * width;
    if (!area || (sample->data.size != area && sample->data.size != 3 * area))
        return;
    int channels = (int)(sample->data.size / area);
    sample->pixels =
        (Image){(uint8_t *)sample->data.data, width, height, channels, width * channels, DTYPE_U8};
    sample->data = (Bytes){0};
}

static bool parse_record(const Catalog *catalog, const Record *record, Arena *arena,
                         StoredSample *sample, StoredLabel *label, Error *error) {
    const SourceSettings *settings = catalog->settings;
    Window window = {.bytes = record->bytes};
    Span span;
    if (!find_record(&window, 0, &span, error))
        return false;
    if (!span.size ||
        !checksum_holds((Bytes){window.bytes.data + HEADER_SIZE, example_of(span).size}))
        return FAIL(error, ERROR_DATA, "damaged: its checksum does not match");
    Members members;
    if (!list_features(&window, span, arena, &members, error))
        return false;
    const Member *image = find_image(&members, settings);
    if (!image)
        return members_fail_imageless(settings, error);
    if (!example_find_bytes(&members, image, &span, error) ||
        !window_view(&window, span, &sample->data, error))
        return false;
    find_bare_pixels(&members, sample);
    sample->key = usual_text(&members, USUAL_KEYS);
    if (!sample->key.size)
        sample->key = key_of_number(record->number, arena);
    if (!members_read_label(&members, catalog, label, error))
        return false;
    if (catalog->header.objects.has_boxes)
        example_read_objects(&members, catalog, label, sample);
    return members_emit(&members, settings, sample, error);
}

const Framing TFRECORD_FRAMING = {
    .name = "tfrecord",
    .fits = tfrecord_fits,
    .has_fields = true,
    .next = next_record,
    .survey = survey_record,
    .parse = parse_record,
};

static bool probe_tfrecord(const Probe *probe) {
    return tfrecord_fits(probe->head);
}

static bool open_tfrecord(const PartRequest *request, Part *part, Error *error) {
    return indexed_open(request, &(Indexer){.framing = &TFRECORD_FRAMING}, part, error);
}

const SourceFormat TFRECORD_FORMAT = {"tfrecord", probe_tfrecord, open_tfrecord, INDEXED_CALLBACKS};
