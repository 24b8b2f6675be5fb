#include "sampler/mixed_order.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "sampler/permutation.h"

typedef struct {
    uint64_t first, count;
    Buffer chosen; /* int64_t, in place of the run from `first` */
} SourceOrder;

struct MixedOrder {
    const Source *source;
    Mixture *mixture;
    uint64_t length, seed;
    bool shuffle;
    size_t count;
    SourceOrder members[];
};

static void share_out(MixedOrder *order, const Source *source, const IndexList *chosen) {
    const int64_t *indices = (const int64_t *)chosen->indices.data;
    for (uint64_t i = 0; i < index_list_length(chosen); i++)
        buffer_append(&order->members[source_group_of(source, indices[i])].chosen, &indices[i],
                      sizeof *indices);
    for (size_t i = 0; i < order->count; i++) {
        GroupFacts group = source_group(source, i);
        SourceOrder *member = &order->members[i];
        member->first = group.first;
        member->count =
            index_list_length(chosen) ? member->chosen.size / sizeof *indices : group.count;
        order->length += member->count;
    }
}

MixedOrder *mixed_order_open(const OrderSettings *settings, const Source *source,
                             const IndexList *chosen, Error *error) {
    size_t count = source_group_count(source);
    MixedOrder *order = must_calloc(1, sizeof *order + count * sizeof *order->members);
    order->source = source;
    order->count = count;
    order->seed = settings->seed;
    order->shuffle = settings->shuffle;
    share_out(order, source, chosen);
    for (size_t i = 0; i < count; i++) {
        GroupFacts group = source_group(source, i);
        if (order->members[i].count || group.is_stream || settings->weights[i] == 0)
            continue;
        error_set(error, ERROR_USAGE, "it chooses no sample of %s, which has a weight", group.name);
        mixed_order_close(order);
        return NULL;
    }
    if (settings->epoch_size != SETTING_AUTO)
        order->length = settings->epoch_size;
    order->mixture =
        mixture_create(settings, count, DIVIDE_UP(order->length, (uint64_t)settings->repeats));
    return order;
}

void mixed_order_close(MixedOrder *order) {
    if (!order)
        return;
    for (size_t i = 0; i < order->count; i++)
        buffer_free(&order->members[i].chosen);
    mixture_destroy(order->mixture);
    free(order);
}

uint64_t mixed_order_length(const MixedOrder *order) {
    return order->length;
}

Draw mixed_order_draw(const MixedOrder *order, uint64_t epoch, uint64_t position) {
    return mixture_draw(order->mixture, epoch, position);
}

static int64_t sample_at(const SourceOrder *member, uint64_t place) {
    return member->chosen.size ? ((const int64_t *)member->chosen.data)[place]
                               : (int64_t)(member->first + place);
}

int64_t mixed_order_index(const MixedOrder *order, uint64_t epoch, uint64_t position) {
    Draw draw = mixed_order_draw(order, epoch, position);
    const SourceOrder *member = &order->members[draw.source];
    if (!member->count)
        return -1;
    uint64_t place = draw.number % member->count;
    if (order->shuffle) {
        Random pass = random_for(order->seed, RANDOM_PASS, draw.number / member->count);
        place = permute(random_branch(pass, draw.source), place, member->count);
    }
    return sample_at(member, place);
}

int64_t mixed_order_sibling(const MixedOrder *order, int64_t index, Random *random) {
    const SourceOrder *member = &order->members[source_group_of(order->source, index)];
    return sample_at(member, random_below(random, member->count));
}

uint64_t mixed_order_fingerprint(const MixedOrder *order) {
    uint64_t hash = mixture_fingerprint(order->mixture);
    for (size_t i = 0; i < order->count; i++)
        hash = hash_bytes(&order->members[i].count, sizeof(uint64_t), hash);
    return hash;
}
