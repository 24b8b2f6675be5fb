#include "cli/pack/order.h"

#include "config/options.h"
#include "source/stream.h"

static bool is_from_preset(const char *origin) {
    return origin && bytes_start_with(bytes_of_text(origin), "preset ", strlen("preset "));
}

OrderSettings pack_one_pass(const Settings *settings) {
    static const char *const IDLE[] = {"epoch-size", "repeats", "weights", "rank"};
    for (size_t i = 0; i < COUNT_OF(IDLE) && !settings->command.quiet; i++) {
        const char *origin = settings_origin(settings, IDLE[i]);
        if (origin && !is_from_preset(origin))
            notice("%s has no effect: pack makes one whole pass; --sampler chooses samples",
                   origin);
    }
    OrderSettings order = settings->order;
    order.repeats = 1;
    order.weights = NULL;
    /* A preset says how to train, and the same one must find the packed samples in their order. */
    order.shuffle &= !is_from_preset(settings_origin(settings, "shuffle"));
    return order;
}

bool pack_open_order(const Dataset *dataset, const OrderSettings *settings, Order **order,
                     Error *error) {
    const SourceInfo *source = source_info(dataset->source);
    *order = source->is_stream ? NULL : order_open(settings, dataset->source, error);
    if (!source->is_stream)
        return *order != NULL;
    if (settings->sampler || settings->batch_sampler)
        return FAIL(error, ERROR_USAGE,
                    "%s is a stream, since %s, and takes no sampler; pack all of it, and choose "
                    "from the result",
                    stream_source_name(dataset->source), source->stream_cause);
    return !settings->shuffle || source_group_count(dataset->source) == 1 ||
           FAIL(error, ERROR_USAGE,
                "--shuffle can't pack a stream together with other sources; pack each, and then "
                "the results");
}
