#include "sample/read.h"

#include <stdlib.h>

#include "base/memory.h"
#include "sample/details.h"
#include "sample/values.h"
#include "source/stream.h"

bool sample_blame_field(const FieldSpec *field, const char *path, Error *error) {
    error_add_context(error, "its %s%s%s", field->name, path ? " " : "", path ? path : "");
    error->code = CAUSE_OTHER; /* the sample itself was found */
    return false;
}

const char *sample_advice_if_all_fail(const Error *fault) {
    if (fault->code == CAUSE_NOT_FOUND)
        return "the paths are probably wrong: --root says where they start, and --path builds them "
               "from columns, as in '{id}.jpg'";
    return "check the source, and any --path, --format, --fields or --mask";
}

/* Starts all of them, or none. */
static bool start_files(SampleRead *read, Reader *reader, const Schema *schema,
                        const StoredSample *stored, Error *error) {
    PartFacts part = source_part_of(schema->source, read->index);
    Extent *extents = arena_calloc(&read->paths, schema->file_count, sizeof *extents);
    for (int i = 0; i < schema->spec.count; i++) {
        const Origin *origin = &schema->origins[i];
        const FieldRequest *request =
            origin->kind == FROM_FILE ? schema_request_in(schema, &part, origin->request) : NULL;
        if (request && request_names_file(request) &&
            !path_rule_locate(&origin->rules[part.number], request, stored, &read->paths,
                              &extents[origin->file], error))
            return sample_blame_field(&schema->spec.fields[i], NULL, error);
    }
    if (!read->files)
        read->files = must_calloc(read->file_capacity = schema->file_count, sizeof *read->files);
    for (; read->files_started < schema->file_count; read->files_started++)
        reader_start(reader, &read->files[read->files_started], &extents[read->files_started]);
    return true;
}

static void begin(SampleRead *read, uint64_t index) {
    read->index = index;
    read->files_started = 0;
    read->is_gathered = false;
    arena_reset(&read->paths);
}

static void start_stored(SampleRead *read, Reader *reader, const Source *source, uint64_t index) {
    begin(read, index);
    fetch_begin(&read->pieces, reader, source_info(source)->gather_reads);
    read->is_gathered = source_foresee(source, index, &read->pieces, &read->paths);
    if (read->is_gathered)
        return;
    Extent record = source_locate(source, index, &read->paths);
    reader_start(reader, &read->record, &record);
}

void sample_read_start(SampleRead *read, Reader *reader, const Schema *schema, uint64_t index) {
    start_stored(read, reader, schema->source, index);
    StoredSample known;
    Error unwanted; /* the finish meets it again */
    if (schema->file_count && !read->is_gathered &&
        source_peek(schema->source, index, &read->paths, &known))
        start_files(read, reader, schema, &known, &unwanted);
}

void sample_read_start_in_memory(SampleRead *read, Reader *reader, Bytes record) {
    begin(read, stream_record_index(record));
    reader_start(reader, &read->record, &(Extent){.memory = record.data, .size = record.size});
}

void sample_read_cancel(SampleRead *read, Reader *reader) {
    Bytes bytes;
    Error unwanted;
    if (read->is_gathered)
        fetch_end(&read->pieces);
    else
        reader_finish(reader, &read->record, &bytes, &unwanted);
    for (int i = 0; i < read->files_started; i++)
        reader_finish(reader, &read->files[i], &bytes, &unwanted);
}

void sample_read_free(SampleRead *read) {
    read_free(&read->record);
    fetch_free(&read->pieces);
    for (int i = 0; i < read->file_capacity; i++)
        read_free(&read->files[i]);
    free(read->files);
    arena_free(&read->paths);
}

static Bytes split_boxes(const StoredSample *stored, size_t offset, size_t size, Arena *arena) {
    uint8_t *items = arena_alloc(arena, stored->box_count * size);
    for (size_t i = 0; i < stored->box_count; i++)
        memcpy(items + i * size, (const uint8_t *)&stored->boxes[i] + offset, size);
    return (Bytes){items, stored->box_count * size};
}

/* An image that was never encoded gives its pixels, which have no gaps. */
static Bytes undecoded(const StoredSample *stored) {
    const Image *image = &stored->pixels;
    return stored->data.size || !image->pixels
               ? stored->data
               : (Bytes){image->pixels, image->stride * image->height};
}

