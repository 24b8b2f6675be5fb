#include "source/parts.h"

#include "base/npy.h"
#include "base/parallel_try.h"
#include "io/decompress.h"
#include "source/arguments.h"
#include "source/container/framing.h"
#include "source/formats.h"
#include "source/image_file.h"
#include "source/stream/part.h"

static Bytes inflate_head(Bytes gzipped, Arena *arena) {
    Buffer inflated = {0};
    gzip_inflate(gzipped, FILE_HEAD_SIZE, &inflated);
    Bytes head = arena_copy(arena, buffer_bytes(&inflated));
    buffer_free(&inflated);
    return head;
}

static bool probe_path(Probe *probe, Timeout timeout, Arena *arena, Error *error) {
    uint8_t *head = arena_alloc(arena, FILE_HEAD_SIZE);
    probe->head.data = head;
    if (!file_probe(probe->path, timeout, &probe->facts, head, &probe->head.size, error))
        return false;
    probe->is_gzipped = gzip_starts(probe->head);
    if (probe->is_gzipped)
        probe->head = inflate_head(probe->head, arena);
    return true;
}

typedef struct {
    const SourceSettings *settings;
    IndexStore *indexes;
    ClassMapReader *read_classes;
    const SourceFormat *forced;
    bool others_are_open; /* but for the files without a byte */
    PartList *parts;
} PartsOpening;

static bool probe_and_open(const PartsOpening *opening, OpenPart *part, Arena *arena,
                           Error *error) {
    Probe probe = {.path = part_path(part), .head = bytes_of_text("")};
    bool is_named_stream = stream_is_named(probe.path);
    if (!is_named_stream && !probe_path(&probe, source_timeout(opening->settings), arena, error))
        return false;
    part->needs_stream = is_named_stream || stream_is_needed(&probe, opening->settings);
    if (part->needs_stream)
        return true;
    part->has_no_bytes = probe.facts.is_seekable && !probe.facts.is_folder && !probe.facts.size &&
                         !path_names_image(bytes_of_text(probe.path));
    if (part->has_no_bytes && !opening->others_are_open)
        return true;
    if (part->is_npy_image && part->files.count == 1 && !opening->settings->quiet)
        notice("%s: read as one image; if its rows are samples, give --format npy", probe.path);
    const SourceFormat *format =
        part->files.count > 1 || part->is_npy_image ? &IMAGES_FORMAT : opening->forced;
    if (!format && !(format = format_of(&probe, error)) && opening->settings->encoding)
        format = &LIST_FORMAT; /* such as UTF-32, which doesn't look like text */
    if (!format)
        return false;
    PartRequest request = {&probe,
                           opening->settings,
                           opening->indexes,
                           part->files,
                           .is_alone =
                               opening->parts->count == 1 && !opening->settings->has_company,
                           .is_first = part == opening->parts->items};
    if (!format->open(&request, &part->part, error))
        return false;
    part->format = format;
    part->timeout = source_timeout(opening->settings);
    part->facts = probe.facts;
    if (!part->part.info.format)
        part->part.info.format = format->name;
    return true;
}

static bool open_part(void *context, size_t number, Error *error) {
    const PartsOpening *opening = context;
    Arena arena = {0};
    bool ok = probe_and_open(opening, &opening->parts->items[number], &arena, error);
    arena_free(&arena);
    return ok;
}

/* An array of four axes holds a whole set of them. */
static bool is_npy_image(const char *path, const SourceSettings *settings, Arena *arena) {
    Probe probe = {.path = path};
    ArrayHeader header;
    Error unwanted; /* opening it meets the same */
    return !stream_is_named(path) &&
           probe_path(&probe, source_timeout(settings), arena, &unwanted) && npy_fits(probe.head) &&
           npy_read_header(probe.head, &header, &unwanted) && header.rank < 4;
}

/* Neighbours that are named as images make one part, so that none of them needs probing. */
static PartList group_paths(TextList paths, const int64_t *arguments, const PartsOpening *opening,
                            Arena *arena) {
    Buffer parts = {0};
    OpenPart *images = NULL;
    for (size_t i = 0; i < paths.count; i++) {
        Bytes path = bytes_of_text(paths.items[i]);
        bool is_image = opening->forced ? opening->forced == &IMAGES_FORMAT
                                        : path_names_sample(path, opening->settings->takes_npy);
        bool may_be_set = !images && !opening->forced && path_names_npy(path);
        if (is_image && may_be_set)
            is_image = is_npy_image(paths.items[i], opening->settings, arena);
        if (is_image && images) {
            images->files.count++;
            continue;
        }
        OpenPart *part = buffer_extend(&parts, sizeof *part);
        *part = (OpenPart){.files = {&paths.items[i], 1},
                           .arguments = &arguments[i],
                           .is_npy_image = is_image && may_be_set};
        images = is_image ? part : NULL;
    }
    PartList list = {(OpenPart *)arena_text(arena, buffer_bytes(&parts)),
                     .count = parts.size / sizeof(OpenPart)};
    buffer_free(&parts);
    return list;
}

/* One stream among the paths makes them all the shards of one part. */
static bool reopen_as_stream(const PartsOpening *opening, TextList paths, Error *error) {
    parts_close(opening->parts);
    opening->parts->count = 1;
    OpenPart *part = opening->parts->items;
    *part = (OpenPart){.files = paths, .arguments = part->arguments};
    if (!stream_part_open(paths.items, paths.count, opening->settings, opening->indexes,
                          opening->read_classes, &part->part, error))
        return false;
    part->format = &STREAM_FORMAT;
    return true;
}

