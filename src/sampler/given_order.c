#include "sampler/given_order.h"

#include <inttypes.h>

static bool is_expanded(const OrderRequest *request) {
    return !request->is_final && !request->order.batch_count;
}

StepRules given_order_rules(StepRules rules, const OrderSettings *settings,
                            const OrderRequest *request) {
    const stoker_order *order = &request->order;
    bool is_resized = is_expanded(request) && settings->epoch_size != SETTING_AUTO;
    rules.epoch_size = is_resized ? order->carried + settings->epoch_size : order->count;
    rules.last_batch = rules.last_batch == LAST_ROLLOVER ? LAST_DISCARD : rules.last_batch;
    rules.batch_ends = NULL;
    rules.batch_count = order->batch_count;
    return rules;
}

static bool check_batches(const stoker_order *order, uint64_t batch_size, Error *error) {
    int64_t start = 0;
    for (size_t i = 0; i < order->batch_count; start = order->batch_ends[i++]) {
        if (order->batch_ends[i] <= start || (uint64_t)(order->batch_ends[i] - start) > batch_size)
            return FAIL(error, ERROR_USAGE,
                        "the sampler's batch %zu must have 1 to %" PRIu64 " samples", i,
                        batch_size);
    }
    return !order->batch_count || start == (int64_t)order->count ||
           FAIL(error, ERROR_USAGE, "the last batch must end with the order");
}

bool given_order_check(const stoker_order *order, uint64_t sample_count, uint64_t batch_size,
                       Error *error) {
    if (order->count <= order->carried)
        return FAIL(error, ERROR_DATA, "an epoch would have no batch: there are no samples");
    for (size_t i = 0; i < order->count; i++) {
        if (order->indices[i] < 0 || (uint64_t)order->indices[i] >= sample_count)
            return FAIL(error, ERROR_USAGE,
                        "the sampler gave index %" PRId64 ", but the source has 0 to %" PRIu64,
                        order->indices[i], sample_count - 1);
    }
    return check_batches(order, batch_size, error);
}

void given_order_store(GivenOrder *given, const OrderSettings *settings,
                       const OrderRequest *request) {
    const stoker_order *order = &request->order;
    index_list_free(&given->list);
    *given = (GivenOrder){.carried = order->carried,
                          .repeats = is_expanded(request) ? settings->repeats : 1};
    buffer_append(&given->list.indices, order->indices, order->count * sizeof(int64_t));
    if (order->batch_count)
        buffer_append(&given->list.line_ends, order->batch_ends,
                      order->batch_count * sizeof(int64_t));
}

int64_t given_order_index(const GivenOrder *given, uint64_t position) {
    uint64_t sampled = index_list_length(&given->list) - given->carried;
    if (position >= given->carried)
        position = given->carried + (position - given->carried) / given->repeats % sampled;
    return ((const int64_t *)given->list.indices.data)[position];
}
