#include "engine/batch/feed.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/options.h"
#include "engine/batch/feed_members.h"
#include "io/text_file.h"
#include "source/stream.h"

static_assert((int)STATE_SIZE <= (int)BATCH_STATE_SIZE, "a batch must hold its state");

/* The epoch size of a stream whose end has not been met. */
static const uint64_t UNKNOWN_SIZE = UINT64_C(1) << 62;

static bool size_is_unknown(const Feed *feed) {
    return feed->cursor && feed->settings->order.epoch_size == SETTING_AUTO;
}

static bool open_stream(Feed *feed, const Source *source, Error *error) {
    const Settings *settings = feed->settings;
    const char *name = stream_source_name(source);
    if (settings->order.sampler || settings->order.batch_sampler || settings->order.repeats > 1 ||
        feed->order_is_given)
        return FAIL(
            error, ERROR_USAGE,
            "%s is a stream, since %s, and takes no sampler and no --repeats; unpack it, or use "
            "stoker pack",
            name, feed->source->stream_cause);
    if (settings->order.weights)
        return settings->order.epoch_size != SETTING_AUTO ||
               FAIL(error, ERROR_USAGE,
                    "%s is a stream, since %s, so its size isn't known; give --weights an "
                    "--epoch-size",
                    name, feed->source->stream_cause);
    if (source_group_count(source) > 1)
        return FAIL(error, ERROR_USAGE,
                    "%s is a stream, since %s, and joins a source with other options only in a "
                    "mixture; give --weights and --epoch-size",
                    name, feed->source->stream_cause);
    if (settings->order.world_size > 1 && settings->order.epoch_size == SETTING_AUTO)
        return FAIL(error, ERROR_USAGE,
                    "%s is a stream, since %s, so ranks need --epoch-size to take equal numbers of "
                    "batches; give its number of samples, which stoker check counts",
                    name, feed->source->stream_cause);
    feed->cursor =
        stream_cursor_create(settings, source, MAX(settings->order.batch_size, SLOT_SPARE_RECORDS));
    feed->guard.order = settings->order.shuffle ? settings->order.shuffle_buffer : 0;
    feed->rules.epoch_size = UNKNOWN_SIZE;
    return true;
}

static bool open_order(Feed *feed, const Source *source, Error *error) {
    feed->order = order_open(&feed->settings->order, source, error);
    if (!feed->order)
        return false;
    feed->rules.epoch_size = order_length(feed->order);
    feed->guard.order = order_fingerprint(feed->order);
    if (feed->settings->order.batch_sampler)
        feed->most_rows = use_lines(&feed->rules, order_list(feed->order));
    if (!feed->source->is_stream)
        return true;
    feed->guard.order += feed->settings->order.shuffle ? feed->settings->order.shuffle_buffer : 0;
    return (feed->streams = mixed_streams_open(feed->settings, source, feed->order, error)) != NULL;
}

/* A log of states is refused, since its first would quietly repeat all that followed. */
static bool find_only_state(Bytes text, Bytes *state, Error *error) {
    *state = (Bytes){0};
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        line = text_trim(line);
        if (line.size && state->size)
            return FAIL(error, ERROR_USAGE,
                        "line %" PRIu64
                        " is a second one with text; keep only the state to resume from",
                        lines.number);
        if (line.size)
            *state = line;
    }
    return state->size > 0 ||
           FAIL(error, ERROR_USAGE, "it holds no state; leave --resume out to start afresh");
}

static bool resume_from_text(Feed *feed, Bytes text, Error *error) {
    Bytes found;
    if (!find_only_state(text, &found, error))
        return false;
    char *state = must_format("%.*s", BYTES_ARG(found));
    bool ok = feed_seek(feed, state, error);
    free(state);
    return ok;
}

static bool blame_resume_argument(const char *argument, Error *error) {
    if (access(argument, F_OK) == 0)
        return FAIL(error, ERROR_USAGE,
                    "--resume: '%s' is a file, not a state; to read the state from it, write @%s",
                    argument, argument);
    return FAIL_IN(error, "--resume");
}

static bool resume(Feed *feed, const char *argument, Error *error) {
    if (argument[0] != '@')
        return resume_from_text(feed, bytes_of_text(argument), error) ||
               blame_resume_argument(argument, error);
    Buffer file = {0};
    bool ok = text_file_read(argument + 1, text_of_settings(), &file, error) &&
              resume_from_text(feed, buffer_bytes(&file), error);
    buffer_free(&file);
    return ok || FAIL_IN(error, "--resume %s", argument);
}

static int bucket_at(const void *context, uint64_t epoch, uint64_t position) {
    const Feed *feed = context;
    return feed->buckets->numbers[index_at(feed, epoch, position)];
}

/* Padding changes no step, and dropping or carrying samples does. */
static void use_buckets(Feed *feed) {
    const StepRules *rules = &feed->rules;
    feed->bucket_steps = bucket_steps_create(
        (BucketedOrder){&feed->settings->order, rules, feed->buckets->list.count, bucket_at, feed});
    feed->guard.buckets =
        random_mix(feed->buckets->fingerprint +
                   (rules->last_batch == LAST_PAD ? LAST_KEEP : rules->last_batch));
    feed->guard.step_size = rules->batch_size * rules->world_size;
}