static Datum own_datum(OriginKind kind, const FieldSpec *field, const StoredSample *stored,
                       Arena *arena) {
    switch (kind) {
    case FROM_IMAGE:
        return (Datum){stored->data, .pixels = stored->pixels};
    case FROM_CLASS:
        return (Datum){.bytes = {(const uint8_t *)&stored->label, sizeof stored->label}};
    case FROM_ARGUMENT:
        return (Datum){.bytes = {(const uint8_t *)&stored->argument, sizeof stored->argument}};
    case FROM_REALS:
        return (Datum){.bytes = {(const uint8_t *)stored->labels, field_item_size(field)}};
    case FROM_BOXES:
        return (Datum){split_boxes(stored, offsetof(Box, x1), field_item_size(field), arena),
                       .outlines = detail_read_outlines(stored, arena),
                       .in_fractions = stored->boxes_are_fractions};
    case FROM_BOX_CLASSES:
        return (Datum){.bytes = split_boxes(stored, offsetof(Box, label), sizeof(int64_t), arena)};
    default:
        return (Datum){.bytes = kind == FROM_KEY ? stored->key : undecoded(stored)};
    }
}

static bool take_request(SampleRead *read, Reader *reader, const Schema *schema, int number,
                         const StoredSample *stored, Arena *arena, Datum *datum, Error *error) {
    const FieldSpec *field = &schema->spec.fields[number];
    const Origin *origin = &schema->origins[number];
    PartFacts part = source_part_of(schema->source, read->index);
    const FieldRequest *request = schema_request_in(schema, &part, origin->request);
    if (request_names_file(request)) {
        datum->path = read->files[origin->file].extent.path;
        if (!reader_finish(reader, &read->files[origin->file], &datum->bytes, error))
            return false;
    } else {
        datum->bytes = stored->fields[request->path.pieces->column];
        if (!datum->bytes.data && field->role != ROLE_CELL)
            return FAIL(error, ERROR_DATA, "'%s' is missing", request->where);
    }
    return field_is_pixels(field) ||
           value_parse_field(field, part.settings->encoding, arena, datum, error);
}

static bool take_fields(SampleRead *read, Reader *reader, const Schema *schema,
                        const StoredSample *stored, Arena *arena, Datum *data, Error *error) {
    if (schema->has_boxes && stored->box_fault)
        return FAIL(error, ERROR_DATA, "%s", stored->box_fault);
    for (int i = 0; i < schema->spec.count; i++) {
        const FieldSpec *field = &schema->spec.fields[i];
        const Origin *origin = &schema->origins[i];
        bool ok = true;
        data[i] = (Datum){0};
        if (origin->kind == FROM_DETAIL)
            ok = detail_read(origin->detail, field, stored, arena, &data[i], error);
        else if (origin->request)
            ok = take_request(read, reader, schema, i, stored, arena, &data[i], error);
        else
            data[i] = own_datum(origin->kind, field, stored, arena);
        if (!ok)
            return sample_blame_field(field, data[i].path, error);
    }
    return true;
}

static bool take_stored(SampleRead *read, Reader *reader, const Source *source, Arena *arena,
                        StoredSample *stored, Error *error) {
    Bytes record;
    if (!read->is_gathered)
        return reader_finish(reader, &read->record, &record, error) &&
               source_parse(source, read->index, record, arena, stored, error);
    bool ok = source_gather(source, read->index, &read->pieces, arena, stored, error);
    fetch_end(&read->pieces);
    return ok;
}

bool sample_read_stored(SampleRead *read, Reader *reader, const Source *source, uint64_t index,
                        Arena *arena, StoredSample *stored, Error *error) {
    start_stored(read, reader, source, index);
    return take_stored(read, reader, source, arena, stored, error);
}

bool sample_read_finish(SampleRead *read, Reader *reader, const Schema *schema, Arena *arena,
                        StoredSample *stored, Datum *data, Error *error) {
    bool ok = take_stored(read, reader, schema->source, arena, stored, error) &&
              (read->files_started == schema->file_count ||
               start_files(read, reader, schema, stored, error)) &&
              take_fields(read, reader, schema, stored, arena, data, error);
    if (!ok)
        sample_read_cancel(read, reader);
    return ok;
}
