#include "source/stream/part.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel_try.h"
#include "base/url.h"
#include "io/decompress.h"
#include "source/archive/tar_member.h"
#include "source/container/pack_notes.h"
#include "source/stream/shard_notes.h"

/* Labels and columns are told from this many records. */
enum { TELLING_RECORDS = 16 };
/* So much of a pipe is waited for, to tell it from other data. */
enum { HASHED_BYTES = 8 << 10 };

bool stream_is_named(const char *name) {
    return strcmp(name, PIPE_STANDARD_INPUT) == 0 || pipe_is_command(name);
}

/* Whether compressed data may be a shard, going by what its first bytes hold. */
static bool may_be_shard(Bytes inflated) {
    return framing_of(inflated) || !inflated.size || tar_is_empty(inflated);
}

/* Text and pixels may spell zlib's two bytes. */
static bool is_zlib_shard(Bytes head) {
    Buffer inflated = {0};
    bool is_whole = gzip_inflate(head, INPUT_HEAD_SIZE, &inflated);
    bool is_shard = (is_whole || inflated.size) && may_be_shard(buffer_bytes(&inflated));
    buffer_free(&inflated);
    return is_shard;
}

bool stream_is_needed(const Probe *probe, const SourceSettings *settings) {
    if (probe->facts.is_folder || (settings->format && !framing_named(settings->format)))
        return false;
    /* A pipe shows no head. A server without ranges does, and may serve a list or an image. */
    if ((probe->is_gzipped || !probe->facts.is_seekable) && may_be_shard(probe->head))
        return true;
    if (framing_of(probe->head))
        return false;
    return zlib_starts(probe->head) ? is_zlib_shard(probe->head)
                                    : compression_of(probe->head) != NULL;
}

typedef struct {
    StreamPart *stream;
    const SourceSettings *settings;
    IndexStore *indexes;
    ClassMapReader *read_classes;
    const Framing *framing;
    uint64_t fingerprint, stamp, content_hash;
    bool has_only_files, lacks_ranges;
} StreamOpening;

typedef struct {
    const char *const *names;
    Timeout timeout;
    FileFacts *facts;
} FactsQuery;

static bool find_facts(void *context, size_t number, Error *error) {
    const FactsQuery *inquiry = context;
    const char *name = inquiry->names[number];
    uint8_t head[FILE_HEAD_SIZE];
    return stream_is_named(name) ||
           file_probe(name, inquiry->timeout, &inquiry->facts[number], head, &(size_t){0}, error);
}

/* A command counts only by its shard's number, since it may hold a token that expires. */
static bool list_shards(StreamOpening *opening, const char *const *names, Error *error) {
    StreamPart *stream = opening->stream;
    stream->shards = arena_calloc(&stream->arena, stream->shard_count, sizeof(Shard));
    opening->has_only_files = true;
    FactsQuery inquiry = {names, source_timeout(opening->settings),
                          arena_calloc(&stream->arena, stream->shard_count, sizeof(FileFacts))};
    if (!parallel_try(stream->shard_count, find_facts, &inquiry, error))
        return false;
    for (size_t i = 0; i < stream->shard_count; i++) {
        FileFacts facts = inquiry.facts[i];
        if (facts.is_folder)
            return FAIL(error, ERROR_USAGE, "%s: a folder can't join a stream; give them apart",
                        names[i]);
        ShardKind kind = facts.is_seekable || url_is_remote(names[i]) ? SHARD_FILE
                         : pipe_is_command(names[i])                  ? SHARD_COMMAND
                                                                      : SHARD_ONCE;
        stream->shards[i] = (Shard){arena_text(&stream->arena, bytes_of_text(names[i])), kind,
                                    facts.size, facts.version};
        opening->has_only_files &= kind == SHARD_FILE;
        opening->lacks_ranges |= kind == SHARD_FILE && !facts.is_seekable;
        opening->fingerprint = hash_bytes(&facts.size, sizeof facts.size, opening->fingerprint);
        opening->stamp = hash_bytes(&facts.stamp, sizeof facts.stamp, opening->stamp);
        uint64_t mark =
            kind == SHARD_FILE ? facts.head_hash : pipe_shard_distance(names[0], names[i]);
        opening->content_hash = hash_bytes(&mark, sizeof mark, opening->content_hash);
    }
    return true;
}

static bool survey_notes(Survey *survey, const Shard *shard, const Window *window, Error *error) {
    const SourceSettings *settings = survey->catalog.settings;
    bool would_be_used = settings->wants_keys || settings->column_count || settings->classes;
    if (survey->catalog.framing == &RECORDIO_FRAMING && shard->kind != SHARD_FILE && would_be_used)
        buffer_format(survey_notice(survey),
                      "a pipe brings no " PACK_NOTES_EXTENSION " file, where stoker pack keeps a "
                      ".rec's class names, keys and fields; a .tar holds them itself");
    RecordioNotes notes;
    bool ok = shard_notes_read(shard, &survey->catalog, window, &notes, error) &&
              recordio_notes_tell(&notes, survey, error);
    recordio_notes_free(&notes);
    return ok;
}