static bool prepare(Feed *feed, const Source *source, Error *error) {
    const Settings *settings = feed->settings;
    if (feed->source->is_stream && !open_stream(feed, source, error))
        return false;
    if (feed->order_is_given && settings->order.weights)
        return FAIL(error, ERROR_USAGE,
                    "%s decides the order, so it excludes a sampler of the caller's",
                    settings_origin(settings, "weights"));
    if (feed->buckets->list.count)
        use_buckets(feed);
    if (feed->order_is_given)
        return !settings->order.resume ||
               FAIL(error, ERROR_USAGE,
                    "%s can't be used where the caller gives the order; call load_state_dict, "
                    "or in C stoker_seek",
                    settings_origin(settings, "resume"));
    if (!feed->cursor && !open_order(feed, source, error))
        return false;
    if (settings->order.epoch_size != SETTING_AUTO)
        feed->rules.epoch_size = settings->order.epoch_size;
    feed->guard.order = random_mix(feed->guard.order + feed->rules.epoch_size);
    feed->end_epoch = epoch_limit(&settings->order);
    return steps_check(&feed->rules, error) &&
           (!feed->bucket_steps || bucket_steps_plan(feed->bucket_steps, 0, error)) &&
           (!settings->order.resume || resume(feed, settings->order.resume, error));
}

static bool check_partners(const Feed *feed, const PlanInfo *plan, Error *error) {
    return !plan->partner_use || !feed->source->is_stream ||
           FAIL(error, ERROR_USAGE,
                "%s is a stream, since %s, and %s draws other samples at random; unpack it, or use "
                "stoker pack",
                stream_source_name(feed->opened), feed->source->stream_cause, plan->partner_use);
}

Feed *feed_open(const Dataset *dataset, bool order_is_given, Error *error) {
    const Settings *settings = dataset->settings;
    const SourceInfo *source = source_info(dataset->source);
    Feed *feed = NEW(Feed);
    *feed = (Feed){
        .settings = settings,
        .opened = dataset->source,
        .source = source,
        .order_is_given = order_is_given,
        .buckets = &dataset->buckets,
        .rules = {.batch_size = settings->order.batch_size,
                  .rank = settings->order.rank,
                  .world_size = settings->order.world_size,
                  .last_batch = settings->order.last_batch},
        .guard = {.seed = settings->order.seed,
                  .source = source->fingerprint,
                  .content = source->labels_vary ? 0 : source->content_hash,
                  .shuffle = settings->order.shuffle},
        .most_rows = settings->order.batch_size,
    };
    if (check_partners(feed, plan_info(dataset->plan), error) &&
        prepare(feed, dataset->source, error))
        return feed;
    feed_close(feed);
    return NULL;
}

void feed_close(Feed *feed) {
    if (!feed)
        return;
    mixed_streams_close(feed->streams);
    order_close(feed->order);
    bucket_steps_destroy(feed->bucket_steps);
    index_list_free(&feed->given.list);
    buffer_free(&feed->leftover);
    buffer_free(&feed->classes);
    stream_cursor_destroy(feed->cursor);
    free(feed);
}

uint32_t feed_most_rows(const Feed *feed) {
    return feed->most_rows;
}

static bool has_steps(const Feed *feed) {
    return feed->rules.epoch_size && !size_is_unknown(feed);
}

int64_t feed_epoch_size(const Feed *feed) {
    return has_steps(feed) ? (int64_t)feed->rules.epoch_size : feed->settings->order.epoch_size;
}

int64_t feed_epoch_batches(const Feed *feed, uint64_t epoch) {
    if (has_steps(feed) && feed->bucket_steps)
        return bucket_steps_in_epoch(feed->bucket_steps, epoch);
    return has_steps(feed) ? (int64_t)steps_in_epoch(&feed->rules, epoch) : -1;
}

uint64_t feed_next_epoch(const Feed *feed) {
    return has_steps(feed) && !feed->bucket_steps ? step_at(&feed->rules, feed->place).epoch
                                                  : feed->place.epoch;
}

static bool look_for_end(Feed *feed, Error *error) {
    uint64_t last = feed->place.position + STREAM_LOOKAHEAD * feed->rules.batch_size;
    Bytes record;
    if (!stream_cursor_fetch(feed->cursor, (StreamPlace){feed->place.epoch, 0, last}, &record,
                             error))
        return false;
    feed->rules.epoch_size = record.size ? UNKNOWN_SIZE : stream_cursor_length(feed->cursor);
    return steps_check(&feed->rules, error);
}

/* Position p is record p / W of share p % W. Filler rows stay in the share that is open. */
static StreamPlace place_in_stream(const Feed *feed, const GlobalStep *step, Position at) {
    uint64_t world_size = feed->rules.world_size;
    return (StreamPlace){at.epoch, (at.valid ? at.position : step->first) % world_size,
                         at.position / world_size};
}

