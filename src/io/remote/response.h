/* What a server said to one request, as RFC 9110 reads it. */
#pragma once

#include <time.h>

#include "base/bytes.h"

#define SIZE_UNKNOWN UINT64_MAX

enum { STATUS_PARTIAL = 206, STATUS_BAD_RANGE = 416, STATUS_TOO_MANY_REQUESTS = 429 };

enum { DATE_SIZE = sizeof "Sun, 06 Nov 1994 08:49:37 GMT" };

typedef struct {
    int status;
    uint64_t position;                         /* in the object, of the next byte of the body */
    uint64_t length, total;                    /* of the body and of the object, or SIZE_UNKNOWN */
    uint64_t etag;                             /* a hash; 0 without the header */
    char sent[DATE_SIZE], modified[DATE_SIZE]; /* in the usual form, or empty; seldom parsed */
    time_t retry_at;                           /* or 0 */
    uint64_t retry_after, limit_reset;         /* seconds */
    bool has_weak_etag;
    bool is_compressed; /* by its Content-Encoding */
    bool is_accepted;
    char region[64], hub_code[24];
    char complaint[512]; /* the start of a refusal's body */
} Response;

void response_reset(Response *response);
void response_take_header(Response *response, Bytes line);
/* The target of the link with rel="next", if `line` is a Link header that has one; or empty. */
Bytes response_next_link(Bytes line);
/* Keeps the start of a refusal's body. False once there is no more room. */
bool response_take_complaint(Response *response, Bytes bytes);

bool response_brings_data(const Response *response);
/* The seconds that the server asks to be left alone for, or 0. */
double response_wait(const Response *response);
/* The text of an element of S3's error document, such as "Code", if it is one plain word. */
Bytes response_s3_detail(const Response *response, const char *element);

/* Never 0. Answers may lack a validator or the size, so compare two with versions_agree. */
uint64_t response_version(const Response *response, uint64_t total);
bool versions_agree(uint64_t first, uint64_t second);
bool version_has_size(uint64_t version);
/* A hash that any later change of the object will change; 0 where the server doesn't promise that.
 */
uint64_t response_validator(const Response *response);
