#include "io/remote/redirects.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

/* A target that is good for one request, or needs the URL's password, isn't worth remembering. */
enum { MOST_UNUSED_TARGETS = 2 };

Redirect *redirects_find(Redirects *redirects, const char *url) {
    size_t count = redirects->urls.count;
    size_t number = name_table_add(&redirects->urls, bytes_of_text(url));
    if (number == count)
        buffer_append(&redirects->items, &(Redirect){0}, sizeof(Redirect));
    return (Redirect *)redirects->items.data + number;
}

void redirects_free(Redirects *redirects) {
    for (size_t i = 0; i < redirects->urls.count; i++)
        free(((Redirect *)redirects->items.data)[i].target);
    buffer_free(&redirects->items);
    name_table_free(&redirects->urls);
}

void redirect_learn(Redirect *redirect, const char *target) {
    redirect->is_known = true;
    if (!target || redirect->target || redirect->unused_targets >= MOST_UNUSED_TARGETS)
        return;
    redirect->target = must_strdup(target);
    redirect->serial++;
    redirect->unused_targets++;
}

void redirect_report(Redirect *redirect, uint32_t serial, bool has_served) {
    if (has_served) {
        redirect->unused_targets = 0;
    } else if (redirect->target && serial == redirect->serial) {
        free(redirect->target);
        *redirect = (Redirect){.serial = serial, .unused_targets = redirect->unused_targets};
    }
}

struct SharedTargets {
    pthread_mutex_t lock;
    Redirects known;
};

SharedTargets *shared_targets_create(void) {
    SharedTargets *shared = NEW(SharedTargets);
    pthread_mutex_init(&shared->lock, NULL);
    return shared;
}

void shared_targets_destroy(SharedTargets *shared) {
    redirects_free(&shared->known);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

void shared_targets_tell(SharedTargets *shared, const char *url, const char *target) {
    pthread_mutex_lock(&shared->lock);
    Redirect *known = redirects_find(&shared->known, url);
    free(known->target);
    known->target = must_strdup(target);
    pthread_mutex_unlock(&shared->lock);
}

/* That it may have expired since says nothing of the next one. */
void shared_targets_lend(SharedTargets *shared, const char *url, Redirect *redirect) {
    if (redirect->serial)
        return;
    pthread_mutex_lock(&shared->lock);
    const char *target = redirects_find(&shared->known, url)->target;
    if (target)
        *redirect = (Redirect){must_strdup(target), .is_known = true, .serial = 1};
    pthread_mutex_unlock(&shared->lock);
}
