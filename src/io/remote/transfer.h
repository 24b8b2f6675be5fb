/* A run of an object's bytes on its way into memory, over as many requests as that takes. This part
 * judges what a server answers. Errors give the cause alone, and are never ERROR_DATA. */
#pragma once

#include "base/error.h"
#include "io/remote/disk_cache.h"
#include "io/remote/response.h"

typedef struct {
    const char *url;
    const char *listing_query; /* asks the URL's bucket this instead, in canonical form; or its
                             folder on the hub */
    const char *address;       /* where to ask in the URL's place, as for a further page; or NULL */
    uint64_t offset;
    uint64_t size;      /* SIZE_UNKNOWN for all the rest; the object may end sooner */
    uint64_t version;   /* that the object must have; 0 for any */
    uint64_t limit;     /* on the bytes that are taken; 0 for none */
    bool runs_on;       /* past `size`, to the end, if the server has no ranges */
    bool decodes;       /* undoes a Content-Encoding, which takes the whole object */
    bool is_alone;      /* no other range of the object is likely to follow */
    Buffer *next_page;  /* optional: gets the address of that link */
    const char *advice; /* for a refusal, in place of the usual; or NULL */
    Buffer *out;        /* is appended to */
} HttpRange;

typedef struct {
    HttpRange range;
    Response response;
    uint64_t received;
    bool is_decoding; /* libcurl undoes the coding, so every request is for all of the object */
    /* Known once an answer has been accepted. */
    bool has_ranges;
    uint64_t total; /* or SIZE_UNKNOWN */
    Error error;    /* of a failure that no retry can mend */
} Transfer;

/* Each request starts with response_reset, and asks for the bytes from `range.offset + received`.
 */

/* Whether the answer was turned down, to be asked for again with `is_decoding`. */
bool transfer_needs_decoding(const Transfer *transfer);
/* False when the request should end: it has failed, or brings more than is wanted. */
bool transfer_take_body(Transfer *transfer, Bytes bytes);

/* After a request: whether all has come. `ended_cleanly` is HTTP's opinion. */
bool transfer_settle(Transfer *transfer, bool ended_cleanly);

/* Once an answer has been accepted. */
CacheProof transfer_proof(const Transfer *transfer);

/* Fills `cause` from a status that is no success, and returns whether waiting may help. */
bool transfer_explain_status(const Transfer *transfer, Error *cause);
