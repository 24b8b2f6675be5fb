#include "sampler/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "sampler/mixed_order.h"
#include "sampler/permutation.h"
#include "sampler/split.h"

typedef struct {
    int64_t class_number, index;
} ClassMember;

typedef struct {
    const char *prefix; /* ends with ':' or is "@" where an argument follows */
    bool (*prepare)(Order *order, const Source *source, const char *argument, Error *error);
    int64_t (*pick)(const Order *order, Random key, uint64_t position);
    bool draws_at_random; /* so --shuffle has nothing to add */
} OrderKind;

struct Order {
    const OrderKind *kind;
    MixedOrder *mixed; /* under --weights it decides, and `kind` only chooses the samples */
    uint64_t length, seed, repeats;
    bool shuffle;
    uint64_t fingerprint;
    uint64_t interval;
    IndexList list;
    double *running_weights;
    uint64_t weight_count;
    ClassMember *members; /* sorted by class */
    Buffer class_starts;  /* uint64_t: where each class that has samples begins, then the end */
};

static bool prepare_interval(Order *order, const Source *source, const char *argument,
                             Error *error) {
    (void)source;
    int64_t interval;
    if (!text_to_integer(bytes_of_text(argument), &interval) || interval < 1 ||
        (uint64_t)interval > order->length)
        return FAIL(error, ERROR_USAGE, "the interval must be a whole number from 1 to %" PRIu64,
                    order->length);
    order->interval = interval;
    return true;
}

/* 0, K, 2K, ... then 1, 1 + K, ... The first length % K of those runs are one longer. */
static int64_t pick_interval(const Order *order, Random key, uint64_t position) {
    (void)key;
    uint64_t run_length = order->length / order->interval;
    uint64_t long_runs = order->length % order->interval;
    uint64_t first_run = 0;
    if (position < long_runs * (run_length + 1)) {
        run_length++;
    } else {
        position -= long_runs * (run_length + 1);
        first_run = long_runs;
    }
    return (int64_t)(first_run + position / run_length + position % run_length * order->interval);
}