static bool deal_spare_records(Feed *feed, const Slot *slot, const GlobalStep *step, Error *error) {
    SlotHeader *header = slot->header;
    StreamPlace place = place_in_stream(feed, step, slot->rows[step->rows - 1].at);
    header->spare_count = MIN(SLOT_SPARE_RECORDS, feed->rules.epoch_size / feed->rules.world_size);
    for (place.number = 0; place.number < header->spare_count; place.number++) {
        Bytes record;
        if (!stream_cursor_fetch(feed->cursor, place, &record, error))
            return false;
        if (!record.size)
            header->spare_count = place.number;
        else if (!slot_store(slot, record, &header->spare_records[place.number], error))
            return false;
    }
    return true;
}

static bool deal_record(Feed *feed, const Slot *slot, const GlobalStep *step, Row *row,
                        Error *error) {
    Bytes record;
    if (!stream_cursor_fetch(feed->cursor, place_in_stream(feed, step, row->at), &record, error))
        return false;
    if (!record.size)
        return FAIL(error, ERROR_DATA, "%s has fewer samples than it had an epoch ago",
                    feed->settings->source.names.items[0]);
    return slot_store(slot, record, &row->record, error);
}

static FeedStatus find_step(Feed *feed, SlotHeader *header, GlobalStep *step, Error *error) {
    if (feed->place.epoch < feed->first_epoch || feed->place.epoch >= feed->end_epoch)
        return FEED_OVER;
    if (size_is_unknown(feed) && !look_for_end(feed, error))
        return FEED_FAILED;
    if (!feed->bucket_steps) {
        *step = step_at(&feed->rules, feed->place);
        return step->epoch < feed->end_epoch ? FEED_DEALT : FEED_OVER;
    }
    if (!bucket_steps_plan(feed->bucket_steps, feed->place.epoch, error))
        return FEED_FAILED;
    if (feed->place.batch >= bucket_steps_count(feed->bucket_steps)) {
        feed->place = (Place){.epoch = feed->place.epoch + 1};
        return find_step(feed, header, step, error);
    }
    *step = bucket_step_at(feed->bucket_steps, feed->place.batch, &header->bucket_number);
    header->bucket = feed->buckets->list.items[header->bucket_number];
    return FEED_DEALT;
}

static Position position_of_row(const Feed *feed, const GlobalStep *step, uint32_t row) {
    return feed->bucket_steps ? bucket_step_position(feed->bucket_steps, step, row)
                              : step_position(&feed->rules, step, row);
}

static bool may_replace(const Feed *feed, const Slot *slot) {
    OnError rule = feed->settings->workers.on_error;
    return rule == ON_ERROR_REPLACE || (rule == ON_ERROR_SKIP && slot->layout->result);
}

FeedStatus feed_deal(Feed *feed, const Slot *slot, Error *error) {
    GlobalStep step;
    FeedStatus status = find_step(feed, slot->header, &step, error);
    if (status != FEED_DEALT)
        return status;
    if (step.number == 0 && step.epoch > 0 && !source_check_unchanged(feed->opened, error))
        return FEED_FAILED;
    for (uint32_t i = 0; i < step.rows; i++) {
        Row *row = &slot->rows[i];
        *row = (Row){.at = position_of_row(feed, &step, i), .index = -1};
        if (!feed->cursor)
            row->index = index_at(feed, row->at.epoch, row->at.position);
        else if (!deal_record(feed, slot, &step, row, error))
            return FEED_FAILED;
        for (int partner = 0; partner < slot->layout->partner_count; partner++) {
            slot_partners(slot, i)[partner].replacements = 0;
            feed_choose_partner(feed, slot, i, partner);
        }
    }
    if (feed->cursor && may_replace(feed, slot) && !deal_spare_records(feed, slot, &step, error))
        return FEED_FAILED;
    if (feed->streams && !mixed_streams_deal(feed->streams, &feed->rules, feed->place, slot, error))
        return FEED_FAILED;
    if (feed->cursor && step.ends_epoch)
        stream_cursor_end_epoch(feed->cursor);
    Batch *batch = &slot->header->batch;
    batch->epoch = step.epoch;
    batch->number = step.number;
    batch->rows = step.rows;
    batch->ends_epoch = step.ends_epoch;
    state_write(step.after, &feed->guard, batch->state);
    feed->place = step.after;
    return FEED_DEALT;
}

bool feed_seek(Feed *feed, const char *state, Error *error) {
    return state_find(state, &feed->guard, &feed->rules, &feed->place, error);
}

void feed_seek_epoch(Feed *feed, uint64_t epoch) {
    feed->place = has_steps(feed) && !feed->bucket_steps ? steps_epoch_start(&feed->rules, epoch)
                                                         : (Place){.epoch = epoch};
}

const int64_t *feed_classes(Feed *feed, int64_t *count, Error *error) {
    if (feed->source->is_stream || feed->source->label_kind != LABEL_CLASS) {
        error_set(error, ERROR_USAGE, "this source has no list of one class a sample");
        return NULL;
    }
    *count = (int64_t)feed->source->count;
    feed->classes.size = 0;
    int64_t *classes = buffer_extend(&feed->classes, *count * sizeof *classes);
    return source_read_classes(feed->opened, classes, error) ? classes : NULL;
}
