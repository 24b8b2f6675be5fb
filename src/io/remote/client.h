/* Carries transfers through. A broken connection, a stall, a 5xx or a 429 is retried, with
 * back-off, from the byte where it stopped. A rate limit holds back all requests. It moves only
 * inside client_work, and is for one thread at a time, but for client_wake. None may be open across
 * a fork. */
#pragma once

#include "io/remote/request.h"
#include "io/timeout.h"

typedef struct Download Download;

/* Stays in place from client_start until it is done or cancelled. */
struct Download {
    Transfer transfer;
    bool is_done; /* it has failed if `transfer.error` is set */

    /* The client's own. Times are on its clock, in seconds. */
    Download *next;
    Request request;
    double progress_time, activity_time, retry_time;
    uint64_t seen_received, seen_position;
    int failures, stalls;                  /* since the last progress */
    Error usual_cause;                     /* of the latest failure that was no stall */
    int s3_redirects;                      /* since the last failure */
    uint64_t received_before;              /* the latest request */
    uint32_t target_serial;                /* of the remembered redirect that it went to, or 0 */
    int hub_redirects;                     /* of the latest try */
    bool has_noted_redirect, is_s3_target; /* or the hub's */
    bool has_renewed_keys;
};

typedef struct Client Client;

Client *client_create(Timeout timeout, Error *error);
/* Cancels what is not done. */
void client_destroy(Client *client);

void client_start(Client *client, Download *download, const HttpRange *range);
void client_cancel(Client *client, Download *download);

/* Waits a short while at most, until something happens. */
void client_work(Client *client);
void client_wake(Client *client);