/* A file without a byte shows no format. It takes that of another, if that may be so empty. */
static bool open_empty_files(PartsOpening opening, Error *error) {
    const PartList *parts = opening.parts;
    for (size_t i = 0; i < parts->count && !opening.forced; i++) {
        const SourceFormat *format = parts->items[i].format;
        if (format && framing_allows_no_bytes(framing_named(format->name)))
            opening.forced = format;
    }
    opening.others_are_open = true;
    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 0; i < parts->count; i++) {
        if (!parts->items[i].has_no_bytes)
            continue;
        if (!open_part(&opening, i, error))
            return false;
        example = count++ ? example : part_path(&parts->items[i]);
    }
    if (count && count < parts->count && !opening.settings->quiet)
        notice("%zu of %zu shards are empty files, such as %s", count, parts->count, example);
    return true;
}

/* Of a thousand shards, most may say the same. */
static void tell_of_left_out(PartList *parts, const SourceSettings *settings, Arena *arena) {
    enum { MOST_TOLD = 3 };
    size_t count = 0;
    for (const OpenPart *part = parts->items; part < parts->items + parts->count; part++) {
        const char *text = part->part.info.left_out;
        if (!text || count++ >= MOST_TOLD)
            continue;
        text = arena_format(arena, "%s: %s", part_path(part), text);
        parts->left_out = parts->left_out ? parts->left_out : text;
        if (!settings->quiet)
            notice("%s", text);
    }
    if (count > MOST_TOLD && !settings->quiet)
        notice("data is left out of %zu more of the source's files", count - MOST_TOLD);
}

/* An empty shard has no say in what the labels and columns are. */
static bool drop_empty_parts(PartList *parts, Error *error) {
    const char *first = part_path(parts->items);
    size_t kept = 0;
    for (OpenPart *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->part.info.count)
            parts->items[kept++] = *part;
        else
            part->format->close(&part->part);
    }
    parts->count = kept;
    return kept || FAIL(error, ERROR_DATA, "%s: holds no samples", first);
}

bool parts_open(const SourceSettings *settings, IndexStore *indexes, ClassMapReader *read_classes,
                Arena *arena, PartList *parts, Error *error) {
    PartsOpening opening = {
        .settings = settings, .indexes = indexes, .read_classes = read_classes, .parts = parts};
    if (settings->format && !(opening.forced = format_named(settings->format, error)))
        return false;
    bool looks_inside = opening.forced != &FOLDER_FORMAT && opening.forced != &KOHYA_FORMAT &&
                        !(opening.forced && opening.forced->has_own_splits);
    FoundPaths found;
    if (!arguments_find_paths(settings, looks_inside, arena, &found, error))
        return false;
    TextList paths = found.paths;
    const char *unfollowed_link = found.left_out;
    *parts = group_paths(paths, found.arguments, &opening, arena);
    if (!parallel_try(parts->count, open_part, &opening, error))
        return false;
    bool is_stream = false;
    for (size_t i = 0; i < parts->count; i++)
        is_stream |= parts->items[i].needs_stream;
    if (!(is_stream ? reopen_as_stream(&opening, paths, error) : open_empty_files(opening, error)))
        return false;
    parts->left_out = unfollowed_link;
    if (unfollowed_link && !settings->quiet)
        notice("%s", unfollowed_link);
    tell_of_left_out(parts, settings, arena);
    return is_stream || drop_empty_parts(parts, error);
}

void parts_close(PartList *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].format)
            parts->items[i].format->close(&parts->items[i].part);
    }
}

static bool fetch(Extent extent, Timeout timeout, File **file, Arena *arena, Bytes *record,
                  Error *error) {
    if (!extent.path) {
        *record = (Bytes){extent.memory, extent.size};
        return true;
    }
    if (*file && strcmp(file_path(*file), extent.path) != 0) {
        file_close(*file);
        *file = NULL;
    }
    if (!*file && !(*file = file_open(extent.path, timeout, error)))
        return false;
    uint64_t size = extent.size == EXTENT_WHOLE_FILE ? file_size(*file) : extent.size;
    if (size > LIMIT_SAMPLE_BYTES)
        return FAIL(error, ERROR_DATA, "too large for one sample");
    uint8_t *data = arena_alloc(arena, size);
    *record = (Bytes){data, size};
    return file_read(*file, extent.offset, data, size, error);
}

static bool gather_alone(const OpenPart *part, uint64_t row, Arena *arena, StoredSample *sample,
                         Error *error) {
    Fetch own = {0};
    fetch_begin(&own, reader_create(IO_PREAD, part->timeout.seconds, 1), 0);
    reader_use_network(own.reader, part->timeout.network);
    bool ok = part->format->gather(&part->part, row, &own, arena, sample, error);
    reader_destroy(own.reader);
    fetch_free(&own);
    return ok;
}

bool part_read_sample(const OpenPart *part, uint64_t row, File **file, Arena *arena,
                      StoredSample *sample, Error *error) {
    const SourceFormat *format = part->format;
    Bytes record;
    *sample = (StoredSample){0};
    if (format->gather ? gather_alone(part, row, arena, sample, error)
                       : fetch(format->locate(&part->part, row, arena), part->timeout, file, arena,
                               &record, error) &&
                             format->parse(&part->part, row, record, arena, sample, error))
        return true;
    return FAIL_IN(error, "%s", format->name_row(&part->part, row, arena));
}