/* Empty shards at the start can't show the format or the labels, so they leave the stream. */
static bool open_first_shard(StreamOpening *opening, Error *error) {
    StreamPart *stream = opening->stream;
    Window *window = &stream->waiting;
    const Shard *first = stream->shards, *without_bytes = NULL;
    for (ShardContent content;; stream->shards++, stream->shard_count--) {
        if (!shard_open(stream->shards, source_timeout(opening->settings), window, error) ||
            !shard_find_content(stream->shards, window, &content, error))
            return false;
        if (content == SHARD_HAS_DATA)
            break;
        window_close(window);
        if (content == SHARD_HAS_NO_BYTES && !without_bytes)
            without_bytes = stream->shards;
        if (stream->shard_count == 1)
            return shard_fail_empty(first, error);
    }
    return shard_check_framing(stream->shards, window, &opening->framing, error) &&
           (!without_bytes || framing_allows_no_bytes(opening->framing) ||
            shard_fail_empty(without_bytes, error));
}

static bool survey_start_of_first(StreamOpening *opening, Error *error) {
    if (!open_first_shard(opening, error))
        return false;
    StreamPart *stream = opening->stream;
    const Shard *shard = &stream->shards[0];
    Window *window = &stream->waiting;
    window->keeps_all = shard->kind == SHARD_ONCE;
    Bytes head;
    if (!window_peek(window, (Span){0, HASHED_BYTES}, &head, error))
        return FAIL_IN(error, "%s", shard_display_name(shard));
    opening->content_hash = hash_bytes(head.data, head.size, opening->content_hash);
    if (opening->framing == &TAR_FRAMING && framing_must_have_fields(opening->settings))
        opening->framing = &WEBDATASET_FRAMING;
    Survey survey;
    survey_start(&survey, opening->framing, opening->settings);
    survey.path = shard_path(shard);
    survey.is_alone = false;
    bool ok = survey_notes(&survey, shard, window, error) && survey_begin(&survey, window, error) &&
              survey_file(&survey, window, TELLING_RECORDS, error) &&
              survey_finish(&survey, &stream->entry, error);
    survey_free(&survey);
    if (!window->keeps_all)
        window_close(window);
    if (!ok)
        return FAIL_IN(error, "%s", shard_display_name(shard));
    catalog_load(&stream->catalog, buffer_bytes(&stream->entry), opening->settings);
    return true;
}

static bool survey_shard(Survey *survey, Window *window, bool is_first, const char *name,
                         Error *error) {
    bool must_begin = is_first && survey->catalog.header.tar_variant != TAR_IS_ONE_CLASS;
    return ((!must_begin || survey_begin(survey, window, error)) &&
            survey_file(survey, window, SURVEY_ALL, error)) ||
           FAIL_IN(error, "%s", name);
}

static bool survey_shards(const StreamOpening *opening, Survey *survey, Error *error) {
    const StreamPart *stream = opening->stream;
    bool ok = true;
    for (const Shard *shard = stream->shards; ok && shard < stream->shards + stream->shard_count;
         shard++) {
        Window window;
        survey->path = shard->name;
        ok = shard_open(shard, source_timeout(opening->settings), &window, error) &&
             shard_check_framing(shard, &window, &survey->catalog.framing, error) &&
             survey_shard(survey, &window, shard == stream->shards, shard->name, error);
        window_close(&window);
    }
    return ok;
}

/* Names are numbered in sorted order, so all must be known before the first sample. */
static bool survey_everything(const StreamOpening *opening, Error *error) {
    StreamPart *stream = opening->stream;
    const char *first = stream->shards[0].name;
    uint64_t stamp = catalog_stamp(stream->catalog.framing, opening->settings, opening->stamp);
    Bytes entry;
    if (!index_store_find(opening->indexes, first, stamp, &entry)) {
        Survey survey;
        Buffer built = {0};
        survey_start(&survey, stream->catalog.framing, opening->settings);
        survey.catalog.header.tar_variant = stream->catalog.header.tar_variant;
        bool ok = survey_shards(opening, &survey, error) &&
                  (survey_finish(&survey, &built, error) || FAIL_IN(error, "%s", first));
        survey_free(&survey);
        if (!ok)
            return false;
        entry = index_store_add(opening->indexes, first, stamp, &built);
    }
    catalog_free(&stream->catalog);
    catalog_load(&stream->catalog, entry, opening->settings);
    return true;
}

