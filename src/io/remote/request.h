/* One HTTP request for what a transfer still lacks: its address, signature, range and trust. */
#pragma once

#include "io/remote/libcurl.h"
#include "io/remote/s3_account.h"
#include "io/remote/transfer.h"

/* Closed when zeroed. It stays in place while it is open. */
typedef struct {
    CURL *handle;
    struct curl_slist *headers;
} Request;

/* What the requests of one client share. */
typedef struct {
    Libcurl curl;
    S3Account account; /* loaded for the first s3:// URL */
    Arena scratch;
} Requester;

/* `detour`, if not NULL, is where S3 has redirected to; it is asked without credentials. Failures
 * go to `transfer->error`. */
bool request_open(Request *request, Requester *requester, Transfer *transfer, const char *detour);
void request_close(Request *request, const Requester *requester);

/* Fills `cause` for a request that libcurl ended with `code`. Returns whether waiting may help. */
bool request_explain(const Request *request, const Requester *requester, CURLcode code,
                     Error *cause);
