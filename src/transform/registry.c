#include "transform/registry.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "transform/operators/builtin.h"
#include "transform/plugin.h"

typedef struct Entry {
    const Operator *op;
    atomic_int holders;
    void (*release)(void *owner);
    void *owner;
} Entry;

struct Registry {
    pthread_mutex_t lock;
    Catalog table;
};

static const Operator *const BUILT_IN[] = {
    BATCH_OPERATORS,  BOX_OPERATORS,     COLOR_OPERATORS,  CONTAINER_OPERATORS,
    CROP_OPERATORS,   DEGRADE_OPERATORS, POLICY_OPERATORS, RESIZE_OPERATORS,
    TENSOR_OPERATORS, TIMM_OPERATORS,    VIEW_OPERATORS,   WARP_OPERATORS,
};

static void release_entry(Entry *entry) {
    /* The last holder must see all that the others did with the operator. */
    if (atomic_fetch_sub_explicit(&entry->holders, 1, memory_order_acq_rel) > 1)
        return;
    if (entry->release)
        entry->release(entry->owner);
    free(entry);
}

const Operator *catalog_at(const Catalog *catalog, size_t position) {
    return catalog->entries[position]->op;
}

/* Where `name` is or would go. */
static size_t position_of(const Catalog *catalog, const char *name, bool *is_there) {
    size_t position = 0;
    while (position < catalog->count && strcmp(catalog_at(catalog, position)->name, name) < 0)
        position++;
    *is_there = position < catalog->count && strcmp(catalog_at(catalog, position)->name, name) == 0;
    return position;
}

const Operator *catalog_find(const Catalog *catalog, const char *name) {
    bool is_there;
    size_t position = position_of(catalog, name, &is_there);
    return is_there ? catalog_at(catalog, position) : NULL;
}

void catalog_release(Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        release_entry(catalog->entries[i]);
    free(catalog->entries);
    *catalog = (Catalog){0};
}

Catalog registry_catalog(Registry *registry) {
    pthread_mutex_lock(&registry->lock);
    const Catalog *table = &registry->table;
    Catalog copy = {must_calloc(table->count + 1, sizeof(Entry *)), table->count};
    for (size_t i = 0; i < table->count; i++) {
        copy.entries[i] = table->entries[i];
        atomic_fetch_add_explicit(&copy.entries[i]->holders, 1, memory_order_relaxed);
    }
    pthread_mutex_unlock(&registry->lock);
    return copy;
}

bool registry_register(Registry *registry, const Operator *op, void (*release)(void *owner),
                       void *owner, Error *error) {
    Entry *entry = NEW(Entry);
    *entry = (Entry){op, 1, release, owner};
    bool is_taken;
    pthread_mutex_lock(&registry->lock);
    Catalog *table = &registry->table;
    size_t position = position_of(table, op->name, &is_taken);
    if (!is_taken) {
        table->entries = must_realloc(table->entries, table->count + 1, sizeof(Entry *));
        Entry **place = &table->entries[position];
        memmove(place + 1, place, (table->count++ - position) * sizeof(Entry *));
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
    Entry *entry = NULL;
    bool is_there;
    pthread_mutex_lock(&registry->lock);
    Catalog *table = &registry->table;
    size_t position = position_of(table, name, &is_there);
    if (is_there) {
        Entry **place = &table->entries[position];
        entry = *place;
        memmove(place, place + 1, (--table->count - position) * sizeof(Entry *));
    }
    pthread_mutex_unlock(&registry->lock);
    if (entry) /* outside the lock, since it may unload a plug-in */
        release_entry(entry);
    return is_there;
}

Registry *registry_create(const Settings *settings, Error *error) {
    Registry *registry = NEW(Registry);
    pthread_mutex_init(&registry->lock, NULL);
    bool is_filled = true;
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
        for (const Operator *op = BUILT_IN[i]; is_filled && op->name; op++)
            is_filled = registry_register(registry, op, NULL, NULL, error);
    for (size_t i = 0; is_filled && i < settings->plugins.count; i++)
        is_filled = plugin_load(registry, settings->plugins.items[i], error);
    if (is_filled)
        return registry;
    registry_destroy(registry);
    return NULL;
}

void registry_destroy(Registry *registry) {
    if (!registry)
        return;
    catalog_release(&registry->table);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}
