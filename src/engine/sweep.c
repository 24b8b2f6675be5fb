#include "engine/sweep.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "core/core.h"
#include "kernel/opencv.h"
#include "source/stream.h"

/* Samples are worked on in rounds, and collected between them. A round is long enough that its
 * stragglers cost little, and short enough that its results fit in memory. */
enum { ROUND_ROWS_A_THREAD = 128 };

typedef struct {
    Buffer record; /* a stream's */
    Buffer result;
    Error error;
} Entry;

/* An entry whose reads have been started. */
typedef struct {
    size_t number;
    SampleRead read;
} Taken;

/* What one thread works with. */
typedef struct {
    Reader *reader;
    Decoder *decoder, *mask_decoder;
    Arena arena;
    size_t first, count; /* in the circle */
    Taken taken[READER_MAX_DEPTH];
} Hand;

typedef struct {
    const Dataset *dataset;
    const Sweep *sweep;
    SampleStream *stream; /* or NULL */
    int threads;
    Hand *hands;
    Entry *entries;
    size_t capacity, count;
    uint64_t first;
    atomic_size_t next;
} Round;

int sweep_threads(const Settings *settings) {
    return (int)MAX(settings->workers.count, 1);
}

uint64_t sweep_length(const Dataset *dataset, const Sweep *sweep) {
    return sweep->order ? order_length(sweep->order) : source_info(dataset->source)->count;
}

static uint64_t index_of(const Round *round, size_t number) {
    const Order *order = round->sweep->order;
    uint64_t position = round->first + number;
    return order ? (uint64_t)order_index(order, 0, position) : position;
}

static void read_ahead(Round *round, Hand *hand) {
    if (hand->count == 0)
        hand->first = 0; /* whose buffers are in the cache */
    for (size_t number; hand->count < (size_t)reader_depth(hand->reader) &&
                        (number = atomic_fetch_add(&round->next, 1)) < round->count;) {
        Taken *taken = &hand->taken[(hand->first + hand->count++) % READER_MAX_DEPTH];
        taken->number = number;
        if (round->stream)
            sample_read_start_in_memory(&taken->read, hand->reader,
                                        buffer_bytes(&round->entries[number].record));
        else
            sample_read_start(&taken->read, hand->reader, round->dataset->source,
                              index_of(round, number));
    }
}

static bool visit(const Round *round, int thread, Taken *taken, Error *error) {
    const Source *source = round->dataset->source;
    Hand *hand = &round->hands[thread];
    Entry *entry = &round->entries[taken->number];
    Sample sample;
    SweepItem item = {.position = round->first + taken->number,
                      .sample = &sample,
                      .thread = thread,
                      .decoder = hand->decoder,
                      .mask_decoder = hand->mask_decoder,
                      .read = &taken->read,
                      .arena = &hand->arena};
    return sample_read_finish(&taken->read, hand->reader, error) &&
           source_parse(source, round->stream ? 0 : index_of(round, taken->number),
                        taken->read.record_bytes, &hand->arena, &sample, error) &&
           round->sweep->work(round->sweep->context, &item, &entry->result, error);
}

static void take_entries(void *context, size_t thread) {
    Round *round = context;
    const Source *source = round->dataset->source;
    Hand *hand = &round->hands[thread];
    Arena *arena = &hand->arena;
    if (round->dataset->settings->transform.plugins.count)
        core_hold_openmp();
    for (read_ahead(round, hand); hand->count; read_ahead(round, hand)) {
        Taken *taken = &hand->taken[hand->first];
        size_t number = taken->number;
        Entry *entry = &round->entries[number];
        arena_reset(arena);
        entry->result.size = 0;
        if (visit(round, (int)thread, taken, &entry->error))
            entry->error.kind = ERROR_NONE;
        else
            error_add_context(&entry->error, "%s",
                              round->stream
                                  ? stream_name_record(source, buffer_bytes(&entry->record), arena)
                                  : source_name(source, index_of(round, number), arena));
        if (entry->error.kind == ERROR_SYSTEM) {
            round->next = round->count; /* the sweep ends at this entry */
            return;
        }
        hand->first = (hand->first + 1) % READER_MAX_DEPTH;
        hand->count--;
    }
}

