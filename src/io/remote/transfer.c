#include "io/remote/transfer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/hash.h"
#include "base/text.h"
#include "io/file.h"

enum { STATUS_WHOLE = 200, STATUS_PARTIAL = 206, STATUS_BAD_RANGE = 416 };

void transfer_expect_response(Transfer *transfer) {
    transfer->response = (Response){.length = SIZE_UNKNOWN, .total = SIZE_UNKNOWN};
}

static bool header_is(Bytes line, const char *name, Bytes *value) {
    size_t size = strlen(name);
    if (line.size < size || strncasecmp((const char *)line.data, name, size) != 0)
        return false;
    *value = text_trim(bytes_after(line, size));
    return true;
}

/* The number that follows the first `mark`, or that `text` starts with if `mark` is 0. */
static uint64_t number_after(Bytes text, char mark, uint64_t otherwise) {
    const uint8_t *found = mark && text.size ? memchr(text.data, mark, text.size) : NULL;
    if (mark && !found)
        return otherwise;
    text = bytes_after(text, found ? found + 1 - text.data : 0);
    size_t digits = 0;
    while (digits < text.size && isdigit(text.data[digits]))
        digits++;
    int64_t number;
    return text_to_integer((Bytes){text.data, digits}, &number) ? (uint64_t)number : otherwise;
}

void transfer_take_header(Transfer *transfer, Bytes line) {
    Response *response = &transfer->response;
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    Bytes value;
    if (response->is_accepted)
        return; /* a trailer */
    if (header_is(line, "HTTP/", &value)) {
        transfer_expect_response(transfer); /* a redirect may have come before */
        response->status = (int)MIN(number_after(value, ' ', 0), 999);
    } else if (header_is(line, "Content-Length:", &value)) {
        response->length = number_after(value, 0, SIZE_UNKNOWN);
    } else if (header_is(line, "Content-Range:", &value) && response->status != STATUS_WHOLE) {
        response->position = number_after(value, ' ', SIZE_UNKNOWN);
        response->total = number_after(value, '/', SIZE_UNKNOWN);
    } else if (header_is(line, "ETag:", &value)) {
        response->etag = hash_bytes(value.data, value.size, 0);
    } else if (header_is(line, "Last-Modified:", &value)) {
        response->date = hash_bytes(value.data, value.size, 0);
    } else if (header_is(line, "Retry-After:", &value)) {
        response->retry_after = number_after(value, 0, 0);
    } else if (header_is(line, "x-amz-bucket-region:", &value)) {
        snprintf(response->region, sizeof response->region, "%.*s", BYTES_ARG(value));
    }
}

static bool brings_data(const Response *response) {
    return response->status == STATUS_WHOLE || response->status == STATUS_PARTIAL;
}

static bool fail_changed(Transfer *transfer) {
    return FAIL(&transfer->error, ERROR_SYSTEM, FILE_HAS_CHANGED);
}

static uint64_t next_offset(const Transfer *transfer) {
    return transfer->range.offset + transfer->received;
}

static bool accept_response(Transfer *transfer) {
    Response *response = &transfer->response;
    HttpRange *range = &transfer->range;
    if (response->is_accepted)
        return true;
    bool is_partial = response->status == STATUS_PARTIAL;
    uint64_t total = is_partial ? response->total : response->length;
    if (is_partial && (total == SIZE_UNKNOWN || response->position > next_offset(transfer)))
        return FAIL(&transfer->error, ERROR_SYSTEM,
                    "the server sent another range than was asked for; read it through pipe:");
    uint64_t validator = response->etag ? response->etag : response->date;
    uint64_t version = hash_bytes(&total, sizeof total, validator) | 1;
    if (range->version && range->version != version)
        return fail_changed(transfer);
    range->version = version;
    if (!is_partial && range->runs_on)
        range->size = SIZE_UNKNOWN;
    transfer->has_ranges = is_partial;
    transfer->total = total;
    response->is_accepted = true;
    return true;
}

bool transfer_take_body(Transfer *transfer, Bytes bytes) {
    Response *response = &transfer->response;
    const HttpRange *range = &transfer->range;
    if (!brings_data(response)) {
        size_t held = strlen(response->complaint), room = sizeof response->complaint - 1 - held;
        memcpy(response->complaint + held, bytes.data, MIN(bytes.size, room));
        return bytes.size <= room;
    }
    if (!accept_response(transfer))
        return false;
    /* A server without ranges starts over, with bytes that are here already. */
    Bytes fresh = bytes_after(bytes, next_offset(transfer) - response->position);
    response->position += bytes.size;
    size_t taken = MIN(fresh.size, range->size - transfer->received);
    if (range->limit && transfer->received + taken > range->limit)
        return FAIL(&transfer->error, ERROR_SYSTEM, "larger than the limit of %" PRIu64 " bytes",
                    range->limit);
    buffer_append(range->out, fresh.data, taken);
    transfer->received += taken;
    return taken == fresh.size;
}

/* No range fits an empty object. Any other range was inside the object when it was asked for. */
static bool settle_bad_range(Transfer *transfer) {
    if (next_offset(transfer) > 0 || transfer->range.version)
        return fail_changed(transfer);
    transfer->has_ranges = true;
    transfer->total = 0;
    return true;
}

bool transfer_settle(Transfer *transfer, bool ended_cleanly) {
    const Response *response = &transfer->response;
    if (response->status == STATUS_BAD_RANGE)
        return settle_bad_range(transfer);
    if (ended_cleanly && brings_data(response))
        accept_response(transfer);
    if (!response->is_accepted || transfer->error.kind != ERROR_NONE)
        return false;
    if (transfer->received == transfer->range.size)
        return true;
    if (transfer->total == SIZE_UNKNOWN)
        return ended_cleanly && response->position >= next_offset(transfer);
    return next_offset(transfer) >= transfer->total;
}

bool transfer_explain_status(const Transfer *transfer, Error *cause) {
    static const struct {
        int status;
        bool is_passing;
        const char *meaning;
    } STATUSES[] = {
        {401, false, ": unauthorized; check the credentials"},
        {403, false, ": forbidden; check the credentials, and what they may read"},
        {404, false, ": not found; check the URL"},
        {408, true, ": the request timed out"},
        {429, true, ": too many requests"},
    };
    const Response *response = &transfer->response;
    bool is_passing = response->status >= 500;
    const char *meaning = is_passing ? ": the server failed" : ": the server refuses the request";
    for (size_t i = 0; i < COUNT_OF(STATUSES); i++) {
        if (STATUSES[i].status == response->status) {
            is_passing = STATUSES[i].is_passing;
            meaning = STATUSES[i].meaning;
        }
    }
    /* Only S3's word for it is shown, since the rest of a body may quote credentials. */
    char code[48] = "";
    const char *element = strstr(response->complaint, "<Code>");
    bool has_code = element && sscanf(element, "<Code>%47[A-Za-z]", code) == 1;
    error_set(cause, ERROR_SYSTEM, "HTTP %d%s%s%s", response->status, has_code ? " " : "", code,
              meaning);
    return is_passing;
}
