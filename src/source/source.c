#include "source/source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel_try.h"
#include "base/url.h"
#include "io/path.h"
#include "source/class_source.h"
#include "source/counted.h"
#include "source/groups.h"
#include "source/label_option.h"
#include "source/labels.h"
#include "source/parts.h"
#include "source/stream/part.h"

enum { CHECKED_PARTS = 256 }; /* more aren't kept open, so reading them shows a change */

struct Source {
    const SourceSettings *settings;
    IndexStore *indexes;
    GroupList groups;
    PartList parts;
    SourceInfo info;
    Arena arena;
};

static bool same_arrays(const SourceInfo *a, const SourceInfo *b) {
    if (a->payload != PAYLOAD_ARRAY || b->payload != PAYLOAD_ARRAY)
        return a->payload != PAYLOAD_ARRAY && b->payload != PAYLOAD_ARRAY;
    return a->array.dtype == b->array.dtype && a->array.rank == b->array.rank &&
           memcmp(a->array.shape, b->array.shape, a->array.rank * sizeof(int64_t)) == 0;
}

static bool has_column(const SourceInfo *info, const char *column) {
    for (size_t i = 0; i < info->column_count; i++) {
        if (strcmp(info->columns[i], column) == 0)
            return true;
    }
    return false;
}

/* The columns that every part has. */
static void join_columns(Source *source) {
    const SourceInfo *first = &source->parts.items[0].part.info;
    const char **columns = arena_calloc(&source->arena, first->column_count, sizeof *columns);
    source->info.columns = columns;
    for (size_t i = 0; i < first->column_count; i++) {
        bool everywhere = true;
        for (size_t j = 1; everywhere && j < source->parts.count; j++)
            everywhere = has_column(&source->parts.items[j].part.info, first->columns[i]);
        if (everywhere)
            columns[source->info.column_count++] = first->columns[i];
    }
}

static bool join_parts(Source *source, Error *error) {
    SourceInfo *info = &source->info;
    const OpenPart *first = &source->parts.items[0];
    info->format = first->part.info.format;
    info->left_out = source->parts.left_out;
    info->payload = first->part.info.payload;
    info->array = first->part.info.array;
    info->stored_fields = first->part.info.stored_fields;
    for (size_t i = 0; i < source->parts.count; i++) {
        OpenPart *part = &source->parts.items[i];
        const SourceInfo *own = &part->part.info;
        if (!same_arrays(&first->part.info, own))
            return FAIL(error, ERROR_DATA,
                        "%s: its rows differ in type or shape from those of %s; give them apart",
                        part_path(part), part_path(first));
        if (strcmp(own->format, first->part.info.format) != 0)
            info->format = "mixed";
        if (own->payload == PAYLOAD_ENCODED)
            info->payload = PAYLOAD_ENCODED;
        if (!info->list.encoding)
            info->list = own->list;
        if (own->has_boxes)
            info->objects =
                info->has_boxes ? object_facts_shared(info->objects, own->objects) : own->objects;
        if (own->has_boxes)
            info->boxes_are_optional =
                own->boxes_are_optional && (info->boxes_are_optional || !info->has_boxes);
        info->has_boxes |= own->has_boxes;
        info->has_repeats |= own->has_repeats;
        info->gather_reads = MAX(info->gather_reads, own->gather_reads);
        info->heeds_label |= own->heeds_label;
        info->heeds_path |= own->heeds_path;
        info->is_stream |= own->is_stream;
        info->stream_cause = info->stream_cause ?: own->stream_cause;
        part->first_row = info->count;
        info->count += own->count;
        uint64_t facts[] = {own->fingerprint, own->count};
        info->fingerprint = hash_bytes(facts, sizeof facts, info->fingerprint);
        bool is_uniform = own->content_hash && (i == 0 || info->content_hash);
        info->content_hash = is_uniform ? 31 * info->content_hash + own->content_hash : 0;
        info->labels_vary |= own->labels_vary;
    }
    join_columns(source);
    return true;
}

/* No error: a job's settings may serve both a list and the shards that were packed from it. */
static void note_idle_options(const SourceSettings *settings, const SourceInfo *info) {
    if (label_columns(settings->label).size && !info->heeds_label)
        notice("--label %s has no effect: this source (%s) has no columns", settings->label,
               info->format);
    if (settings->path && !info->heeds_path)
        notice("--path %s has no effect: this source (%s) has no columns", settings->path,
               info->format);
}