static bool fill(Round *round, Error *error) {
    round->first += round->count;
    round->next = 0;
    if (!round->stream) {
        round->count =
            MIN(round->capacity, sweep_length(round->dataset, round->sweep) - round->first);
        return true;
    }
    for (round->count = 0; round->count < round->capacity; round->count++) {
        Bytes record;
        if (!stream_next(round->stream, &record, error))
            return false;
        if (record.size == 0)
            break;
        Buffer *copy = &round->entries[round->count].record;
        copy->size = 0;
        buffer_reserve(copy, record.size + ARENA_SLACK);
        buffer_append(copy, record.data, record.size);
    }
    return true;
}

static bool collect(const Round *round, Error *error) {
    for (size_t number = 0; number < round->count; number++) {
        const Entry *entry = &round->entries[number];
        const Error *fault = entry->error.kind == ERROR_NONE ? NULL : &entry->error;
        if (fault && fault->kind != ERROR_DATA) {
            *error = *fault;
            return false;
        }
        if (!round->sweep->collect(round->sweep->context, round->first + number,
                                   fault ? (Bytes){0} : buffer_bytes(&entry->result), fault, error))
            return false;
    }
    return true;
}

static bool run_rounds(Round *round, Error *error) {
    do {
        /* What a stream gave before it failed is still worked on. */
        Error fill_error;
        bool filled = fill(round, &fill_error);
        parallel_for(round->threads, round->threads, take_entries, round);
        if (!collect(round, error))
            return false;
        if (!filled) {
            *error = fill_error;
            return false;
        }
    } while (round->count == round->capacity);
    return true;
}

static void equip(Round *round, const Settings *reading) {
    const Dataset *dataset = round->dataset;
    round->capacity = (size_t)round->threads * ROUND_ROWS_A_THREAD;
    round->entries = must_calloc(round->capacity, sizeof *round->entries);
    round->hands = must_calloc(round->threads, sizeof *round->hands);
    for (Hand *hand = round->hands; hand < round->hands + round->threads; hand++) {
        hand->reader = reader_create(reading->workers.io, reading->workers.timeout, round->threads);
        hand->decoder = decoder_create(&dataset->decoding);
        if (source_info(dataset->source)->has_masks)
            hand->mask_decoder = decoder_create(&dataset->mask_decoding);
    }
}

static void free_hand(Hand *hand) {
    reader_destroy(hand->reader);
    decoder_destroy(hand->decoder);
    if (hand->mask_decoder)
        decoder_destroy(hand->mask_decoder);
    for (int i = 0; i < READER_MAX_DEPTH; i++)
        sample_read_free(&hand->taken[i].read);
    arena_free(&hand->arena);
}

static void free_round(Round *round) {
    for (int thread = 0; thread < round->threads; thread++)
        free_hand(&round->hands[thread]);
    for (Entry *entry = round->entries; entry < round->entries + round->capacity; entry++) {
        buffer_free(&entry->record);
        buffer_free(&entry->result);
    }
    free(round->hands);
    free(round->entries);
    if (round->stream)
        stream_close(round->stream);
}

bool sweep_run(const Dataset *dataset, const Sweep *sweep, Error *error) {
    Round round = {.dataset = dataset, .sweep = sweep, .threads = sweep_threads(dataset->settings)};
    if (source_info(dataset->source)->is_stream) {
        StreamRequest request = {.world_size = 1,
                                 .shuffle = sweep->shuffles_stream,
                                 .seed = dataset->settings->order.seed,
                                 .shuffle_buffer = dataset->settings->order.shuffle_buffer};
        round.stream = stream_open(dataset->source, &request, error);
        if (!round.stream)
            return false;
    }
    opencv_set_threads(0);
    /* An io_uring belongs to one thread, and these last only a round. */
    Settings reading = *dataset->settings;
    reading.workers.io = IO_PREAD;
    equip(&round, &reading);
    bool ok = run_rounds(&round, error);
    free_round(&round);
    return ok;
}
