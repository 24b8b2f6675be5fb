#include "io/remote/client.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/url.h"
#include "io/remote/connections.h"
#include "io/remote/redirects.h"

enum { BUSY_TICK_MS = 50, IDLE_TICK_MS = 10000, MOST_S3_REDIRECTS = 2, MOST_HUB_REDIRECTS = 10 };

/* In seconds. A pause and the wait for a silent server both double while nothing arrives. */
static const double FIRST_PAUSE = 0.02, LONGEST_PAUSE = 5, FIRST_SILENCE = 5, NOTICE_AFTER = 10;

/* How long, and how often, requests wait to learn whether their URL redirects. */
static const double REDIRECT_WAIT = 1, REDIRECT_POLL = 0.002;

/* Giving up before --timeout lets the cause be told, where the watchdog knows only of a delay. */
static const double SHARE_OF_TIMEOUT = 0.85;

struct Client {
    Requester requester;
    Connections *connections;
    const _Atomic bool *cancel;
    double retry_seconds; /* seconds without progress */
    double now;
    double hurry_until; /* after giving up on one download, so that the run's end isn't delayed */
    double quiet_until; /* as a server has asked */
    uint64_t last_tick;
    bool has_warned;
    bool expects_coding; /* since a whole object came compressed */
    Redirects redirects;
    Download *downloads;
};

Client *client_create(Timeout timeout, Error *error) {
    Client *client = NEW(Client);
    client->cancel = timeout.cancel;
    client->retry_seconds = timeout.seconds > 0 ? timeout.seconds * SHARE_OF_TIMEOUT : INFINITY;
    client->last_tick = clock_now();
    timeout.seconds *= SHARE_OF_TIMEOUT;
    if (requester_init(&client->requester, timeout, error) &&
        (client->connections = connections_create(&client->requester.curl, error)))
        return client;
    requester_free(&client->requester);
    free(client);
    return NULL;
}

void client_destroy(Client *client) {
    if (!client)
        return;
    while (client->downloads)
        client_cancel(client, client->downloads);
    connections_destroy(client->connections);
    requester_free(&client->requester);
    redirects_free(&client->redirects);
    free(client);
}

static void drop_request(Client *client, Download *download) {
    if (!download->request.handle)
        return;
    connections_remove(client->connections, download->request.handle);
    request_close(&download->request, &client->requester);
}

void client_cancel(Client *client, Download *download) {
    drop_request(client, download);
    Download **link = &client->downloads;
    while (*link && *link != download)
        link = &(*link)->next;
    if (*link)
        *link = download->next;
    download->is_done = true;
}

static void start_over(Transfer *transfer) {
    transfer->range.out->size -= transfer->received;
    transfer->received = transfer->range.version = 0;
}

static void send_request(Client *client, Download *download, const char *target) {
    Transfer *transfer = &download->transfer;
    if (transfer->range.listing_query) /* an answer that is made afresh can't be resumed */
        start_over(transfer);
    download->activity_time = client->now;
    download->seen_position = 0;
    download->received_before = transfer->received;
    download->has_noted_redirect = false;
    download->is_s3_target = target && url_is_store(bytes_of_text(transfer->range.url));
    if (!request_open(&download->request, &client->requester, transfer, target)) {
        client_cancel(client, download);
        return;
    }
    client->requester.curl.easy_setopt(download->request.handle, CURLOPT_PRIVATE, download);
    connections_add(client->connections, download->request.handle);
}

/* NULL for an object that is read whole, and so not soon again. */
static Redirect *redirect_of(Client *client, const Download *download) {
    const HttpRange *range = &download->transfer.range;
    return !range->is_alone && (range->size != SIZE_UNKNOWN || range->runs_on)
               ? redirects_find(&client->redirects, range->url)
               : NULL;
}

static void send_when_allowed(Client *client, Download *download) {
    drop_request(client, download);
    download->retry_time = client->quiet_until;
    if (client->now < client->quiet_until)
        return;
    Redirect *redirect = redirect_of(client, download);
    const char *url = download->transfer.range.url;
    if (redirect && url_is_hub(bytes_of_text(url)))
        shared_targets_lend(client->requester.timeout.network->targets, url, redirect);
    download->hub_redirects = 0;
    if (redirect && !redirect->is_known) {
        download->retry_time = client->now + REDIRECT_POLL;
        if (client->now < redirect->known_by)
            return;
        if (redirect->known_by == 0)
            redirect->known_by = client->now + fmin(REDIRECT_WAIT, client->retry_seconds / 8);
    }
    const char *target = redirect ? redirect->target : NULL;
    download->target_serial = target ? redirect->serial : 0;
    send_request(client, download, target);
}

void client_start(Client *client, Download *download, const HttpRange *range) {
    *download = (Download){
        .transfer = {.range = *range, .is_decoding = range->decodes && client->expects_coding},
        .next = client->downloads,
        .progress_time = client->now};
    client->downloads = download;
    send_when_allowed(client, download);
}

