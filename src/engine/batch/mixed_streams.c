#include "engine/batch/mixed_streams.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "source/stream.h"

typedef struct {
    GroupFacts facts;
    bool is_split;
    uint64_t taken; /* by this rank, before the next step */
    SampleStream *stream;
    uint64_t pass_start, next; /* numbers of records, since epoch 0 */
    uint64_t length;           /* of a pass; 0 until one has ended */
    Bytes first[SLOT_SPARE_RECORDS];
    size_t first_count; /* 0 unless it is a stream with a weight */
} MixedSource;

struct MixedStreams {
    const Settings *settings;
    const Source *source;
    const Order *order;
    Place place; /* of the next step */
    Arena arena;
    size_t count, stream_count;
    MixedSource members[];
};

static bool open_pass(MixedStreams *streams, MixedSource *member, uint64_t pass, Error *error) {
    const OrderSettings *order = &streams->settings->order;
    StreamRequest request = {
        .part = member->facts.first_part,
        .epoch = pass,
        .rank = member->is_split ? order->rank : 0,
        .world_size = member->is_split ? order->world_size : 1,
        .keeps_shards = true,
        .shuffle = order->shuffle,
        .seed = random_branch((Random){order->seed, 0}, member - streams->members).key,
        .shuffle_buffer = order->shuffle_buffer / (int64_t)streams->stream_count};
    stream_close(member->stream);
    member->next = member->pass_start = pass * member->length;
    member->stream = stream_open(streams->source, &request, error);
    return member->stream != NULL;
}

static bool read_next(const MixedStreams *streams, MixedSource *member, Bytes *record,
                      Error *error) {
    if (!stream_next(member->stream, record, error))
        return false;
    uint64_t count = member->next - member->pass_start;
    if (record->size)
        member->next++;
    else if (member->length)
        return FAIL(error, ERROR_DATA, "%s has fewer samples than it had a pass ago",
                    member->facts.name);
    else if (!(member->length = count))
        return FAIL(error, ERROR_DATA, "%s holds no samples for rank %" PRId64, member->facts.name,
                    streams->settings->order.rank);
    return true;
}

static bool fetch(MixedStreams *streams, MixedSource *member, uint64_t number, Bytes *record,
                  Error *error) {
    do {
        uint64_t pass = member->length ? number / member->length : 0;
        bool lies_ahead =
            member->stream && member->pass_start == pass * member->length && member->next <= number;
        if ((!lies_ahead && !open_pass(streams, member, pass, error)) ||
            !read_next(streams, member, record, error)) {
            stream_close(member->stream);
            member->stream = NULL;
            return false;
        }
    } while (!record->size || member->next <= number);
    return true;
}

static bool comes_before(uint64_t epoch, uint64_t position, Place place) {
    return epoch < place.epoch || (epoch == place.epoch && position < place.position);
}

/* What a rank has taken of each source follows no formula, so its steps are gone through again. */
static void count_taken(MixedStreams *streams, const StepRules *rules, Place goal) {
    bool is_needed = false;
    for (size_t i = 0; i < streams->count; i++) {
        streams->members[i].taken = 0;
        is_needed |= streams->members[i].is_split;
    }
    for (Place place = {0}; is_needed && comes_before(place.epoch, place.position, goal);) {
        GlobalStep step = step_at(rules, place);
        for (uint32_t row = 0; row < step.rows; row++) {
            Position at = step_position(rules, &step, row);
            if (at.valid && comes_before(at.epoch, at.position, goal))
                streams->members[order_draw(streams->order, at.epoch, at.position).source].taken++;
        }
        place = step.after;
    }
}

/* A row that only fills a batch takes nothing from its stream. */
static bool deal_row(MixedStreams *streams, const Slot *slot, Row *row, Error *error) {
    Draw draw = order_draw(streams->order, row->at.epoch, row->at.position);
    MixedSource *member = &streams->members[draw.source];
    Bytes record = member->first[0];
    return (!row->at.valid ||
            fetch(streams, member, member->is_split ? member->taken++ : draw.number, &record,
                  error)) &&
           slot_store(slot, record, &row->record, error);
}

static bool deal_spares(const MixedStreams *streams, const Slot *slot, Error *error) {
    SlotHeader *header = slot->header;
    header->spare_count = 0;
    for (size_t turn = 0; turn < SLOT_SPARE_RECORDS * streams->count; turn++) {
        const MixedSource *member = &streams->members[turn % streams->count];
        size_t number = turn / streams->count;
        if (number < member->first_count && header->spare_count < SLOT_SPARE_RECORDS &&
            !slot_store(slot, member->first[number], &header->spare_records[header->spare_count++],
                        error))
            return false;
    }
    return true;
}

bool mixed_streams_deal(MixedStreams *streams, const StepRules *rules, Place place,
                        const Slot *slot, Error *error) {
    if (place.epoch != streams->place.epoch || place.position != streams->place.position)
        count_taken(streams, rules, place);
    GlobalStep step = step_at(rules, place);
    streams->place.epoch = UINT64_MAX; /* so that after a failure all is counted again */
    for (Row *row = slot->rows; row < slot->rows + step.rows; row++) {
        if (row->index < 0 && !deal_row(streams, slot, row, error))
            return false;
    }
    streams->place = step.after;
    return streams->settings->workers.on_error != ON_ERROR_REPLACE ||
           deal_spares(streams, slot, error);
}

static bool open_member(MixedStreams *streams, size_t number, Error *error) {
    const OrderSettings *order = &streams->settings->order;
    MixedSource *member = &streams->members[number];
    GroupFacts facts = member->facts = source_group(streams->source, number);
    if (!facts.is_stream || order->weights[number] == 0)
        return true;
    streams->stream_count++;
    member->is_split =
        order->world_size > 1 && stream_shard_count(streams->source, facts.first_part) > 1;
    member->first_count = SLOT_SPARE_RECORDS;
    stream_peek(streams->source, facts.first_part, &streams->arena, member->first,
                &member->first_count);
    return member->first_count > 0 ||
           FAIL(error, ERROR_DATA, "%s: its first sample can't be read; stoker check says why",
                facts.name);
}

MixedStreams *mixed_streams_open(const Settings *settings, const Source *source, const Order *order,
                                 Error *error) {
    size_t count = source_group_count(source);
    MixedStreams *streams = must_calloc(1, sizeof *streams + count * sizeof *streams->members);
    streams->settings = settings;
    streams->source = source;
    streams->order = order;
    streams->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!open_member(streams, i, error)) {
            mixed_streams_close(streams);
            return NULL;
        }
    }
    return streams;
}

void mixed_streams_close(MixedStreams *streams) {
    if (!streams)
        return;
    for (size_t i = 0; i < streams->count; i++)
        stream_close(streams->members[i].stream);
    arena_free(&streams->arena);
    free(streams);
}
