#include "io/remote/response.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/hash.h"
#include "base/text.h"

/* A version has a field for each of these, which is 0 where the answer lacks it. */
enum { SIZE_FIELD, ETAG_FIELD, DATE_FIELD, FIELD_BITS = 21, FIELD_MASK = (1 << FIELD_BITS) - 1 };

void response_reset(Response *response) {
    *response = (Response){.length = SIZE_UNKNOWN, .total = SIZE_UNKNOWN};
}

static inline bool header_is(Bytes line, const char *name, Bytes *value) {
    size_t size = strlen(name);
    if (line.size < size || (*line.data | ' ') != (*name | ' ') ||
        strncasecmp((const char *)line.data, name, size) != 0)
        return false;
    *value = text_trim(bytes_after(line, size));
    return true;
}

/* What follows the first `mark`; empty without one. */
static Bytes after(Bytes text, const char *mark) {
    const uint8_t *found = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    return found ? bytes_after(text, found - text.data + strlen(mark)) : (Bytes){0};
}

static uint64_t leading_number(Bytes text, uint64_t otherwise) {
    size_t digits = 0;
    uint64_t number = 0;
    for (; digits < text.size && isdigit(text.data[digits]); digits++)
        number = 10 * number + (text.data[digits] - '0');
    return digits && digits <= 18 ? number : otherwise;
}

/* A recipient must take all three forms. 0 for anything else. */
static time_t date_of(Bytes value) {
    static const char *const FORMS[] = {"%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a %b %d %T %Y"};
    char text[64];
    snprintf(text, sizeof text, "%.*s", BYTES_ARG(value));
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        struct tm parts = {0};
        if (strptime(text, FORMS[i], &parts))
            return timegm(&parts);
    }
    return 0;
}

/* Parsing takes a tenth of a request's work, so a date in the usual form is only copied. */
static void keep_date(Bytes value, char text[DATE_SIZE]) {
    if (value.size == DATE_SIZE - 1 && value.data[3] == ',') {
        memcpy(text, value.data, value.size);
        return;
    }
    time_t date = date_of(value);
    if (!date ||
        !strftime(text, DATE_SIZE, "%a, %d %b %Y %T GMT", gmtime_r(&date, &(struct tm){0})))
        memset(text, 0, DATE_SIZE);
}

/* Stores repeat whatever an upload said here, such as "utf-8" or "aws-chunked". */
static bool names_compression(Bytes value) {
    static const char *const CODINGS[] = {"gzip", "deflate", "br", "zstd"};
    for (size_t i = 0; i < COUNT_OF(CODINGS); i++) {
        if (text_ends_with(value, CODINGS[i]))
            return true;
    }
    return false;
}

/* The RateLimit field lists quotas, as in `"name";r=0;t=240`: what remains, and for how long. */
static uint64_t reset_of_spent_quota(Bytes value) {
    uint64_t seconds = leading_number(after(value, "reset="), 0);
    for (Bytes rest = after(value, "r=0"); rest.size; rest = after(rest, "r=0"))
        seconds = MAX(seconds, leading_number(after(rest, "t="), 0));
    return seconds;
}

static void take_refusal_header(Response *response, Bytes line) {
    Bytes value;
    if (header_is(line, "Retry-After:", &value)) {
        response->retry_after = leading_number(value, 0);
        response->retry_at = date_of(value);
    } else if (header_is(line, "RateLimit:", &value)) {
        response->limit_reset = MAX(response->limit_reset, reset_of_spent_quota(value));
    } else if (header_is(line, "RateLimit-Reset:", &value)) {
        response->limit_reset = leading_number(value, 0);
    } else if (header_is(line, "x-amz-bucket-region:", &value)) {
        snprintf(response->region, sizeof response->region, "%.*s", BYTES_ARG(value));
    } else if (header_is(line, "X-Error-Code:", &value)) {
        snprintf(response->hub_code, sizeof response->hub_code, "%.*s", BYTES_ARG(value));
    }
}

Bytes response_next_link(Bytes line) {
    Bytes rest;
    if (!header_is(line, "Link:", &rest))
        return (Bytes){0};
    for (rest = after(rest, "<"); after(rest, ">").size;) {
        Bytes about = after(rest, ">"), target = {rest.data, about.data - 1 - rest.data};
        rest = after(about, "<");
        about.size -= rest.size;
        if (after(about, "rel=\"next").size || after(about, "rel=nex").size)
            return target;
    }
    return (Bytes){0};
}

