#include "transform/registry.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"

typedef struct HeldOperator {
    const Operator *op;
    atomic_int holders;
    void (*release)(void *owner);
    void *owner;
} HeldOperator;

struct Registry {
    pthread_mutex_t lock;
    OperatorTable table;
};

static void release_entry(HeldOperator *entry) {
    /* The last holder must see all that the others did with the operator. */
    if (atomic_fetch_sub_explicit(&entry->holders, 1, memory_order_acq_rel) > 1)
        return;
    if (entry->release)
        entry->release(entry->owner);
    free(entry);
}

const Operator *operator_table_at(const OperatorTable *operators, size_t position) {
    return operators->entries[position]->op;
}

/* Where `name` is or would go. */
static size_t position_of(const OperatorTable *operators, const char *name, bool *is_there) {
    size_t position = 0;
    while (position < operators->count &&
           strcmp(operator_table_at(operators, position)->name, name) < 0)
        position++;
    *is_there = position < operators->count &&
                strcmp(operator_table_at(operators, position)->name, name) == 0;
    return position;
}

const Operator *operator_table_find(const OperatorTable *operators, const char *name) {
    bool is_there;
    size_t position = position_of(operators, name, &is_there);
    return is_there ? operator_table_at(operators, position) : NULL;
}

void operator_table_release(OperatorTable *operators) {
    for (size_t i = 0; i < operators->count; i++)
        release_entry(operators->entries[i]);
    free(operators->entries);
    *operators = (OperatorTable){0};
}

OperatorTable registry_operators(Registry *registry) {
    pthread_mutex_lock(&registry->lock);
    const OperatorTable *table = &registry->table;
    OperatorTable copy = {must_calloc(table->count + 1, sizeof(HeldOperator *)), table->count};
    for (size_t i = 0; i < table->count; i++) {
        copy.entries[i] = table->entries[i];
        atomic_fetch_add_explicit(&copy.entries[i]->holders, 1, memory_order_relaxed);
    }
    pthread_mutex_unlock(&registry->lock);
    return copy;
}

bool registry_register(Registry *registry, const Operator *op, void (*release)(void *owner),
                       void *owner, Error *error) {
    HeldOperator *entry = NEW(HeldOperator);
    *entry = (HeldOperator){op, 1, release, owner};
    bool is_taken;
    pthread_mutex_lock(&registry->lock);
    OperatorTable *table = &registry->table;
    size_t position = position_of(table, op->name, &is_taken);
    if (!is_taken) {
        table->entries = must_realloc(table->entries, table->count + 1, sizeof(HeldOperator *));
        HeldOperator **place = &table->entries[position];
        memmove(place + 1, place, (table->count++ - position) * sizeof(HeldOperator *));
        *place = entry;
    }
    pthread_mutex_unlock(&registry->lock);
    if (is_taken) {
        error_set(error, ERROR_USAGE, "there is an operator %s already; rename one", op->name);
        release_entry(entry);
    }
    return !is_taken;
}

bool registry_deregister(Registry *registry, const char *name) {
    HeldOperator *entry = NULL;
    bool is_there;
    pthread_mutex_lock(&registry->lock);
    OperatorTable *table = &registry->table;
    size_t position = position_of(table, name, &is_there);
    if (is_there) {
        HeldOperator **place = &table->entries[position];
        entry = *place;
        memmove(place, place + 1, (--table->count - position) * sizeof(HeldOperator *));
    }
    pthread_mutex_unlock(&registry->lock);
    if (entry) /* outside the lock, since it may unload a plug-in */
        release_entry(entry);
    return is_there;
}

Registry *registry_create_empty(void) {
    Registry *registry = NEW(Registry);
    pthread_mutex_init(&registry->lock, NULL);
    return registry;
}

void registry_destroy(Registry *registry) {
    if (!registry)
        return;
    operator_table_release(&registry->table);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}
