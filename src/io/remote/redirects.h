/* Where each URL that is read in ranges has redirected to. Hubs limit how often they redirect, so
 * one request finds the target, and the others go straight there. */
#pragma once

#include "base/name_table.h"

typedef struct {
    char *target;       /* NULL where there is none */
    bool is_known;      /* the URL has answered, and its target has not failed since */
    double known_by;    /* while it isn't: until when the first request is waited for; or 0 */
    uint32_t serial;    /* of the target */
    int unused_targets; /* in a row, that failed before they served any request */
} Redirect;

/* Empty when zeroed. */
typedef struct {
    NameTable urls;
    Buffer items; /* Redirect */
} Redirects;

/* Made on first need. It stays in place until the next call. */
Redirect *redirects_find(Redirects *redirects, const char *url);
void redirects_free(Redirects *redirects);

/* `target` is NULL for a URL that answered itself. */
void redirect_learn(Redirect *redirect, const char *target);
/* After a request to the target that had this serial. One that fails is forgotten. */
void redirect_report(Redirect *redirect, uint32_t serial, bool has_served);

/* The latest target of each URL, for all clients of a process, so that a file that is opened again
 * costs no redirect. Thread-safe. */
typedef struct SharedTargets SharedTargets;

SharedTargets *shared_targets_create(void);
void shared_targets_destroy(SharedTargets *shared);
void shared_targets_tell(SharedTargets *shared, const char *url, const char *target);
/* Gives a redirect that has never had a target the shared one, if there is any. */
void shared_targets_lend(SharedTargets *shared, const char *url, Redirect *redirect);
