#include "io/remote/s3_account.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/url.h"
#include "io/text_file.h"

#define HOST_LABEL "abcdefghijklmnopqrstuvwxyz0123456789-"

/* The text of the credentials file, then that of the config file. */
typedef struct {
    const char *name;
    Buffer files[2];
    Arena *arena;
} Profile;

const char *variable_text(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static void read_aws_file(const char *variable, const char *name, Buffer *text, Arena *arena) {
    const char *path = variable_text(variable), *home = variable_text("HOME");
    if (!path && home)
        path = arena_format(arena, "%s/.aws/%s", home, name);
    Error ignored; /* both files are optional */
    if (path)
        text_file_read(path, (TextRequest){LIMIT_SETTINGS_BYTES, .quiet = true}, text, &ignored);
}

/* A section is "[NAME]", or in the config file "[profile NAME]". */
static bool opens_section(Bytes line, const char *name) {
    const uint8_t *close = memchr(line.data, ']', line.size);
    Bytes title = text_trim((Bytes){line.data + 1, close ? close - line.data - 1 : 0});
    if (bytes_start_with(title, "profile ", 8))
        title = text_trim(bytes_after(title, 8));
    return bytes_are(title, name);
}

static const char *profile_value(const Profile *profile, const char *key) {
    for (size_t i = 0; i < COUNT_OF(profile->files); i++) {
        Lines lines = {.rest = buffer_bytes(&profile->files[i])};
        bool is_inside = false;
        for (Bytes line; lines_next(&lines, &line);) {
            line = text_trim(line);
            if (bytes_start_with(line, "[", 1))
                is_inside = opens_section(line, profile->name);
            if (!is_inside || !bytes_start_with(line, key, strlen(key)))
                continue;
            Bytes rest = text_trim(bytes_after(line, strlen(key)));
            if (rest.size > 1 && *rest.data == '=')
                return arena_text(profile->arena, text_trim(bytes_after(rest, 1)));
        }
    }
    return NULL;
}

/* Keys come all from the variables or all from the files. */
static void choose(S3Account *account, const Profile *profile) {
    account->key = variable_text("AWS_ACCESS_KEY_ID");
    account->secret = variable_text("AWS_SECRET_ACCESS_KEY");
    account->token = variable_text("AWS_SESSION_TOKEN");
    if (!account->key && !account->secret) {
        account->key = profile_value(profile, "aws_access_key_id");
        account->secret = profile_value(profile, "aws_secret_access_key");
        account->token = profile_value(profile, "aws_session_token");
    }
    const char *region = either(variable_text("AWS_REGION"), variable_text("AWS_DEFAULT_REGION"));
    region = either(region, either(profile_value(profile, "region"), "us-east-1"));
    account->region = either(account->region, region);
    account->endpoint =
        either(either(variable_text("AWS_ENDPOINT_URL_S3"), variable_text("AWS_ENDPOINT_URL")),
               profile_value(profile, "endpoint_url"));
}

static bool check(const S3Account *account, Error *error) {
    if (!account->key != !account->secret)
        return FAIL(error, ERROR_USAGE,
                    "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both");
    if (!account->key && variable_text("AWS_PROFILE"))
        return FAIL(error, ERROR_USAGE,
                    "AWS_PROFILE: the credentials file has no keys for '%s'; add them, or set "
                    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    variable_text("AWS_PROFILE"));
    if (account->endpoint && !url_is_http(bytes_of_text(account->endpoint)))
        return FAIL(error, ERROR_USAGE, "AWS_ENDPOINT_URL: must start with http:// or https://");
    return true;
}

bool s3_account_load(S3Account *account, Error *error) {
    Profile profile = {either(variable_text("AWS_PROFILE"), "default"), .arena = &account->arena};
    read_aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", &profile.files[0], profile.arena);
    read_aws_file("AWS_CONFIG_FILE", "config", &profile.files[1], profile.arena);
    choose(account, &profile);
    for (size_t i = 0; i < COUNT_OF(profile.files); i++)
        buffer_free(&profile.files[i]);
    if (check(account, error))
        return true;
    s3_account_free(account);
    return false;
}

void s3_account_free(S3Account *account) {
    arena_free(&account->arena);
    *account = (S3Account){0};
}

void s3_account_move(S3Account *account, const char *region) {
    if (account->region && !region[strspn(region, HOST_LABEL)])
        account->region = arena_text(&account->arena, bytes_of_text(region));
}

const char *s3_address(const S3Account *account, const char *url, const char *query, Arena *arena,
                       Error *error) {
    const char *bucket = url + strlen("s3://");
    int size = (int)strcspn(bucket, "/");
    /* It becomes part of a host's name, and must not lead a signed request elsewhere. */
    if (!size || (int)strspn(bucket, HOST_LABEL "._ABCDEFGHIJKLMNOPQRSTUVWXYZ") != size) {
        error_set(error, ERROR_USAGE, "that is not a bucket's name; write s3://BUCKET/KEY");
        return NULL;
    }
    Bytes key = bytes_of_text(url_s3_key(url));
    char *path = arena_alloc(arena, 3 * key.size + 1);
    url_encode(path, key, "/");
    const char *rest = query ? arena_format(arena, "?%s", query) : path;
    if (account->endpoint) {
        Bytes endpoint = bytes_of_text(account->endpoint);
        endpoint.size -= text_ends_with(endpoint, "/");
        return arena_format(arena, "%.*s/%.*s%s%s", BYTES_ARG(endpoint), size, bucket,
                            query ? "" : "/", rest);
    }
    const char *host = arena_format(arena, "s3.%s.amazonaws.com%s", account->region,
                                    strncmp(account->region, "cn-", 3) == 0 ? ".cn" : "");
    if ((int)strspn(bucket, HOST_LABEL) == size)
        return arena_format(arena, "https://%.*s.%s/%s", size, bucket, host, rest);
    return arena_format(arena, "https://%s/%.*s/%s", host, size, bucket, rest);
}
