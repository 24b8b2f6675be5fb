#include "io/remote/s3_address.h"

#include "base/text.h"
#include "base/url.h"
#include "io/url_encoding.h"

#define HOST_LABEL "abcdefghijklmnopqrstuvwxyz0123456789-"

typedef struct BucketRegion {
    struct BucketRegion *next;
    Bytes bucket;
    const char *region;
} BucketRegion;

static Bytes bucket_of(const char *url) {
    const char *bucket = url + strlen("s3://");
    return (Bytes){(const uint8_t *)bucket, strcspn(bucket, "/")};
}

static bool has_only(Bytes text, const char *characters) {
    for (size_t i = 0; i < text.size; i++) {
        if (!strchr(characters, text.data[i]))
            return false;
    }
    return text.size > 0;
}

const char *s3_region(const S3Account *account, const char *url) {
    for (const BucketRegion *moved = account->moved; moved; moved = moved->next) {
        if (bytes_equal(moved->bucket, bucket_of(url)))
            return moved->region;
    }
    return account->region;
}

void s3_account_move(S3Account *account, const char *url, Bytes region) {
    if (!account->region || !has_only(region, HOST_LABEL) ||
        bytes_are(region, s3_region(account, url)))
        return;
    Arena *arena = &account->arena;
    BucketRegion *moved = arena_alloc(arena, sizeof *moved);
    *moved = (BucketRegion){account->moved, arena_copy(arena, bucket_of(url)),
                            arena_text(arena, region)};
    account->moved = moved;
}

static Bytes endpoint_of(const S3Account *account, const char *region, Arena *arena) {
    if (!account->endpoint)
        return bytes_of_text(arena_format(arena, "https://s3%s%s.%s.amazonaws.com%s",
                                          account->uses_fips ? "-fips" : "",
                                          account->uses_dualstack ? ".dualstack" : "", region,
                                          strncmp(region, "cn-", 3) == 0 ? ".cn" : ""));
    Bytes endpoint = bytes_of_text(account->endpoint);
    endpoint.size -= text_ends_with(endpoint, "/");
    return endpoint;
}

/* A dot in the bucket's name would not match a certificate, and an IP address has no subdomains. */
static bool puts_bucket_in_host(const S3Account *account, Bytes bucket, Bytes endpoint,
                                const char *host) {
    if (account->style == S3_STYLE_PATH || (account->style == S3_STYLE_AUTO && account->endpoint))
        return false;
    bool is_address = *host == '[' ||
                      has_only((Bytes){(const uint8_t *)host, strcspn(host, ":/")}, "0123456789.");
    return !is_address && bucket.size >= 3 && bucket.size <= 63 &&
           has_only(bucket, url_is_https(endpoint) ? HOST_LABEL : HOST_LABEL ".");
}

const char *s3_address(const S3Account *account, const char *url, const char *query, Arena *arena,
                       Error *error) {
    Bytes bucket = bucket_of(url);
    /* It becomes part of a host's name, and must not lead a signed request elsewhere. */
    if (!has_only(bucket, HOST_LABEL "._ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        error_set(error, ERROR_USAGE, "that is not a bucket's name; write s3://BUCKET/KEY");
        return NULL;
    }
    const char *rest = query ?: url_encoded(bytes_of_text(url_s3_key(url)), "/", arena);
    Bytes endpoint = endpoint_of(account, s3_region(account, url), arena);
    int scheme_size = (int)strlen(url_is_https(endpoint) ? "https://" : "http://");
    Bytes host = bytes_after(endpoint, scheme_size);
    if (puts_bucket_in_host(account, bucket, endpoint, (const char *)host.data))
        return arena_format(arena, "%.*s%.*s.%.*s/%s%s", scheme_size, (const char *)endpoint.data,
                            BYTES_ARG(bucket), BYTES_ARG(host), query ? "?" : "", rest);
    return arena_format(arena, "%.*s/%.*s%s%s", BYTES_ARG(endpoint), BYTES_ARG(bucket),
                        query ? "?" : "/", rest);
}
