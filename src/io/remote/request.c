#include "io/remote/request.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/text.h"
#include "base/url.h"
#include "io/url_encoding.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum {
    MOST_REDIRECTS = 10,
    RECEIVE_BYTES = 96 << 10,
    RANGE_SIZE = 48,
    FIRST_SIGNING_LIBCURL = 0x075600
};

static size_t take_header(char *data, size_t size, size_t count, void *context) {
    Transfer *transfer = context;
    Bytes line = {(uint8_t *)data, size * count};
    response_take_header(&transfer->response, line);
    Buffer *next = transfer->range.next_page;
    if (next && !next->size && response_brings_data(&transfer->response))
        buffer_append(next, response_next_link(line).data, response_next_link(line).size);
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

static void sign(Request *request, Requester *requester) {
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
                      arena_format(arena, "aws:amz:%s:s3", request->setup.region));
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

static void choose_trust(Request *request, Requester *requester) {
    const Libcurl *curl = &requester->curl;
    if (!requester->has_looked_for_bundle)
        requester->machine_bundle = bundle_of_this_machine(request, curl);
    requester->has_looked_for_bundle = true;
    const char *bundles[] = {request->setup.is_s3 ? requester->account.ca_bundle : NULL,
                             variable_text("CURL_CA_BUNDLE"), variable_text("SSL_CERT_FILE"),
                             requester->machine_bundle};
    const char *bundle = NULL, *folder = variable_text("SSL_CERT_DIR");
    for (size_t i = 0; !bundle && i < COUNT_OF(bundles); i++)
        bundle = bundles[i];
    if (bundle)
        curl->easy_setopt(request->handle, CURLOPT_CAINFO, bundle);
    /* Only without a folder does libcurl parse the bundle once for all connections. */
    if (folder || bundle)
        curl->easy_setopt(request->handle, CURLOPT_CAPATH, folder);
}

static void set_up(Request *request, Requester *requester, RequestSetup setup) {
    const Libcurl *curl = &requester->curl;
    CURL *handle = request->handle;
    curl->easy_reset(handle);
    curl->slist_free_all(request->headers);
    *request = (Request){handle, .setup = setup};
    choose_trust(request, requester);
    limit_protocols(request, curl, setup.is_secure);
    /* A connection for each request in flight: stores limit the rate of each. */
    curl->easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl->easy_setopt(handle, CURLOPT_USERAGENT, "stoker");
    curl->easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "identity");
    curl->easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl->easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
    curl->easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    if (setup.key)
        sign(request, requester);
    if (setup.token) {
        request->headers = curl->slist_append(
            NULL, arena_format(&requester->scratch, "Authorization: Bearer %s", setup.token));
        curl->easy_setopt(handle, CURLOPT_HTTPHEADER, request->headers);
    }
}

static bool same_setup(RequestSetup a, RequestSetup b) {
    return a.is_s3 == b.is_s3 && a.is_secure == b.is_secure && a.key == b.key &&
           a.region == b.region && a.token == b.token;
}

static bool take_handle(Request *request, Requester *requester, RequestSetup setup, Error *error) {
    Buffer *idle = &requester->idle;
    if (idle->size) {
        idle->size -= sizeof *request;
        memcpy(request, idle->data + idle->size, sizeof *request);
        if (same_setup(request->setup, setup))
            return true;
    } else if (!(request->handle = requester->curl.easy_init())) {
        return FAIL(error, ERROR_SYSTEM, "libcurl can't make a request");
    }
    set_up(request, requester, setup);
    return true;
}

static bool renew_keys(Requester *requester, Error *error) {
    S3Account *account = &requester->account;
    AwsKeys keys;
    if (!key_process_get(requester->timeout.network->keys, account->key_command, requester->timeout,
                         &keys, error))
        return false;
    account->key = keys.key;
    account->secret = keys.secret;
    account->token = keys.token;
    return true;
}

static const char *address_in_s3(Requester *requester, const HttpRange *range, RequestSetup *setup,
                                 Error *error) {
    S3Account *account = &requester->account;
    if (!account->region && !s3_account_load(account, error))
        return NULL;
    if (account->key_command && !renew_keys(requester, error))
        return NULL;
    const curl_version_info_data *libcurl = requester->libcurl_version;
    if (account->key && libcurl->version_num < FIRST_SIGNING_LIBCURL) {
        error_set(error, ERROR_SYSTEM,
                  "signing for S3 takes libcurl 7.86 or later, not %s; install a newer one, or use "
                  "presigned https:// URLs",
                  libcurl->version);
        return NULL;
    }
    setup->key = account->key;
    setup->region = account->key ? s3_region(account, range->url) : NULL;
    return s3_address(account, range->url, range->listing_query, &requester->scratch, error);
}

static const char *address_of_url(const char *url, RequestSetup *setup, Arena *arena) {
    const char *address = url_encoded(bytes_of_text(url), "%:/?#[]@!$&'()*+,;=", arena);
    setup->is_secure = url_is_https(bytes_of_text(url));
    return address;
}

