#include "source/stream.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "source/stream/part.h"
#include "source/stream/shard_notes.h"

/* Shards that are read at once when shuffling. It is part of what a seed means. */
enum { INTERLEAVED_SHARDS = 4 };

/* What a record in the shuffle buffer counts for beyond its bytes. */
enum { RECORD_OVERHEAD = 128 };

typedef struct {
    Window window; /* has no input while the lane is free */
    Cursor cursor;
    RecordioNotes notes;
    size_t shard;
    uint64_t records_read;
} OpenShard;

struct SampleStream {
    StreamPart *part;
    size_t part_number;
    Timeout timeout;
    bool shuffles;
    Random random;

    size_t *shards; /* this rank's, in order */
    size_t shard_count, shards_started;
    uint64_t turn, sharers; /* it takes the records whose number is `turn` modulo `sharers` */
    OpenShard lanes[INTERLEAVED_SHARDS];
    size_t lane_count;
    Arena arena;

    Buffer held; /* Buffer: the records of the shuffle buffer */
    uint64_t held_bytes, capacity;
    Buffer handed_out;
};

static bool can_be_read_again(const StreamPart *part) {
    for (size_t i = 0; i < part->shard_count; i++)
        if (part->shards[i].kind == SHARD_ONCE)
            return false;
    return true;
}

bool stream_can_repeat(const Source *source) {
    for (size_t i = 0; i < source_part_count(source); i++) {
        const Part *part = source_stream_part(source, i);
        if (part && !can_be_read_again(part->state))
            return false;
    }
    return true;
}

const char *stream_source_name(const Source *source) {
    size_t group = 0;
    while (!source_group(source, group).is_stream)
        group++;
    return source_group(source, group).name;
}

size_t stream_shard_count(const Source *source, size_t part) {
    return ((const StreamPart *)source_stream_part(source, part)->state)->shard_count;
}

static void shuffle_shards(size_t *shards, size_t count, Random order) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(&order, i + 1), shard = shards[i];
        shards[i] = shards[other];
        shards[other] = shard;
    }
}

/* Every rank draws the same order, and takes its share of it. */
static void deal_shards(SampleStream *stream, Random order, size_t rank, size_t world_size) {
    size_t count = stream->part->shard_count, first = rank % count;
    size_t *shards = stream->shards = must_calloc(count, sizeof *shards);
    for (size_t i = 0; i < count; i++)
        shards[i] = i;
    if (stream->shuffles)
        shuffle_shards(shards, count, order);
    for (size_t i = first; i < count; i += world_size)
        shards[stream->shard_count++] = shards[i];
    stream->turn = rank / count;
    stream->sharers = DIVIDE_UP(world_size - first, count);
}

SampleStream *stream_open(const Source *source, const StreamRequest *request, Error *error) {
    StreamPart *part = source_stream_part(source, request->part)->state;
    const SourceSettings *settings = part->catalog.settings;
    bool can_repeat = can_be_read_again(part);
    if (!can_repeat && atomic_exchange(&part->is_spent, true)) {
        error_set(error, ERROR_USAGE,
                  "%s: can be read only once; for more epochs, give a file or pipe:COMMAND",
                  shard_display_name(part->shards));
        return NULL;
    }
    SampleStream *stream = NEW(SampleStream);
    Random random = random_for(request->seed, RANDOM_STREAM, request->epoch);
    *stream = (SampleStream){.part = part,
                             .part_number = request->part,
                             .timeout = {settings->timeout, request->cancel, settings->network},
                             .shuffles = request->shuffle,
                             .random = random_branch(random, request->rank),
                             .capacity = request->shuffle ? request->shuffle_buffer : 0};
    Random deal = request->keeps_shards ? random_for(request->seed, RANDOM_STREAM, 0) : random;
    deal_shards(stream, deal, request->rank, request->world_size);
    if (request->keeps_shards && request->shuffle)
        shuffle_shards(stream->shards, stream->shard_count, random_branch(stream->random, 0));
    /* Whatever feeds several named pipes may write them one after another. */
    stream->lane_count = request->shuffle && can_repeat ? INTERLEAVED_SHARDS : 1;
    return stream;
}

