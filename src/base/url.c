#include "base/url.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static bool has_scheme(Bytes path, const char *scheme) {
    size_t size = strlen(scheme);
    return path.size >= size && strncasecmp((const char *)path.data, scheme, size) == 0;
}

bool url_is_https(Bytes path) {
    return has_scheme(path, "https://");
}

bool url_is_http(Bytes path) {
    return has_scheme(path, "http://") || url_is_https(path);
}

bool url_is_s3(Bytes path) {
    return has_scheme(path, "s3://");
}

bool url_is_hub(Bytes path) {
    return has_scheme(path, "hf://");
}

/* Two kinds of revision hold slashes, as the hub's own clients take them. */
static const char *revision_end(const char *revision) {
    static const char *const DEEP[] = {"refs/convert/", "refs/pr/"};
    for (size_t i = 0; i < COUNT_OF(DEEP); i++) {
        if (strncmp(revision, DEEP[i], strlen(DEEP[i])) == 0)
            return strchrnul(revision + strlen(DEEP[i]), '/');
    }
    return strchrnul(revision, '/');
}

HubUrl url_hub_parts(const char *url) {
    static const char START[] = "hf://datasets/";
    HubUrl parts = {.path = strchr(url, '\0')};
    if (!has_scheme(bytes_of_text(url), START))
        return parts;
    const char *owner = url + strlen(START), *slash = owner + strcspn(owner, "/@");
    const char *end = *slash == '/' ? slash + 1 + strcspn(slash + 1, "/@") : slash;
    if (slash == owner || end <= slash + 1)
        return parts;
    parts.repository = bytes_between(owner, end);
    if (*end == '@') {
        parts.revision = bytes_between(end + 1, revision_end(end + 1));
        end += 1 + parts.revision.size;
    }
    parts.path = end + (*end == '/');
    return parts;
}

const char *url_s3_key(const char *url) {
    if (url_is_hub(bytes_of_text(url)))
        return url_hub_parts(url).path;
    const char *end = strchrnul(url + strlen("s3://"), '/');
    return end + (*end == '/');
}

Bytes url_before_query(Bytes path) {
    const uint8_t *query = url_is_http(path) ? memchr(path.data, '?', path.size) : NULL;
    return query ? (Bytes){path.data, query - path.data} : path;
}

static void cut_out(char *from, const char *to) {
    memmove(from, to, strlen(to) + 1);
}

/* A password with a slash that should have been escaped shows as a port that is no number. */
static void remove_user(char *host) {
    size_t size = strcspn(host, "/? ");
    const char *port = *host == '[' ? NULL : memchr(host, ':', size);
    if (port && !memchr(host, '@', size) && port + 1 + strspn(port + 1, "0123456789") < host + size)
        size = strcspn(host, " ");
    const char *last = memrchr(host, '@', size);
    if (last)
        cut_out(host, last + 1);
}

/* In a message, a URL ends before ": " or "; ", and its query at any space or quote. */
static void remove_query(char *at) {
    while (*at && *at != '?' && !(strchr(":;", *at) && at[1] == ' '))
        at++;
    if (*at != '?')
        return;
    const char *end = at + strcspn(at, " '\"\n");
    cut_out(at, end - (*end == ' ' && strchr(":;,", end[-1])));
}

void url_remove_secrets(char *text) {
    for (char *at = text; (at = strstr(at, "://")); at += 3) {
        remove_user(at + 3);
        if (at - text < 2 || !url_is_store(bytes_of_text(at - 2)))
            remove_query(at + 3);
    }
}
