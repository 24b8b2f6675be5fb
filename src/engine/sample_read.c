#include "engine/sample_read.h"

static void start_both(SampleRead *read, Reader *reader) {
    reader_start(reader, &read->record, &read->location.record);
    reader_start(reader, &read->mask, &read->location.mask);
}

void sample_read_start(SampleRead *read, Reader *reader, const Source *source, uint64_t index) {
    read->location = (Location){0};
    arena_reset(&read->paths);
    source_locate(source, index, &read->paths, &read->location);
    start_both(read, reader);
}

void sample_read_start_in_memory(SampleRead *read, Reader *reader, Bytes record) {
    read->location = (Location){.record = {.memory = record.data, .size = record.size}};
    start_both(read, reader);
}

/* Both reads are finished whatever the first gives. If both fail, the record's error is told. */
bool sample_read_finish(SampleRead *read, Reader *reader, Error *error) {
    bool has_mask = reader_finish(reader, &read->mask, &read->mask_bytes, error) ||
                    sample_read_blame_mask(read, error);
    return reader_finish(reader, &read->record, &read->record_bytes, error) && has_mask;
}

void sample_read_free(SampleRead *read) {
    read_free(&read->record);
    read_free(&read->mask);
    arena_free(&read->paths);
}

bool sample_read_blame_mask(const SampleRead *read, Error *error) {
    const char *path = read->location.mask.path;
    return FAIL_IN(error, "its mask%s%s", path ? " " : "", path ? path : "");
}

const char *sample_advice_if_all_fail(const Error *fault) {
    if (fault->code == CAUSE_NOT_FOUND)
        return "the paths are probably wrong: --root says where they start, and --path builds them "
               "from columns, as in '{id}.jpg'";
    return "check the source, and any --path, --format or --mask";
}