static void take_data_header(Response *response, Bytes line) {
    Bytes value;
    if (header_is(line, "Content-Length:", &value)) {
        response->length = leading_number(value, SIZE_UNKNOWN);
    } else if (header_is(line, "Content-Range:", &value) && response->status == STATUS_PARTIAL) {
        response->position = leading_number(after(value, " "), SIZE_UNKNOWN);
        response->total = leading_number(after(value, "/"), SIZE_UNKNOWN);
    } else if (header_is(line, "Content-Encoding:", &value)) {
        response->is_compressed |= names_compression(value);
    } else if (header_is(line, "ETag:", &value)) {
        response->has_weak_etag = header_is(value, "W/", &value);
        response->etag = hash_bytes(value.data, value.size, 0);
    } else if (header_is(line, "Last-Modified:", &value)) {
        keep_date(value, response->modified);
    }
}

void response_take_header(Response *response, Bytes line) {
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    Bytes value;
    if (response->is_accepted)
        return; /* a trailer */
    if (header_is(line, "HTTP/", &value)) {
        response_reset(response); /* a redirect may have come before */
        response->status = (int)MIN(leading_number(after(value, " "), 0), 999);
        response->position = response->status == STATUS_PARTIAL ? SIZE_UNKNOWN : 0;
    } else if (header_is(line, "Date:", &value)) {
        keep_date(value, response->sent);
    } else if (response_brings_data(response)) {
        take_data_header(response, line);
    } else {
        take_refusal_header(response, line);
    }
}

bool response_take_complaint(Response *response, Bytes bytes) {
    size_t held = strlen(response->complaint), room = sizeof response->complaint - 1 - held;
    memcpy(response->complaint + held, bytes.data, MIN(bytes.size, room));
    return bytes.size <= room;
}

bool response_brings_data(const Response *response) {
    return response->status == 200 || response->status == 203 || response->status == STATUS_PARTIAL;
}

/* Its own dates are measured on its own clock. */
static time_t server_time(const Response *response) {
    time_t sent = date_of(bytes_of_text(response->sent));
    return sent ? sent : time(NULL);
}

double response_wait(const Response *response) {
    if (response->retry_at)
        return MAX(difftime(response->retry_at, server_time(response)), 0.0);
    bool is_limited = !response->retry_after && response->status == STATUS_TOO_MANY_REQUESTS;
    return (double)(is_limited ? response->limit_reset : response->retry_after);
}

Bytes response_s3_detail(const Response *response, const char *element) {
    char tag[32];
    snprintf(tag, sizeof tag, "<%s>", element);
    Bytes rest = after(bytes_of_text(response->complaint), tag);
    size_t size = 0;
    while (size < MIN(rest.size, 48) && (isalnum(rest.data[size]) || rest.data[size] == '-'))
        size++;
    return size < rest.size && rest.data[size] == '<' ? (Bytes){rest.data, size}
                                                      : bytes_of_text("");
}

static uint64_t make_field(int field, bool is_known, uint64_t value) {
    return is_known ? (1 + hash_bytes(&value, sizeof value, 0) % FIELD_MASK) << field * FIELD_BITS
                    : 0;
}

static uint64_t field_of(uint64_t version, int field) {
    return version >> field * FIELD_BITS & FIELD_MASK;
}

uint64_t response_version(const Response *response, uint64_t total) {
    return UINT64_C(1) << 63 | make_field(SIZE_FIELD, total != SIZE_UNKNOWN, total) |
           make_field(ETAG_FIELD, response->etag, response->etag) |
           make_field(DATE_FIELD, *response->modified,
                      hash_bytes(response->modified, DATE_SIZE, 0));
}

static bool fields_agree(uint64_t first, uint64_t second, int field) {
    return !field_of(first, field) || !field_of(second, field) ||
           field_of(first, field) == field_of(second, field);
}

/* Mirrors of one object may differ in their dates, so the ETag decides where both have one. */
bool versions_agree(uint64_t first, uint64_t second) {
    bool have_etags = field_of(first, ETAG_FIELD) && field_of(second, ETAG_FIELD);
    return fields_agree(first, second, SIZE_FIELD) &&
           fields_agree(first, second, have_etags ? ETAG_FIELD : DATE_FIELD);
}

bool version_has_size(uint64_t version) {
    return field_of(version, SIZE_FIELD) != 0;
}

/* An object may change again within the second of its date, of which servers also make ETags. */
uint64_t response_validator(const Response *response) {
    time_t modified = date_of(bytes_of_text(response->modified));
    if (modified && modified >= server_time(response))
        return 0;
    return response->etag && !response->has_weak_etag ? response->etag : (uint64_t)modified;
}
