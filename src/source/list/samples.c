/* Paths and labels that a program holds in memory, as stoker.Samples hands them over. Unlike a list
 * that people write, it is taken to the letter, and is never indexed, since it lasts for one run.
 */
#include "source/formats.h"
#include "source/list/sample_table.h"

static const char MAGIC[] = "\0stoker samples\0";
enum { MAGIC_SIZE = sizeof MAGIC - 1, SAMPLES_VERSION = 1 };

/* After MAGIC. The labels follow, as in TableBuilder; then the class names, if they have any, and
 * the paths, each with its NUL. */
typedef struct {
    uint64_t version, count, label_kind, label_width, class_count, name_count;
} SamplesHead;

static bool take_bytes(Bytes *rest, uint64_t size, Bytes *taken) {
    if (size > rest->size)
        return false;
    *taken = (Bytes){rest->data, size};
    *rest = bytes_after(*rest, size);
    return true;
}

/* With its NUL. */
static bool take_text(Bytes *rest, Bytes *text) {
    const uint8_t *end = memchr(rest->data, '\0', rest->size);
    return end && take_bytes(rest, end + 1 - rest->data, text);
}

static bool take_head(Bytes *rest, SamplesHead *head) {
    Bytes bytes;
    if (!bytes_start_with(*rest, MAGIC, MAGIC_SIZE) ||
        !take_bytes(rest, MAGIC_SIZE + sizeof *head, &bytes))
        return false;
    memcpy(head, bytes.data + MAGIC_SIZE, sizeof *head);
    uint64_t usual_width = head->label_kind != LABEL_NONE;
    return head->version == SAMPLES_VERSION && head->count <= rest->size &&
           head->label_kind <= LABEL_VECTOR && head->label_width <= LIMIT_EXPANDED_NAMES &&
           (head->label_kind == LABEL_VECTOR ? head->label_width > 0
                                             : head->label_width == usual_width);
}

static bool labels_are_below(const TableBuilder *table, uint64_t limit) {
    const int64_t *labels = (const int64_t *)table->labels.data;
    for (uint64_t i = 0; table->label_kind == LABEL_CLASS && i < table->count; i++)
        if (labels[i] >= 0 && (uint64_t)labels[i] >= limit)
            return false;
    return true;
}

static bool read_samples(Bytes rest, TableBuilder *table) {
    SamplesHead head;
    Bytes part;
    if (!take_head(&rest, &head))
        return false;
    table->label_kind = (LabelKind)head.label_kind;
    table->label_width = (int)head.label_width;
    table->class_count = head.name_count ?: head.class_count;
    size_t element = head.label_kind == LABEL_CLASS ? sizeof(int64_t) : sizeof(float);
    if (!take_bytes(&rest, head.count * head.label_width * element, &part))
        return false;
    buffer_append(&table->labels, part.data, part.size);
    for (uint64_t i = 0; i < head.name_count; i++) {
        if (!take_text(&rest, &part))
            return false;
        buffer_append(&table->class_names, part.data, part.size);
    }
    while (table->count < head.count && take_text(&rest, &part))
        table_add_row(table, (Bytes){part.data, part.size - 1});
    return table->count == head.count && rest.size == 0 &&
           labels_are_below(table, table->class_count);
}

static bool build_table(const SampleTable *opening, TableBuilder *table, Error *error) {
    const SourceSettings *settings = opening->settings;
    if (settings->column_count > 0)
        return FAIL(error, ERROR_USAGE,
                    "Samples hold only paths and labels, and no column '%s'; give a list file",
                    settings->columns[0]);
    Buffer file = {0};
    bool ok =
        file_read_whole(opening->path, source_timeout(settings), UINT64_MAX / 2, &file, error);
    if (ok && !read_samples(buffer_bytes(&file), table))
        ok = FAIL(error, ERROR_DATA, "%s: is not what this version's stoker.Samples writes",
                  opening->path);
    buffer_free(&file);
    return ok;
}

static bool open_samples(const PartRequest *request, Part *part, Error *error) {
    /* As a pipe, it isn't indexed, and its paths start at the current folder. */
    Probe probe = *request->probe;
    probe.facts.is_seekable = false;
    PartRequest as_pipe = *request;
    as_pipe.probe = &probe;
    return table_open(&as_pipe, SAMPLES_FORMAT.name, build_table, part, error);
}

static bool probe_samples(const Probe *probe) {
    return !probe->is_gzipped && bytes_start_with(probe->head, MAGIC, MAGIC_SIZE);
}

const SourceFormat SAMPLES_FORMAT = {"samples", probe_samples, open_samples, READS_TABLE_ROWS};