static bool take_names_from_classes(Catalog *catalog, ClassMapReader *read_classes, Error *error) {
    ClassMap map;
    if (!read_classes(catalog->settings, &(NameTable){0}, &catalog->arena, &map, error))
        return false;
    names_sort(map.names, map.count);
    catalog->class_names = map.names;
    catalog->header.scheme = (LabelScheme){map.count, LABEL_CLASS, 1, .is_by_name = true};
    return true;
}

/* The first records show neither all names, nor the root of class folders, nor the last class. */
static bool settle_classes(const StreamOpening *opening, Error *error) {
    const SourceSettings *settings = opening->settings;
    Catalog *catalog = &opening->stream->catalog;
    const char *name = shard_display_name(&opening->stream->shards[0]);
    bool has_folders = catalog->framing->has_folders;
    ObjectScheme *objects = &catalog->header.objects;
    if (objects->are_by_name && opening->has_only_files)
        return survey_everything(opening, error);
    if (objects->are_by_name) {
        *objects = (ObjectScheme){0};
        catalog->left_out = "has boxes whose classes are names, which a pipe can't be searched for";
        catalog->class_names = NULL;
    }
    if (objects->has_boxes && !objects->are_packed && !catalog->header.scheme.is_by_name)
        catalog->class_names = NULL;
    if (!has_folders && !catalog->header.scheme.is_by_name) {
        if (!catalog->class_names)
            catalog->header.scheme.class_count = 0;
        return true;
    }
    if (opening->has_only_files)
        return survey_everything(opening, error);
    if (settings->classes) {
        catalog->class_is_parent = has_folders && !settings->root;
        return take_names_from_classes(catalog, opening->read_classes, error);
    }
    if (!has_folders)
        return FAIL(error, ERROR_USAGE,
                    "%s: its labels are names, which a pipe can't be searched for; give --classes",
                    name);
    catalog->header.scheme = (LabelScheme){.kind = LABEL_NONE};
    catalog->class_names = NULL;
    catalog->notice = "it has no labels unless --classes lists its class folders";
    return true;
}

static const char *cause_of(const StreamOpening *opening) {
    if (!opening->has_only_files)
        return "it comes through a pipe";
    return opening->lacks_ranges ? "its server takes no range requests" : "it is compressed";
}

static void close_stream(Part *part) {
    StreamPart *stream = part->state;
    window_close(&stream->waiting);
    catalog_free(&stream->catalog);
    buffer_free(&stream->entry);
    arena_free(&stream->arena);
    free(stream);
}

bool stream_part_open(const char *const *names, size_t count, const SourceSettings *settings,
                      IndexStore *indexes, ClassMapReader *read_classes, Part *part, Error *error) {
    const Framing *forced = settings->format ? framing_named(settings->format) : NULL;
    if (settings->format && !forced)
        return FAIL(error, ERROR_USAGE,
                    "--format %s needs a plain file, not a stream; a list may be /dev/stdin",
                    settings->format);
    StreamOpening opening = {NEW(StreamPart), settings, indexes, read_classes, .framing = forced};
    StreamPart *stream = part->state = opening.stream;
    stream->shard_count = count;
    bool ok =
        list_shards(&opening, names, error) && survey_start_of_first(&opening, error) &&
        settle_classes(&opening, error) &&
        catalog_describe(&stream->catalog, shard_display_name(stream->shards), &part->info, error);
    if (!ok) {
        close_stream(part);
        return false;
    }
    part->info.is_stream = true;
    part->info.stream_cause = cause_of(&opening);
    part->info.count = 0;
    catalog_add_content(&stream->catalog, opening.content_hash, &part->info);
    part->info.fingerprint =
        hash_bytes(&opening.fingerprint, sizeof(uint64_t), part->info.fingerprint);
    return true;
}

static bool parse_record(const Part *part, uint64_t row, Bytes record, Arena *arena,
                         StoredSample *sample, Error *error) {
    (void)row;
    RecordTrailer trailer;
    Record own = shard_unwrap(record, &trailer);
    return catalog_parse(&((const StreamPart *)part->state)->catalog, &own, arena, sample, error);
}

static const char *name_stream(const Part *part, uint64_t row, Arena *arena) {
    (void)row, (void)arena;
    return shard_display_name(((const StreamPart *)part->state)->shards);
}

size_t stream_shards_from(const Part *part, Bytes record) {
    RecordTrailer trailer;
    shard_unwrap(record, &trailer);
    return ((const StreamPart *)part->state)->shard_count - trailer.shard;
}

const SourceFormat STREAM_FORMAT = {
    .name = "stream",
    .close = close_stream,
    .parse = parse_record,
    .name_row = name_stream,
};