static void close_lane(OpenShard *lane) {
    window_close(&lane->window);
    recordio_notes_free(&lane->notes);
}

void stream_close(SampleStream *stream) {
    if (!stream)
        return;
    for (size_t i = 0; i < COUNT_OF(stream->lanes); i++)
        close_lane(&stream->lanes[i]);
    for (size_t i = 0; i < stream->held.size / sizeof(Buffer); i++)
        buffer_free((Buffer *)stream->held.data + i);
    buffer_free(&stream->held);
    buffer_free(&stream->handed_out);
    arena_free(&stream->arena);
    free(stream->shards);
    free(stream);
}

static bool start_shard(SampleStream *stream, OpenShard *lane, Error *error) {
    StreamPart *part = stream->part;
    *lane = (OpenShard){.shard = stream->shards[stream->shards_started++]};
    const Shard *shard = &part->shards[lane->shard];
    lane->cursor.path = shard_path(shard);
    if (lane->shard == 0 && part->waiting.input) {
        lane->window = part->waiting;
        lane->window.keeps_all = false;
        part->waiting = (Window){0};
        input_set_timeout(lane->window.input, stream->timeout);
        return true;
    }
    const Framing *framing = part->catalog.framing;
    if (!shard_open(shard, stream->timeout, &lane->window, error) ||
        !shard_check_framing(shard, &lane->window, &framing, error))
        return false;
    return (shard_notes_read(shard, &part->catalog, &lane->window, &lane->notes, error) &&
            shard_notes_check(&lane->notes, &part->catalog, &lane->window, &stream->arena,
                              error)) ||
           FAIL_IN(error, "%s", shard_display_name(shard));
}

static bool wrap_record(const SampleStream *stream, const OpenShard *lane, Bytes bytes,
                        Buffer *record, Error *error) {
    uint64_t number = lane->records_read - 1;
    Span line;
    if (!recordio_notes_find(&lane->notes, number, &line, error))
        return false;
    Bytes note = line.size ? (Bytes){lane->notes.text.data + line.offset, line.size}
                           : bytes_of_text(lane->cursor.folder);
    RecordTrailer trailer = {stream->part_number, lane->shard, number, note.size};
    buffer_reserve(record, bytes.size + note.size + sizeof trailer + ARENA_SLACK);
    buffer_append(record, bytes.data, bytes.size);
    buffer_append(record, note.data, note.size);
    buffer_append(record, &trailer, sizeof trailer);
    return true;
}

const char *stream_left_out(const Source *source) {
    const char *left_out = source_info(source)->left_out;
    for (size_t i = 0; !left_out && i < source_part_count(source); i++) {
        const Part *part = source_stream_part(source, i);
        left_out = part ? ((StreamPart *)part->state)->left_out : NULL;
    }
    return left_out;
}

static void tell_of_left_out(StreamPart *part, const OpenShard *lane) {
    if (!*lane->cursor.left_out || *part->catalog.left_out || part->left_out)
        return;
    part->left_out =
        arena_format(&part->arena, "%s: %s", shard_display_name(&part->shards[lane->shard]),
                     lane->cursor.left_out);
    if (!part->catalog.settings->quiet)
        notice("%s", part->left_out);
}

/* Leaves `record` empty at the end of the shard. */
static bool read_from_lane(SampleStream *stream, OpenShard *lane, Buffer *record, Error *error) {
    const Catalog *catalog = &stream->part->catalog;
    Window *window = &lane->window;
    const Span *span = &lane->cursor.span;
    Bytes bytes;
    do {
        if (!catalog->framing->next(catalog, window, &lane->cursor, &stream->arena, error) ||
            !window_view(window, *span, &bytes, error))
            return false;
        window_release(window, span_end(*span));
    } while (span->size && lane->records_read++ % stream->sharers != stream->turn);
    tell_of_left_out(stream->part, lane);
    return span->size ? wrap_record(stream, lane, bytes, record, error)
                      : recordio_notes_check_size(&lane->notes, span->offset, error);
}