static bool open_source(Source *source, Error *error) {
    const SourceSettings *settings = source->settings;
    if (settings->names.count == 0)
        return FAIL(error, ERROR_USAGE,
                    "no source; name a folder, list or container, or set STOKER_SOURCE");
    source->indexes = index_store_open(settings, error);
    return source->indexes &&
           groups_open(settings, source->indexes, &source->arena, &source->groups, &source->parts,
                       error) &&
           index_store_save(source->indexes, error) && join_parts(source, error) &&
           labels_join(source->parts, settings, class_map_read, &source->arena, &source->info,
                       error);
}

Source *source_open(const SourceSettings *settings, Error *error) {
    Source *source = NEW(Source);
    source->settings = settings;
    if (!open_source(source, error)) {
        source_close(source);
        return NULL;
    }
    note_idle_options(settings, &source->info);
    return source;
}

Source *source_open_counted(const SourceSettings *settings, uint64_t count) {
    Source *source = NEW(Source);
    source->settings = settings;
    source->parts = counted_parts(settings, count, &source->arena);
    source->groups = (GroupList){arena_calloc(&source->arena, 1, sizeof(OpenGroup)), 1};
    source->groups.items->part_count = 1;
    source->info = source->parts.items[0].part.info;
    source->info.fingerprint = hash_bytes(&count, sizeof count, 0);
    return source;
}

void source_close(Source *source) {
    if (!source)
        return;
    parts_close(&source->parts);
    groups_close(&source->groups);
    index_store_close(source->indexes);
    arena_free(&source->arena);
    free(source);
}

const SourceInfo *source_info(const Source *source) {
    return &source->info;
}

bool source_check_unchanged(const Source *source, Error *error) {
    if (strcmp(source->info.format, COUNTED_FORMAT_NAME) == 0)
        return true;
    const OpenPart *part = source->parts.items,
                   *end = part + MIN(source->parts.count, CHECKED_PARTS);
    while (part < end && file_check_unchanged(part_path(part), &part->facts, error))
        part++;
    return part == end;
}

const Part *source_stream_part(const Source *source, size_t number) {
    const Part *part = &source->parts.items[number].part;
    return part->info.is_stream ? part : NULL;
}

const char *source_index_path(const Source *source) {
    return source->indexes ? index_store_path(source->indexes) : NULL;
}

void source_list_passed_over(const Source *source, Buffer *paths) {
    for (size_t i = 0; i < source->parts.count; i++) {
        const OpenPart *part = &source->parts.items[i];
        if (part->format->list_passed_over)
            part->format->list_passed_over(&part->part, paths);
    }
}

void source_list_lone_labels(const Source *source, Buffer *paths) {
    for (size_t i = 0; i < source->parts.count; i++) {
        const OpenPart *part = &source->parts.items[i];
        if (part->format->list_lone_labels)
            part->format->list_lone_labels(&part->part, paths);
    }
}

static const OpenPart *part_of(const Source *source, uint64_t index) {
    const OpenPart *part = source->parts.items;
    if (index >= SOURCE_STREAM_INDEX)
        return part + (index - SOURCE_STREAM_INDEX);
    for (size_t count = source->parts.count; count > 1; count -= count / 2) {
        if (part[count / 2].first_row <= index)
            part += count / 2;
    }
    return part;
}

size_t source_part_count(const Source *source) {
    return source->parts.count;
}

PartFacts source_part(const Source *source, size_t number) {
    const OpenPart *part = &source->parts.items[number];
    const SourceInfo *info = &part->part.info;
    Bytes path = bytes_of_text(part_path(part));
    return (PartFacts){number,
                       info->is_stream ? SOURCE_STREAM_INDEX + number : part->first_row,
                       info->count,
                       part->facts.is_folder ? path : path_folder(url_before_query(path)),
                       part->format->key_of != NULL,
                       .is_stream = info->is_stream,
                       .settings = part->settings};
}

PartFacts source_part_of(const Source *source, uint64_t index) {
    return source_part(source, part_of(source, index) - source->parts.items);
}

size_t source_group_count(const Source *source) {
    return source->groups.count;
}

GroupFacts source_group(const Source *source, size_t number) {
    const OpenGroup *group = &source->groups.items[number];
    const OpenPart *first = &source->parts.items[group->first_part];
    const OpenPart *last = first + group->part_count - 1;
    return (GroupFacts){.name = first->settings->names.items[0],
                        .first_part = group->first_part,
                        .first = first->first_row,
                        .count = last->first_row + last->part.info.count - first->first_row,
                        .is_stream = first->part.info.is_stream,
                        .info = &first->part.info};
}

size_t source_group_of(const Source *source, uint64_t index) {
    return part_of(source, index)->group;
}

Extent source_locate(const Source *source, uint64_t index, Arena *arena) {
    const OpenPart *part = part_of(source, index);
    return part->format->locate(&part->part, index - part->first_row, arena);
}