/* Where the request was answered, if that isn't its URL. */
static const char *final_target(const Client *client, const Download *download) {
    const Libcurl *curl = &client->requester.curl;
    long count = 0;
    const char *target = NULL;
    curl->easy_getinfo(download->request.handle, CURLINFO_REDIRECT_COUNT, &count);
    if (count || download->is_s3_target)
        curl->easy_getinfo(download->request.handle, CURLINFO_EFFECTIVE_URL, &target);
    return target;
}

/* Once for a request: when it brings data, or else when it ends. */
static void note_redirect(Client *client, Download *download) {
    Redirect *redirect = download->has_noted_redirect ? NULL : redirect_of(client, download);
    bool has_served = download->transfer.response.is_accepted;
    download->has_noted_redirect = true;
    if (!redirect)
        return;
    if (download->target_serial) {
        redirect_report(redirect, download->target_serial, has_served);
        return;
    }
    const char *url = download->transfer.range.url;
    const char *target = has_served ? final_target(client, download) : NULL;
    redirect_learn(redirect, target);
    if (target && url_is_hub(bytes_of_text(url)))
        shared_targets_tell(client->requester.timeout.network->targets, url, target);
}

static void note_progress(Client *client, Download *download) {
    const Transfer *transfer = &download->transfer;
    if (transfer->response.is_accepted && download->request.handle)
        note_redirect(client, download);
    if (transfer->response.position != download->seen_position)
        download->activity_time = client->now;
    download->seen_position = transfer->response.position;
    if (transfer->received <= download->seen_received)
        return;
    download->seen_received = transfer->received;
    download->progress_time = client->now;
    download->failures = download->stalls = 0;
    download->has_renewed_keys = false;
}

static void fail(Client *client, Download *download, const Error *cause) {
    download->transfer.error = *cause;
    client_cancel(client, download);
}

static void retry_later(Client *client, Download *download, Error *cause) {
    drop_request(client, download);
    double waited = client->now - download->progress_time;
    double pause = fmin(ldexp(FIRST_PAUSE, download->failures++),
                        fmin(LONGEST_PAUSE, client->retry_seconds / 8));
    /* Spread out, so that all ranks don't come back at once. */
    pause *= 0.5 + (double)(random_mix(clock_now()) % 1024) / 2048;
    /* A wait that is too long ends early, with time for one last try. */
    double asked =
        fmin(response_wait(&download->transfer.response), client->retry_seconds * 7 / 8 - waited);
    client->quiet_until = fmax(client->quiet_until, client->now + asked);
    pause = fmax(pause, asked);
    download->retry_time = client->now + pause;
    download->s3_redirects = 0;
    if (waited + pause >= client->retry_seconds)
        client->hurry_until = client->now + client->retry_seconds;
    if (client->now < client->hurry_until) {
        error_set(cause, ERROR_SYSTEM, "%s; gave up retrying; check the server, or raise --timeout",
                  cause->message);
        fail(client, download, cause);
    } else if (waited + asked > NOTICE_AFTER && !client->has_warned) {
        client->has_warned = true;
        notice("%s: %s; still trying", download->transfer.range.url, cause->message);
    }
}

/* A copy of where the server points to, unless that leaves TLS. */
static char *redirect_target(const Client *client, const Download *download) {
    const char *from = NULL, *to = NULL;
    client->requester.curl.easy_getinfo(download->request.handle, CURLINFO_EFFECTIVE_URL, &from);
    client->requester.curl.easy_getinfo(download->request.handle, CURLINFO_REDIRECT_URL, &to);
    bool is_safe =
        from && to && (url_is_https(bytes_of_text(to)) || !url_is_https(bytes_of_text(from)));
    return is_safe ? must_strdup(to) : NULL;
}

/* S3 may name the bucket's region, redirect, or refuse keys that have since been renewed. Returns
 * whether that led to a new request. */
static bool ask_s3_again(Client *client, Download *download) {
    const Response *response = &download->transfer.response;
    S3Account *account = &client->requester.account;
    bool is_refused = response->status == 400 || response->status == 403;
    bool is_moved = response->status / 100 == 3;
    char *target = NULL;
    Bytes region = *response->region ? bytes_of_text(response->region)
                                     : response_s3_detail(response, "Region");
    if ((is_moved || is_refused) && region.size && !download->s3_redirects) {
        s3_account_move(account, download->transfer.range.url, region);
        download->s3_redirects++;
    } else if (is_moved && download->s3_redirects < MOST_S3_REDIRECTS &&
               (target = redirect_target(client, download))) {
        download->s3_redirects++;
    } else if (is_refused && !download->has_renewed_keys) {
        download->has_renewed_keys = true;
        if (!bytes_are(response_s3_detail(response, "Code"), "AccessDenied"))
            key_process_distrust(client->requester.timeout.network->keys,
                                 download->request.setup.key);
        s3_account_load(account, &(Error){0}); /* the request reports a failure */
    } else {
        return false;
    }
    drop_request(client, download);
    send_request(client, download, target);
    free(target);
    return true;
}

