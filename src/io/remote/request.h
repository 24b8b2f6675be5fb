/* One HTTP request for what a transfer still lacks: its address, signature, range and trust. */
#pragma once

#include "io/remote/hub.h"
#include "io/remote/libcurl.h"
#include "io/remote/network.h"
#include "io/remote/s3_address.h"
#include "io/remote/transfer.h"

/* The options that a handle keeps from one request to the next. */
typedef struct {
    bool is_s3, is_secure;
    const char *key, *region; /* that it signs with; NULL if it doesn't */
    const char *token;        /* the hub's, or NULL */
} RequestSetup;

/* Closed when zeroed. It stays in place while it is open. */
typedef struct {
    CURL *handle;
    struct curl_slist *headers;
    RequestSetup setup;
} Request;

/* What the requests of one client share. */
typedef struct {
    Libcurl curl;
    const curl_version_info_data *libcurl_version;
    S3Account account; /* loaded for the first s3:// URL */
    HubAccount hub;    /* likewise */
    Timeout timeout;   /* its network is never NULL */
    Network *own_network;
    Buffer idle; /* Request: closed ones, whose handles are used again */
    bool has_looked_for_bundle;
    const char *machine_bundle;
    Arena scratch;
} Requester;

bool requester_init(Requester *requester, Timeout timeout, Error *error);
void requester_free(Requester *requester);

/* `target`, if not NULL, is where the URL redirects to; it is asked without credentials, unless it
 * is on the hub's own host. Failures go to `transfer->error`. */
bool request_open(Request *request, Requester *requester, Transfer *transfer, const char *target);
void request_close(Request *request, Requester *requester);

/* What to add to a refusal by S3 or the hub; or NULL. */
const char *request_advice(const Requester *requester, const Transfer *transfer);

/* Fills `cause` for a request that libcurl ended with `code`. Returns whether waiting may help. */
bool request_explain(const Request *request, const Requester *requester, CURLcode code,
                     Error *cause);
