#include "io/remote/request.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/url.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { MOST_REDIRECTS = 10, RECEIVE_BYTES = 96 << 10 };

static size_t take_header(char *data, size_t size, size_t count, void *transfer) {
    transfer_take_header(transfer, (Bytes){(uint8_t *)data, size * count});
    return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *transfer) {
    return transfer_take_body(transfer, (Bytes){(uint8_t *)data, size * count}) ? size * count : 0;
}

/* Or a pipe: command would inherit the connection. */
static int close_on_exec(void *context, curl_socket_t socket, curlsocktype purpose) {
    (void)context, (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static void limit_protocols(const Request *request, const Libcurl *curl, bool is_secure) {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl->easy_setopt(request->handle, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
#else
    curl->easy_setopt(request->handle, CURLOPT_PROTOCOLS,
                      (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
#endif
}

/* libcurl sends a URL's user and password to no other host, port or scheme. */
static void aim_at_url(Request *request, Requester *requester, const char *url) {
    const Libcurl *curl = &requester->curl;
    char *address = arena_alloc(&requester->scratch, 3 * strlen(url) + 1);
    url_encode(address, bytes_of_text(url), "%:/?#[]@!$&'()*+,;=");
    curl->easy_setopt(request->handle, CURLOPT_URL, address);
    curl->easy_setopt(request->handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl->easy_setopt(request->handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    limit_protocols(request, curl, url_is_https(bytes_of_text(url)));
}

#if CURL_AT_LEAST_VERSION(7, 86, 0)
static bool sign(Request *request, Requester *requester, Error *error) {
    (void)error;
    const Libcurl *curl = &requester->curl;
    const S3Account *account = &requester->account;
    Arena *arena = &requester->scratch;
    request->headers = curl->slist_append(NULL, "x-amz-content-sha256: " SHA256_OF_NOTHING);
    if (account->token)
        request->headers = curl->slist_append(
            request->headers, arena_format(arena, "x-amz-security-token: %s", account->token));
    curl->easy_setopt(request->handle, CURLOPT_HTTPHEADER, request->headers);
    curl->easy_setopt(request->handle, CURLOPT_USERNAME, account->key);
    curl->easy_setopt(request->handle, CURLOPT_PASSWORD, account->secret);
    curl->easy_setopt(request->handle, CURLOPT_AWS_SIGV4,
                      arena_format(arena, "aws:amz:%s:s3", account->region));
    return true;
}
#else
static bool sign(Request *request, Requester *requester, Error *error) {
    (void)request, (void)requester;
    return FAIL(error, ERROR_SYSTEM,
                "signing for S3 takes libcurl 7.86 or later, and this Stoker was built with %s; "
                "build it with a newer one, or use presigned https:// URLs",
                LIBCURL_VERSION);
}
#endif

/* libcurl must not follow redirects here: it would take the token's header along. */
static bool aim_at_s3(Request *request, Requester *requester, const HttpRange *range,
                      Error *error) {
    S3Account *account = &requester->account;
    if (!account->region && !s3_account_load(account, error))
        return false;
    const char *address =
        s3_address(account, range->url, range->s3_query, &requester->scratch, error);
    if (!address)
        return false;
    requester->curl.easy_setopt(request->handle, CURLOPT_URL, address);
    requester->curl.easy_setopt(request->handle, CURLOPT_PATH_AS_IS, 1L);
    limit_protocols(request, &requester->curl, false);
    return !account->key || sign(request, requester, error);
}

/* The libcurl in a wheel was built on another distribution, and looks for that one's file. NULL
 * where its own choice will do. */
static const char *bundle_of_this_machine(const Request *request, const Libcurl *curl) {
    static const char *const PLACES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *own = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    curl->easy_getinfo(request->handle, CURLINFO_CAINFO, &own);
#else
    (void)request, (void)curl;
#endif
    if (!own || access(own, R_OK) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        if (access(PLACES[i], R_OK) == 0)
            return PLACES[i];
    }
    return NULL;
}

static void choose_trust(Request *request, const Libcurl *curl, bool is_s3) {
    static const char *const BUNDLES[] = {"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    const char *bundle = NULL, *folder = variable_text("SSL_CERT_DIR");
    for (size_t i = !is_s3; !bundle && i < COUNT_OF(BUNDLES); i++)
        bundle = variable_text(BUNDLES[i]);
    if (!bundle)
        bundle = bundle_of_this_machine(request, curl);
    if (bundle)
        curl->easy_setopt(request->handle, CURLOPT_CAINFO, bundle);
    /* Only without a folder does libcurl parse the bundle once for all connections. */
    if (folder || bundle)
        curl->easy_setopt(request->handle, CURLOPT_CAPATH, folder);
}

static const char *range_of(const Transfer *transfer, Arena *arena) {
    const HttpRange *range = &transfer->range;
    uint64_t first = range->offset + transfer->received;
    if (range->size != SIZE_UNKNOWN)
        return arena_format(arena, "%" PRIu64 "-%" PRIu64, first, range->offset + range->size - 1);
    return first ? arena_format(arena, "%" PRIu64 "-", first) : NULL;
}

bool request_open(Request *request, Requester *requester, Transfer *transfer, const char *detour) {
    const Libcurl *curl = &requester->curl;
    CURL *handle = request->handle = curl->easy_init();
    if (!handle)
        return FAIL(&transfer->error, ERROR_SYSTEM, "libcurl can't make a request");
    arena_reset(&requester->scratch);
    transfer_expect_response(transfer);
    bool is_s3 = url_is_s3(bytes_of_text(transfer->range.url));
    choose_trust(request, curl, is_s3);
    curl->easy_setopt(handle, CURLOPT_RANGE, range_of(transfer, &requester->scratch));
    /* A connection for each request in flight: stores limit the rate of each. */
    curl->easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl->easy_setopt(handle, CURLOPT_USERAGENT, "stoker");
    curl->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl->easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
    curl->easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl->easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    if (is_s3 && !detour)
        return aim_at_s3(request, requester, &transfer->range, &transfer->error);
    aim_at_url(request, requester, detour ? detour : transfer->range.url);
    return true;
}

void request_close(Request *request, const Requester *requester) {
    requester->curl.easy_cleanup(request->handle);
    requester->curl.slist_free_all(request->headers);
    *request = (Request){0};
}

bool request_explain(const Request *request, const Requester *requester, CURLcode code,
                     Error *cause) {
    static const struct {
        CURLcode code;
        const char *message;
    } LASTING[] = {
        {CURLE_PEER_FAILED_VERIFICATION,
         "the server's TLS certificate can't be verified for this host; to trust a private "
         "authority, name its file in SSL_CERT_FILE"},
        {CURLE_SSL_CACERT_BADFILE, "the TLS certificates to trust can't be read; check "
                                   "SSL_CERT_FILE, CURL_CA_BUNDLE and AWS_CA_BUNDLE"},
        {CURLE_URL_MALFORMAT, "not a well-formed URL; correct it"},
        {CURLE_TOO_MANY_REDIRECTS, "it is redirected without end; check the URL"},
        {CURLE_UNSUPPORTED_PROTOCOL,
         "the answer is not HTTP, or redirects to a less safe protocol; check the URL"},
    };
    for (size_t i = 0; i < COUNT_OF(LASTING); i++) {
        if (LASTING[i].code == code)
            return FAIL(cause, ERROR_SYSTEM, "%s", LASTING[i].message);
    }
    long number = 0;
    requester->curl.easy_getinfo(request->handle, CURLINFO_OS_ERRNO, &number);
    if (code == CURLE_OK || code == CURLE_PARTIAL_FILE)
        error_set(cause, ERROR_SYSTEM, "the answer was cut short");
    else
        error_set(cause, ERROR_SYSTEM, "%s%s%s", requester->curl.easy_strerror(code),
                  number ? ": " : "", number ? strerror((int)number) : "");
    return true;
}