/* A request with a token follows no redirect by itself. Returns whether there is a new one. */
static bool follow_hub(Client *client, Download *download) {
    if (!download->request.setup.token || download->transfer.response.status / 100 != 3 ||
        download->hub_redirects++ == MOST_HUB_REDIRECTS)
        return false;
    char *target = redirect_target(client, download);
    if (!target)
        return false;
    drop_request(client, download);
    send_request(client, download, target);
    free(target);
    return true;
}

/* Whether the next request may go out at once, since this one has not failed. */
static bool prepare_sequel(Client *client, Download *download, CURLcode code) {
    Transfer *transfer = &download->transfer;
    if (transfer_needs_decoding(transfer)) {
        transfer->is_decoding = client->expects_coding = true;
        return true;
    }
    if (code == CURLE_BAD_CONTENT_ENCODING && transfer->is_decoding) { /* the header is wrong */
        start_over(transfer);
        transfer->range.decodes = transfer->is_decoding = client->expects_coding = false;
        return true;
    }
    /* A server may send less than a whole range, and a redirect's target may expire. */
    if (transfer->response.is_accepted)
        return code == CURLE_OK && transfer->received > download->received_before;
    return download->target_serial && transfer->response.status / 100 == 4 &&
           transfer->response.status != STATUS_TOO_MANY_REQUESTS;
}

static void conclude(Client *client, Download *download, CURLcode code) {
    Transfer *transfer = &download->transfer;
    if (follow_hub(client, download))
        return;
    bool is_whole = transfer_settle(transfer, code == CURLE_OK);
    note_progress(client, download);
    note_redirect(client, download);
    if (is_whole || transfer->error.kind != ERROR_NONE) {
        client_cancel(client, download);
        return;
    }
    if (prepare_sequel(client, download, code)) {
        send_when_allowed(client, download);
        return;
    }
    if (url_is_s3(bytes_of_text(transfer->range.url)) && ask_s3_again(client, download))
        return;
    Error cause;
    int status = transfer->response.status;
    transfer->range.advice = request_advice(&client->requester, transfer) ?: transfer->range.advice;
    bool has_answered = code == CURLE_OK || code == CURLE_WRITE_ERROR;
    if (has_answered && status && !transfer->response.is_accepted
            ? transfer_explain_status(transfer, &cause)
            : request_explain(&download->request, &client->requester, code, &cause)) {
        download->usual_cause = cause;
        retry_later(client, download, &cause);
    } else {
        fail(client, download, &cause);
    }
}

static bool has_stalled(const Client *client, const Download *download) {
    double silence = client->now - download->activity_time;
    double allowed = ldexp(fmin(FIRST_SILENCE, client->retry_seconds / 8), download->stalls);
    bool is_overdue = client->now - download->progress_time > client->retry_seconds ||
                      client->now < client->hurry_until;
    return silence > (is_overdue ? fmin(allowed, client->retry_seconds / 16) : allowed);
}

static void attend(Client *client, Download *download) {
    Error cause;
    if (client->cancel && *client->cancel) {
        error_set(&cause, ERROR_SYSTEM, "reading was cancelled");
        fail(client, download, &cause);
    } else if (!download->request.handle) {
        if (client->now >= download->retry_time)
            send_when_allowed(client, download);
    } else if (has_stalled(client, download)) {
        note_redirect(client, download);
        /* The last try gets so little time that its stall says less than the failures before it. */
        if (download->failures > 2 * download->stalls++)
            cause = download->usual_cause;
        else
            error_set(&cause, ERROR_SYSTEM, "timeout: the server stalled");
        retry_later(client, download, &cause);
    }
}

static int tick_ms(const Client *client) {
    double wait_ms = client->downloads ? BUSY_TICK_MS : IDLE_TICK_MS;
    for (const Download *download = client->downloads; download; download = download->next) {
        if (!download->request.handle)
            wait_ms = fmin(wait_ms, (download->retry_time - client->now) * 1000);
    }
    return (int)ceil(fmax(wait_ms, 0));
}

void client_work(Client *client) {
    connections_work(client->connections, tick_ms(client));
    /* Time in which the process was stopped, or nobody asked for data, isn't the server's. */
    client->now += fmin(clock_seconds_since(client->last_tick), 2e-3 * BUSY_TICK_MS);
    client->last_tick = clock_now();
    CURLcode code;
    for (CURL *ended; (ended = connections_take_ended(client->connections, &code));) {
        char *download;
        client->requester.curl.easy_getinfo(ended, CURLINFO_PRIVATE, &download);
        conclude(client, (Download *)download, code);
    }
    for (Download *download = client->downloads, *next; download; download = next) {
        next = download->next;
        note_progress(client, download);
        attend(client, download);
    }
}

void client_wake(Client *client) {
    connections_wake(client->connections);
}
