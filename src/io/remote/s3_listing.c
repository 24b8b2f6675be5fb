#include "io/remote/s3_listing.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/url.h"
#include "io/url_encoding.h"

enum { LARGEST_PAGE = 64 << 20, NAME_DEPTH = 3 };

typedef struct {
    const char *url;
    ListingDepth depth;
    Buffer *names;
    Buffer token; /* of the next page */
    /* Of the page being parsed. */
    bool is_listing, is_truncated, is_encoded;
    Buffer keys; /* each with its NUL, until the page has said whether they are encoded */
    int nesting;
    Buffer text;
} ListingPages;

static void start_element(void *context, const char *name, const char **attributes) {
    (void)attributes;
    ListingPages *pages = context;
    if (pages->nesting++ == 0)
        pages->is_listing = strcmp(name, "ListBucketResult") == 0;
    pages->text.size = 0;
}

static void take_text(void *context, const char *text, int size) {
    buffer_append(&((ListingPages *)context)->text, text, size);
}

static void end_element(void *context, const char *name) {
    ListingPages *pages = context;
    Bytes text = buffer_bytes(&pages->text);
    bool is_name =
        pages->nesting-- == NAME_DEPTH && (!strcmp(name, "Key") || !strcmp(name, "Prefix"));
    if (is_name) {
        buffer_append(&pages->keys, text.data, text.size);
        buffer_append(&pages->keys, "", 1);
    } else if (strcmp(name, "EncodingType") == 0) {
        pages->is_encoded = bytes_are(text, "url");
    } else if (strcmp(name, "IsTruncated") == 0) {
        pages->is_truncated = bytes_are(text, "true");
    } else if (strcmp(name, "NextContinuationToken") == 0) {
        buffer_append(&pages->token, text.data, text.size);
    }
}

/* In place. S3 writes a space as "+". */
static void decode_key(char *key) {
    char *out = key;
    for (; *key; key++) {
        if (*key == '%' && isxdigit((uint8_t)key[1]) && isxdigit((uint8_t)key[2])) {
            *out++ = (char)strtoul((char[]){key[1], key[2], '\0'}, NULL, 16);
            key += 2;
        } else {
            *out++ = (char)(*key == '+' ? ' ' : *key);
        }
    }
    *out = '\0';
}

static void take_keys(ListingPages *pages) {
    const char *prefix = url_s3_key(pages->url);
    size_t skipped = strlen(prefix);
    for (size_t at = 0; at < pages->keys.size;) {
        char *key = (char *)pages->keys.data + at;
        at += strlen(key) + 1;
        if (pages->is_encoded)
            decode_key(key);
        if (strncmp(key, prefix, skipped) == 0 && key[skipped])
            buffer_append(pages->names, key + skipped, strlen(key + skipped) + 1);
    }
    buffer_free(&pages->keys);
}

static bool parse_page(ListingPages *pages, Bytes page, Error *error) {
    pages->token.size = 0;
    pages->is_listing = pages->is_truncated = pages->is_encoded = false;
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, pages);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    bool is_xml = XML_Parse(parser, (const char *)page.data, (int)page.size, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    take_keys(pages);
    return (is_xml && pages->is_listing) ||
           FAIL(error, ERROR_SYSTEM, "the answer is not an S3 listing; check AWS_ENDPOINT_URL");
}

/* Parameters are in sorted order, as they are signed. */
static const char *query_of(const ListingPages *pages, Bytes token, Arena *arena) {
    return arena_format(arena, "%s%s%s%sencoding-type=url&list-type=2&prefix=%s",
                        token.size ? "continuation-token=" : "", url_encoded(token, "", arena),
                        token.size ? "&" : "",
                        pages->depth != LIST_ALL_LEVELS ? "delimiter=%2F&" : "",
                        url_encoded(bytes_of_text(url_s3_key(pages->url)), "", arena));
}

static bool read_page(Client *client, ListingPages *pages, Error *error) {
    Arena arena = {0};
    Buffer page = {0};
    Download download;
    Bytes token = arena_copy(&arena, buffer_bytes(&pages->token));
    client_start(client, &download,
                 &(HttpRange){.url = pages->url,
                              .listing_query = query_of(pages, token, &arena),
                              .size = SIZE_UNKNOWN,
                              .limit = LARGEST_PAGE,
                              .decodes = true,
                              .out = &page});
    while (!download.is_done)
        client_work(client);
    *error = download.transfer.error;
    bool ok = error->kind == ERROR_NONE && parse_page(pages, buffer_bytes(&page), error);
    if (ok && pages->is_truncated &&
        (!pages->token.size || bytes_equal(token, buffer_bytes(&pages->token))))
        ok = FAIL(error, ERROR_SYSTEM,
                  "the listing is cut short, with no next page; name the objects with braces");
    buffer_free(&page);
    buffer_free(&pages->text);
    arena_free(&arena);
    return ok;
}

bool s3_list(Client *client, const char *prefix, ListingDepth depth, Buffer *names, Error *error) {
    ListingPages pages = {prefix, depth, names, .is_truncated = true};
    bool ok = true;
    while (ok && pages.is_truncated && (depth != LIST_FIRST_NAMES || !names->size))
        ok = read_page(client, &pages, error);
    buffer_free(&pages.token);
    return ok;
}