bool source_read(const Source *source, uint64_t index, Arena *arena, StoredSample *sample,
                 Error *error) {
    const OpenPart *part = part_of(source, index);
    File *file = NULL;
    bool ok = part_read_sample(part, index - part->first_row, &file, arena, sample, error);
    file_close(file);
    return ok;
}

bool source_peek(const Source *source, uint64_t index, Arena *arena, StoredSample *sample) {
    const OpenPart *part = part_of(source, index);
    uint64_t row = index - part->first_row;
    Error unwanted;
    if (!part->format->key_of)
        return false;
    *sample = (StoredSample){.key = part->format->key_of(&part->part, row, arena)};
    return !part->settings->column_count ||
           part->format->parse(&part->part, row, (Bytes){0}, arena, sample, &unwanted);
}

/* The place in `part->files` of the one that holds a sample. */
static size_t file_of(const OpenPart *part, uint64_t row, Bytes record) {
    if (part->part.info.is_stream)
        return part->files.count - stream_shards_from(&part->part, record);
    return part->files.count > 1 ? row : 0;
}

bool source_parse(const Source *source, uint64_t index, Bytes record, Arena *arena,
                  StoredSample *sample, Error *error) {
    const OpenPart *part = part_of(source, index);
    uint64_t row = index - part->first_row;
    *sample = (StoredSample){0};
    if (!part->format->parse(&part->part, row, record, arena, sample, error))
        return false;
    sample->argument = part->arguments[file_of(part, row, record)];
    return labels_apply(part, source->settings, &source->info, arena, sample, error);
}

bool source_foresee(const Source *source, uint64_t index, Fetch *fetch, Arena *arena) {
    const OpenPart *part = part_of(source, index);
    if (part->format->foresee)
        part->format->foresee(&part->part, index - part->first_row, fetch, arena);
    return part->format->gather != NULL;
}

bool source_gather(const Source *source, uint64_t index, Fetch *fetch, Arena *arena,
                   StoredSample *sample, Error *error) {
    const OpenPart *part = part_of(source, index);
    *sample = (StoredSample){0};
    if (!part->format->gather(&part->part, index - part->first_row, fetch, arena, sample, error))
        return false;
    sample->argument = *part->arguments;
    return labels_apply(part, source->settings, &source->info, arena, sample, error);
}

const char *source_name(const Source *source, uint64_t index, Arena *arena) {
    const OpenPart *part = part_of(source, index);
    const char *full = part->format->name_row(&part->part, index - part->first_row, arena);
    char *name = arena_text(arena, bytes_of_text(full));
    url_remove_secrets(name);
    return name;
}

Bytes source_listed_key(const Source *source, uint64_t index, Arena *arena) {
    const OpenPart *part = part_of(source, index);
    if (!part->format->key_of)
        return bytes_of_text(arena_format(arena, "%" PRIu64, index));
    return part->format->key_of(&part->part, index - part->first_row, arena);
}

uint32_t source_repeats(const Source *source, uint64_t index) {
    const OpenPart *part = part_of(source, index);
    return part->part.info.has_repeats
               ? part->format->repeats_of(&part->part, index - part->first_row)
               : 1;
}

typedef struct {
    const Source *source;
    int64_t *classes;
} ClassReading;

static bool read_classes_of_part(void *context, size_t number, Error *error) {
    const ClassReading *reading = context;
    const OpenPart *part = &reading->source->parts.items[number];
    File *file = NULL;
    Arena arena = {0};
    StoredSample sample;
    int64_t *classes = reading->classes + part->first_row;
    bool ok =
        !part->format->read_classes || part->format->read_classes(&part->part, classes, error);
    for (uint64_t row = 0; ok && row < part->part.info.count; row++) {
        arena_reset(&arena);
        if (part->format->read_classes)
            sample.label = classes[row];
        else if (part->format->class_of)
            sample.label = part->format->class_of(&part->part, row);
        else
            ok = part_read_sample(part, row, &file, &arena, &sample, error);
        classes[row] = labels_renumber(part, sample.label);
    }
    file_close(file);
    arena_free(&arena);
    return ok;
}

bool source_read_classes(const Source *source, int64_t *classes, Error *error) {
    return parallel_try(source->parts.count, read_classes_of_part, &(ClassReading){source, classes},
                        error);
}

bool source_read_numbers(const Source *source, const char *column, double *numbers, Error *error) {
    for (size_t i = 0; i < source->parts.count; i++) {
        const OpenPart *part = &source->parts.items[i];
        if (!part->format->read_numbers)
            return FAIL(error, ERROR_USAGE,
                        "%s: has no column of numbers '%s'; give a list that has one",
                        part_path(part), column);
        if (!part->format->read_numbers(&part->part, column, numbers + part->first_row, error))
            return false;
    }
    return true;
}