/* Leaves `record` empty once every shard has ended. */
static bool read_record(SampleStream *stream, Buffer *record, Error *error) {
    record->size = 0;
    while (stream->lane_count) {
        OpenShard *lane = &stream->lanes[random_below(&stream->random, stream->lane_count)];
        if (!lane->window.input && stream->shards_started == stream->shard_count) {
            OpenShard *last = &stream->lanes[--stream->lane_count];
            *lane = *last;
            *last = (OpenShard){0};
            continue;
        }
        if (!lane->window.input && !start_shard(stream, lane, error))
            return false;
        if (!read_from_lane(stream, lane, record, error))
            return FAIL_IN(error, "%s", shard_display_name(&stream->part->shards[lane->shard]));
        if (record->size)
            break;
        close_lane(lane);
    }
    return true;
}

/* Records are allocated to size: reused ones would all grow to the largest, far past the limit. */
static bool fill_shuffle_buffer(SampleStream *stream, Error *error) {
    while (stream->held_bytes < stream->capacity && stream->lane_count) {
        Buffer record = {0};
        if (!read_record(stream, &record, error))
            return false;
        if (!record.size)
            break;
        stream->held_bytes += record.size + RECORD_OVERHEAD;
        buffer_append(&stream->held, &record, sizeof record);
    }
    return true;
}

static void draw_from_shuffle_buffer(SampleStream *stream) {
    buffer_free(&stream->handed_out);
    Buffer *held = (Buffer *)stream->held.data;
    size_t count = stream->held.size / sizeof *held;
    if (!count)
        return;
    Buffer *drawn = &held[random_below(&stream->random, count)];
    stream->handed_out = *drawn;
    *drawn = held[count - 1];
    stream->held.size -= sizeof *held;
    stream->held_bytes -= stream->handed_out.size + RECORD_OVERHEAD;
}

bool stream_next(SampleStream *stream, Bytes *record, Error *error) {
    if (stream->capacity) {
        if (!fill_shuffle_buffer(stream, error))
            return false;
        draw_from_shuffle_buffer(stream);
    } else if (!read_record(stream, &stream->handed_out, error)) {
        return false;
    }
    *record = buffer_bytes(&stream->handed_out);
    return true;
}

void stream_peek(const Source *source, size_t part_number, Arena *arena, Bytes *records,
                 size_t *count) {
    StreamPart *part = source_stream_part(source, part_number)->state;
    SampleStream stream = {.part = part,
                           .part_number = part_number,
                           .timeout = source_timeout(part->catalog.settings),
                           .shards = &(size_t){0}};
    OpenShard lane = {.window = part->waiting};
    Error unwanted;
    bool ok = part->waiting.input || start_shard(&stream, &lane, &unwanted);
    size_t most = *count;
    Buffer record = {0};
    for (*count = 0; ok && *count < most; record.size = 0) {
        Bytes bytes;
        lane.records_read++;
        ok = part->catalog.framing->next(&part->catalog, &lane.window, &lane.cursor, &stream.arena,
                                         &unwanted) &&
             lane.cursor.span.size &&
             window_view(&lane.window, lane.cursor.span, &bytes, &unwanted) &&
             wrap_record(&stream, &lane, bytes, &record, &unwanted);
        if (ok)
            records[(*count)++] = arena_copy(arena, buffer_bytes(&record));
    }
    if (part->waiting.input)
        part->waiting = lane.window;
    else
        close_lane(&lane);
    buffer_free(&record);
    arena_free(&stream.arena);
}

uint64_t stream_record_index(Bytes record) {
    RecordTrailer trailer;
    shard_unwrap(record, &trailer);
    return SOURCE_STREAM_INDEX + trailer.part;
}

const char *stream_name_record(const Source *source, Bytes record, Arena *arena) {
    RecordTrailer trailer;
    Record own = shard_unwrap(record, &trailer);
    const StreamPart *stream = source_stream_part(source, trailer.part)->state;
    Window window = {.bytes = own.bytes};
    return catalog_name_record(&stream->catalog, shard_display_name(&stream->shards[trailer.shard]),
                               &own, &window, (Span){0, window.bytes.size}, arena);
}
