#include "io/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/file_facts.h"

static bool fail_changed(Transfer *transfer) {
    return FAIL(&transfer->error, ERROR_SYSTEM, FILE_HAS_CHANGED);
}

static uint64_t next_offset(const Transfer *transfer) {
    return transfer->range.offset + transfer->received;
}

bool transfer_needs_decoding(const Transfer *transfer) {
    return transfer->range.decodes && transfer->response.is_compressed && !transfer->is_decoding;
}

static bool accept_response(Transfer *transfer) {
    Response *response = &transfer->response;
    HttpRange *range = &transfer->range;
    if (response->is_accepted)
        return true;
    if (transfer_needs_decoding(transfer))
        return false;
    bool is_partial = response->status == STATUS_PARTIAL;
    uint64_t total = is_partial ? response->total : response->length;
    if (transfer->is_decoding && response->is_compressed)
        total = SIZE_UNKNOWN;
    if (response->position > next_offset(transfer))
        return FAIL(&transfer->error, ERROR_SYSTEM,
                    "the server sent another range than was asked for; read it through pipe:");
    uint64_t version = response_version(response, total);
    if (!versions_agree(range->version, version))
        return fail_changed(transfer);
    if (!range->version)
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
    if (!response_brings_data(response))
        return response_take_complaint(response, bytes);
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

/* A range was inside the object when it was asked for, unless the size wasn't known. */
static bool settle_bad_range(Transfer *transfer) {
    uint64_t version = transfer->range.version;
    if (version ? version_has_size(version) : next_offset(transfer) > 0)
        return fail_changed(transfer);
    transfer->has_ranges = true;
    transfer->total = next_offset(transfer);
    return true;
}

bool transfer_settle(Transfer *transfer, bool ended_cleanly) {
    const Response *response = &transfer->response;
    if (response->status == STATUS_BAD_RANGE)
        return settle_bad_range(transfer);
    if (ended_cleanly && response_brings_data(response))
        accept_response(transfer);
    if (!response->is_accepted || transfer->error.kind != ERROR_NONE)
        return false;
    if (transfer->received == transfer->range.size)
        return true;
    if (transfer->total == SIZE_UNKNOWN)
        return ended_cleanly && !transfer->has_ranges &&
               response->position >= next_offset(transfer);
    return next_offset(transfer) >= transfer->total;
}

CacheProof transfer_proof(const Transfer *transfer) {
    return (CacheProof){transfer->range.version, response_validator(&transfer->response) != 0};
}

/* The codes that AWS's SDKs retry, whatever the status. */
static bool is_passing_code(Bytes code) {
    static const char *const CODES[] = {"RequestTimeout",
                                        "RequestTimeoutException",
                                        "PriorRequestNotComplete",
                                        "BadDigest",
                                        "SlowDown",
                                        "Throttling",
                                        "ThrottlingException",
                                        "ThrottledException",
                                        "RequestThrottled",
                                        "RequestThrottledException",
                                        "TooManyRequestsException",
                                        "RequestLimitExceeded",
                                        "BandwidthLimitExceeded",
                                        "LimitExceededException"};
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        if (bytes_are(code, CODES[i]))
            return true;
    }
    return false;
}

typedef struct {
    int status;
    ErrorCode code; /* CAUSE_OTHER where waiting may help */
    const char *meaning, *advice;
} Refusal;

static Refusal refusal_of(int status) {
    static const Refusal KNOWN[] = {
        {401, CAUSE_REFUSED, "unauthorized", "check the credentials"},
        {403, CAUSE_REFUSED, "forbidden", "check the credentials, and what they may read"},
        {404, CAUSE_NOT_FOUND, "not found", "check the URL"},
        {408, CAUSE_OTHER, "the request timed out", NULL},
        {410, CAUSE_NOT_FOUND, "gone", "check the URL"},
        {STATUS_TOO_MANY_REQUESTS, CAUSE_OTHER, "too many requests", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++) {
        if (KNOWN[i].status == status)
            return KNOWN[i];
    }
    return (Refusal){status, status / 100 == 4 ? CAUSE_REFUSED : CAUSE_OTHER,
                     status >= 500 ? "the server failed" : "the server refuses the request", NULL};
}

bool transfer_explain_status(const Transfer *transfer, Error *cause) {
    const Response *response = &transfer->response;
    Refusal refusal = refusal_of(response->status);
    /* Only S3's word for it is shown, since the rest of a body may quote credentials. */
    Bytes word = response_s3_detail(response, "Code");
    double wait = response_wait(response);
    bool is_passing =
        response->status >= 400 && (refusal.code == CAUSE_OTHER || is_passing_code(word) ||
                                    (wait > 0 && refusal.code != CAUSE_NOT_FOUND));
    char asked[64];
    snprintf(asked, sizeof asked, "it asks for a wait of %.0f s", wait);
    const char *advice = transfer->range.advice && refusal.code != CAUSE_OTHER
                             ? transfer->range.advice
                             : refusal.advice;
    if (is_passing)
        advice = wait > 0 ? asked : NULL;
    error_set(cause, ERROR_SYSTEM, "HTTP %d%s%.*s: %s%s%s", response->status, word.size ? " " : "",
              BYTES_ARG(word), refusal.meaning, advice ? "; " : "", advice ? advice : "");
    cause->code = is_passing ? CAUSE_OTHER : refusal.code;
    return is_passing;
}
