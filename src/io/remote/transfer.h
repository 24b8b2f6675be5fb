/* A run of an object's bytes on its way into memory, over as many requests as that takes. This part
 * judges what a server answers. Errors give the cause alone, and are never ERROR_DATA. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define SIZE_UNKNOWN UINT64_MAX

typedef struct {
    const char *url;
    const char *s3_query; /* asks the URL's bucket this instead, in canonical form */
    uint64_t offset;
    uint64_t size;    /* SIZE_UNKNOWN for all the rest; the object may end sooner */
    uint64_t version; /* that the object must have; 0 for any */
    uint64_t limit;   /* on the bytes that are taken; 0 for none */
    bool runs_on;     /* past `size`, to the end, if the server has no ranges */
    Buffer *out;      /* is appended to */
} HttpRange;

/* What the server said to the latest request. */
typedef struct {
    int status;
    uint64_t position;      /* in the object, of the next byte of the body */
    uint64_t length, total; /* of the body and of the object, or SIZE_UNKNOWN */
    uint64_t etag, date;    /* hashes; 0 without the header */
    uint64_t retry_after;   /* seconds */
    bool is_accepted;
    char region[64];
    char complaint[512]; /* the start of a refusal's body */
} Response;

typedef struct {
    HttpRange range;
    Response response;
    uint64_t received;
    /* Known once an answer has been accepted. */
    bool has_ranges;
    uint64_t total; /* or SIZE_UNKNOWN */
    Error error;    /* of a failure that no retry can mend */
} Transfer;

/* Each request starts with this, and asks for the bytes from `range.offset + received`. */
void transfer_expect_response(Transfer *transfer);
void transfer_take_header(Transfer *transfer, Bytes line);
/* False when the request should end: it has failed, or brings more than is wanted. */
bool transfer_take_body(Transfer *transfer, Bytes bytes);

/* After a request: whether all has come. `ended_cleanly` is HTTP's opinion. */
bool transfer_settle(Transfer *transfer, bool ended_cleanly);

/* Fills `cause` from a status that is no success, and returns whether waiting may help. */
bool transfer_explain_status(const Transfer *transfer, Error *cause);