static int compare_members(const void *left, const void *right) {
    const ClassMember *a = left, *b = right;
    if (a->class_number != b->class_number)
        return a->class_number < b->class_number ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool prepare_balanced(Order *order, const Source *source, const char *argument,
                             Error *error) {
    (void)argument;
    if (source_info(source)->label_kind != LABEL_CLASS)
        return FAIL(error, ERROR_USAGE, "it needs one class a sample, which this source lacks");
    int64_t *classes = must_calloc(order->length, sizeof *classes);
    bool ok = source_read_classes(source, classes, error);
    ClassMember *members = order->members = must_calloc(order->length, sizeof *members);
    for (uint64_t i = 0; i < order->length; i++)
        members[i] = (ClassMember){classes[i], (int64_t)i};
    free(classes);
    qsort(members, order->length, sizeof *members, compare_members);
    for (uint64_t i = 0; i <= order->length; i++) {
        if (i == 0 || i == order->length || members[i].class_number != members[i - 1].class_number)
            buffer_append(&order->class_starts, &i, sizeof i);
    }
    return ok;
}

/* Every round has each class once, and a class repeats a sample only after all its others. */
static int64_t pick_balanced(const Order *order, Random key, uint64_t position) {
    const uint64_t *starts = (const uint64_t *)order->class_starts.data;
    uint64_t classes = order->class_starts.size / sizeof *starts - 1;
    uint64_t round = position / classes;
    Random turns = random_branch(random_branch(key, classes), round);
    uint64_t turn = permute(turns, position % classes, classes);
    uint64_t size = starts[turn + 1] - starts[turn];
    Random within = random_branch(random_branch(key, turn), round / size);
    return order->members[starts[turn] + permute(within, round % size, size)].index;
}

static bool prepare_weighted(Order *order, const Source *source, const char *column, Error *error) {
    double *weights = order->running_weights = must_calloc(order->length, sizeof *weights);
    if (!source_read_numbers(source, column, weights, error))
        return false;
    order->weight_count = order->length;
    double total = 0;
    for (uint64_t i = 0; i < order->length; i++) {
        if (weights[i] < 0 || !isfinite(total + weights[i]))
            return FAIL(error, ERROR_DATA, "sample %" PRIu64 " weighs %g; give a finite 0 or more",
                        i, weights[i]);
        weights[i] = total += weights[i];
    }
    order->fingerprint = hash_bytes(weights, order->length * sizeof *weights, 0);
    return total > 0 || FAIL(error, ERROR_DATA, "every weight is 0");
}

/* The first sample whose running weight is over `target`. */
static int64_t find_by_weight(const Order *order, double target) {
    uint64_t low = 0;
    for (uint64_t high = order->weight_count - 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (order->running_weights[middle] > target)
            high = middle;
        else
            low = middle + 1;
    }
    return (int64_t)low;
}

static int64_t pick_weighted(const Order *order, Random key, uint64_t position) {
    Random random = random_branch(key, position);
    return find_by_weight(order, random_unit(&random) * order->running_weights[order->length - 1]);
}

/* Each sample is there as often as its source says. */
static bool prepare_all(Order *order, const Source *source, const char *argument, Error *error) {
    (void)argument;
    if (!source_info(source)->has_repeats)
        return true;
    uint64_t count = order->weight_count = order->length;
    order->running_weights = must_calloc(count, sizeof(double));
    order->length = 0;
    for (uint64_t i = 0; i < count; i++)
        order->running_weights[i] = (double)(order->length += source_repeats(source, i));
    order->fingerprint = hash_bytes(order->running_weights, count * sizeof(double), 0);
    return order->length > 0 || FAIL(error, ERROR_DATA, "every folder has 0 repeats; rename one");
}

static int64_t pick_all(const Order *order, Random key, uint64_t position) {
    (void)key;
    return order->running_weights ? find_by_weight(order, (double)position) : (int64_t)position;
}

static bool follow_list(Order *order) {
    order->length = index_list_length(&order->list);
    order->fingerprint = hash_bytes(order->list.indices.data, order->list.indices.size, 0);
    return true;
}

static bool prepare_listed(Order *order, const Source *source, const char *path, Error *error) {
    return index_list_read(&order->list, path, source_info(source)->count, error) &&
           follow_list(order);
}

static bool prepare_split(Order *order, const Source *source, const char *ranges, Error *error) {
    return split_choose(&order->list, source, ranges, error) && follow_list(order);
}

static int64_t pick_listed(const Order *order, Random key, uint64_t position) {
    (void)key;
    return ((const int64_t *)order->list.indices.data)[position];
}

static const OrderKind KINDS[] = {
    {"@", prepare_listed, pick_listed, false},
    {"all", prepare_all, pick_all, false},
    {"split:", prepare_split, pick_listed, false},
    {"interval:", prepare_interval, pick_interval, false},
    {"balanced", prepare_balanced, pick_balanced, true},
    {"weighted:", prepare_weighted, pick_weighted, true},
};

static const OrderKind *find_kind(const char *text, Error *error) {
    Suggestion suggestion = {.typed = text};
    for (const OrderKind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        size_t length = strlen(kind->prefix);
        bool has_argument = strpbrk(kind->prefix, ":@") != NULL;
        if (strncmp(text, kind->prefix, length) == 0 && has_argument == (text[length] != '\0'))
            return kind;
        suggestion_offer(&suggestion, kind->prefix);
    }
    if (access(text, F_OK) == 0)
        error_set(error, ERROR_USAGE, "for the indices in that file, write @%s", text);
    else
        error_set(error, ERROR_USAGE,
                  "give all, split:A-B, interval:K, balanced, weighted:COLUMN or @FILE%s%s",
                  suggestion.nearest ? "; the nearest is " : "",
                  suggestion.nearest ? suggestion.nearest : "");
    return NULL;
}

static bool prepare(Order *order, const Source *source, const char *text, Error *error) {
    order->kind = find_kind(text, error);
    if (!order->kind)
        return false;
    const char *argument = text + strlen(order->kind->prefix);
    if (!order->kind->prepare(order, source, argument, error))
        return false;
    if (source_info(source)->has_repeats && order->kind->pick != pick_all)
        notice("the sampler %s takes no account of the repeats in the folders' names", text);
    uint64_t numbers[] = {order->fingerprint, order->interval, order->repeats};
    order->fingerprint = hash_bytes(numbers, sizeof numbers, (uint8_t)order->kind->prefix[0]);
    return true;
}

static bool mix(Order *order, const OrderSettings *settings, const Source *source, Error *error) {
    if (order->kind->pick != pick_listed && order->kind->pick != pick_all)
        return FAIL(error, ERROR_USAGE,
                    "--weights decides the order, and takes only split:A-B or @FILE");
    for (uint64_t i = 0; order->running_weights && i < order->length; i++) /* folders' repeats */
        buffer_append(&order->list.indices, &(int64_t){find_by_weight(order, (double)i)},
                      sizeof(int64_t));
    if (!(order->mixed = mixed_order_open(settings, source, &order->list, error)))
        return false;
    order->length = mixed_order_length(order->mixed);
    order->fingerprint = random_mix(order->fingerprint + mixed_order_fingerprint(order->mixed));
    return true;
}

Order *order_open(const OrderSettings *settings, const Source *source, Error *error) {
    const char *text = settings->batch_sampler ? settings->batch_sampler : settings->sampler;
    text = text ? text : "all";
    if (settings->batch_sampler && text[0] != '@') {
        error_set(error, ERROR_USAGE, "--batch-sampler takes @FILE, not '%s'", text);
        return NULL;
    }
    Order *order = NEW(Order);
    *order = (Order){.length = source_info(source)->count,
                     .seed = settings->seed,
                     .repeats = settings->repeats,
                     .shuffle = settings->shuffle};
    if (prepare(order, source, text, error) &&
        (!settings->weights || mix(order, settings, source, error)))
        return order;
    error_add_context(error, "--%ssampler %s", settings->batch_sampler ? "batch-" : "", text);
    order_close(order);
    return NULL;
}

void order_close(Order *order) {
    if (!order)
        return;
    mixed_order_close(order->mixed);
    index_list_free(&order->list);
    buffer_free(&order->class_starts);
    free(order->running_weights);
    free(order->members);
    free(order);
}

uint64_t order_length(const Order *order) {
    return order->length;
}

int64_t order_index(const Order *order, uint64_t epoch, uint64_t position) {
    Random key = random_for(order->seed, RANDOM_ORDER, epoch);
    position /= order->repeats;
    if (order->mixed)
        return mixed_order_index(order->mixed, epoch, position);
    if (order->kind->draws_at_random)
        return order->kind->pick(order, key, position);
    uint64_t pass = position / order->length;
    position %= order->length;
    if (order->shuffle)
        position = permute(random_branch(key, pass), position, order->length);
    return order->kind->pick(order, key, position);
}

Draw order_draw(const Order *order, uint64_t epoch, uint64_t position) {
    return mixed_order_draw(order->mixed, epoch, position / order->repeats);
}

int64_t order_sibling(const Order *order, int64_t index, Random *random) {
    return mixed_order_sibling(order->mixed, index, random);
}

const IndexList *order_list(const Order *order) {
    return &order->list;
}

uint64_t order_fingerprint(const Order *order) {
    return order->fingerprint;
}