/* A further page's link may be relative to the host. */
static const char *address_on_hub(Requester *requester, const HttpRange *range, const char *target,
                                  RequestSetup *setup, Error *error) {
    HubAccount *hub = &requester->hub;
    Arena *arena = &requester->scratch;
    if (!hub->endpoint && !hub_account_load(hub, error))
        return NULL;
    const char *url = target ?: range->address ?: hub_address(hub, range->url, range->listing_query, arena, error);
    if (!url)
        return NULL;
    if (*url == '/')
        url = arena_format(arena, "%.*s%s", BYTES_ARG(hub_origin(hub)), url);
    const char *address = address_of_url(url, setup, arena);
    setup->is_secure |= url_is_https(bytes_of_text(hub->endpoint));
    setup->token = hub_token_for(hub, address);
    return address;
}

static const char *range_of(const Transfer *transfer, char text[RANGE_SIZE]) {
    const HttpRange *range = &transfer->range;
    uint64_t first = range->offset + transfer->received;
    if (transfer->is_decoding || (range->size == SIZE_UNKNOWN && !first))
        return NULL;
    if (range->size == SIZE_UNKNOWN)
        snprintf(text, RANGE_SIZE, "%" PRIu64 "-", first);
    else
        snprintf(text, RANGE_SIZE, "%" PRIu64 "-%" PRIu64, first, range->offset + range->size - 1);
    return text;
}

bool request_open(Request *request, Requester *requester, Transfer *transfer, const char *target) {
    const HttpRange *range = &transfer->range;
    arena_reset(&requester->scratch);
    response_reset(&transfer->response);
    RequestSetup setup = {.is_s3 = url_is_s3(bytes_of_text(range->url))};
    bool asks_s3 = setup.is_s3 && !target;
    bool asks_hub = url_is_hub(bytes_of_text(range->url));
    if (range->next_page)
        range->next_page->size = 0;
    const char *address =
        asks_s3    ? address_in_s3(requester, range, &setup, &transfer->error)
        : asks_hub ? address_on_hub(requester, range, target, &setup, &transfer->error)
                   : address_of_url(target ? target : range->url, &setup, &requester->scratch);
    if (!address || !take_handle(request, requester, setup, &transfer->error))
        return false;
    const Libcurl *curl = &requester->curl;
    CURL *handle = request->handle;
    curl->easy_setopt(handle, CURLOPT_URL, address);
    curl->easy_setopt(handle, CURLOPT_PATH_AS_IS, (long)asks_s3);
    /* libcurl sends a URL's password to no other host, port or scheme, but it may a token. */
    curl->easy_setopt(handle, CURLOPT_FOLLOWLOCATION, (long)!(asks_s3 || setup.token));
    curl->easy_setopt(handle, CURLOPT_RANGE, range_of(transfer, (char[RANGE_SIZE]){0}));
    curl->easy_setopt(handle, CURLOPT_HTTP_CONTENT_DECODING, (long)transfer->is_decoding);
    curl->easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    return true;
}

void request_close(Request *request, Requester *requester) {
    buffer_append(&requester->idle, request, sizeof *request);
    *request = (Request){0};
}

bool requester_init(Requester *requester, Timeout timeout, Error *error) {
    *requester = (Requester){.timeout = timeout};
    if (!libcurl_load(&requester->curl, error))
        return false;
    requester->libcurl_version = requester->curl.version_info(CURLVERSION_FIRST);
    if (!timeout.network)
        requester->timeout.network = requester->own_network = network_create(0);
    return true;
}

void requester_free(Requester *requester) {
    const Request *idle = (const Request *)requester->idle.data;
    for (size_t i = 0; i < requester->idle.size / sizeof *idle; i++) {
        requester->curl.easy_cleanup(idle[i].handle);
        requester->curl.slist_free_all(idle[i].headers);
    }
    buffer_free(&requester->idle);
    s3_account_free(&requester->account);
    hub_account_free(&requester->hub);
    network_destroy(requester->own_network);
    arena_free(&requester->scratch);
}

const char *request_advice(const Requester *requester, const Transfer *transfer) {
    Bytes url = bytes_of_text(transfer->range.url);
    int status = transfer->response.status;
    bool is_denied = status == 401 || status == 403;
    if (url_is_hub(url) && (is_denied || status == 404))
        return hub_advice(&requester->hub, &transfer->response);
    if (url_is_s3(url) && is_denied && !requester->account.key)
        return "no credentials were found, so it was asked without keys; set AWS_ACCESS_KEY_ID and "
               "AWS_SECRET_ACCESS_KEY, or give the AWS profile keys or a credential_process";
    return NULL;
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
    /* libcurl doesn't say why it could make no socket, or no thread for a name's lookup. */
    bool is_unexplained =
        !number && (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
                    code == CURLE_OUT_OF_MEMORY);
    if (code == CURLE_OK || code == CURLE_PARTIAL_FILE)
        error_set(cause, ERROR_SYSTEM, "the answer was cut short");
    else
        error_set(cause, ERROR_SYSTEM, "%s%s%s%s", requester->curl.easy_strerror(code),
                  number ? ": " : "", number ? errno_text((int)number) : "",
                  is_unexplained ? machine_limit_advice() : "");
    return true;
}
