#include "io/remote/hub.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "base/url.h"
#include "io/remote/account_file.h"
#include "io/url_encoding.h"

#define DEFAULT_ENDPOINT "https://huggingface.co"

static const char *token_path(Arena *arena) {
    static const char *const PLACES[][2] = {{"HF_TOKEN_PATH", ""},
                                            {"HF_HOME", "/token"},
                                            {"XDG_CACHE_HOME", "/huggingface/token"},
                                            {"HOME", "/.cache/huggingface/token"}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        if (variable_text(PLACES[i][0]))
            return arena_format(arena, "%s%s", variable_text(PLACES[i][0]), PLACES[i][1]);
    }
    return NULL;
}

static Bytes find_token(Arena *arena) {
    const char *given = variable_text("HF_TOKEN") ?: variable_text("HUGGING_FACE_HUB_TOKEN");
    const char *path = given ? NULL : token_path(arena);
    Buffer file = {0};
    if (path)
        account_file_read(path, &file);
    Bytes token = arena_copy(arena, given ? bytes_of_text(given) : buffer_bytes(&file));
    buffer_free(&file);
    while (token.size && isspace(token.data[token.size - 1]))
        token.size--;
    return text_trim(token);
}

bool hub_account_load(HubAccount *account, Error *error) {
    Bytes endpoint = text_trim(bytes_of_text(variable_text("HF_ENDPOINT") ?: DEFAULT_ENDPOINT));
    while (text_ends_with(endpoint, "/"))
        endpoint.size--;
    if (!url_is_http(endpoint))
        return FAIL(error, ERROR_USAGE, "HF_ENDPOINT must start with http:// or https://");
    Bytes token = find_token(&account->arena);
    for (size_t i = 0; i < token.size; i++) {
        if (!isgraph(token.data[i]))
            return FAIL(error, ERROR_USAGE,
                        "HF_TOKEN, or the hub's token file, holds a space or a line break; give "
                        "the token alone");
    }
    account->token = token.size ? arena_text(&account->arena, token) : NULL;
    account->endpoint = arena_text(&account->arena, endpoint);
    return true;
}

void hub_account_free(HubAccount *account) {
    arena_free(&account->arena);
    *account = (HubAccount){0};
}

Bytes hub_origin(const HubAccount *account) {
    return bytes_between(account->endpoint, strchrnul(strstr(account->endpoint, "//") + 2, '/'));
}

const char *hub_token_for(const HubAccount *account, const char *address) {
    size_t size = hub_origin(account).size;
    bool is_own = strncasecmp(address, account->endpoint, size) == 0 && address[size] == '/';
    return is_own ? account->token : NULL;
}

const char *hub_address(const HubAccount *account, const char *url, const char *query, Arena *arena,
                        Error *error) {
    HubUrl parts = url_hub_parts(url);
    if (!parts.repository.size) {
        error_set(error, ERROR_USAGE, "write hf://datasets/OWNER/NAME[@REVISION][/PATH]");
        return NULL;
    }
    const char *repository = url_encoded(parts.repository, "/", arena);
    const char *revision = bytes_are(parts.revision, "~parquet") ? "refs%2Fconvert%2Fparquet"
                           : parts.revision.size ? url_encoded(parts.revision, "%", arena)
                                                 : "main";
    Bytes path = bytes_of_text(parts.path);
    if (!query)
        return arena_format(arena, "%s/datasets/%s/resolve/%s/%s", account->endpoint, repository,
                            revision, url_encoded(path, "/", arena));
    path.size -= text_ends_with(path, "/");
    return arena_format(arena, "%s/api/datasets/%s/tree/%s%s%s?%s", account->endpoint, repository,
                        revision, path.size ? "/" : "", url_encoded(path, "/", arena), query);
}

const char *hub_advice(const HubAccount *account, const Response *response) {
    static const char *const BY_CODE[][2] = {
        {"RevisionNotFound", "the repository has no such revision"},
        {"EntryNotFound", "the repository has no such file or folder"},
        {"GatedRepo", "the data set is gated: accept its terms on the hub, and set HF_TOKEN to a "
                      "token of that account"},
    };
    for (size_t i = 0; i < COUNT_OF(BY_CODE); i++) {
        if (strcmp(response->hub_code, BY_CODE[i][0]) == 0)
            return BY_CODE[i][1];
    }
    return account->token ? "check the name, and that HF_TOKEN is valid and may read the data set"
                          : "check the name; no token was found, and a private or gated data set "
                            "needs HF_TOKEN";
}
