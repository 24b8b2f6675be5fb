#include "io/remote/mistaken_url.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "base/url.h"
#include "io/path.h"

#define USE_BRACES "name the shards with braces, as in 'train-{0000..0009}.tar'"
#define NO_FOLDERS "HTTP can't list a folder, so " USE_BRACES ", or give a list of the images"

/* The "?" of a glob starts a query that sets nothing. */
static bool is_glob(const char *url) {
    Bytes path = url_before_query(bytes_of_text(url)), name = path_name(path);
    const char *query = url + path.size;
    return memchr(path.data, '*', path.size) || memchr(name.data, '[', name.size) ||
           (*query && !strchr(query, '='));
}

const char *mistaken_url_advice(const char *url) {
    Bytes path = url_before_query(bytes_of_text(url));
    if (!url_is_http(path))
        return NULL;
    if (text_ends_with(path, "/"))
        return NO_FOLDERS;
    return is_glob(url) ? "HTTP takes no globs, so " USE_BRACES : NULL;
}

static bool is_web_page(Bytes head) {
    static const char *const STARTS[] = {"<!doctype html", "<html", "<pre>"};
    while (head.size && isspace(head.data[0]))
        head = bytes_after(head, 1);
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        size_t size = strlen(STARTS[i]);
        if (head.size >= size && strncasecmp((const char *)head.data, STARTS[i], size) == 0)
            return true;
    }
    return false;
}

bool mistaken_url_check_head(const char *url, Bytes head, Error *error) {
    Bytes path = url_before_query(bytes_of_text(url));
    if (!url_is_http(path) || !is_web_page(head))
        return true;
    bool names_file = path_stem(path).size < path.size && strchr(strstr(url, "://") + 3, '/');
    return FAIL(error, ERROR_DATA, "is a web page, not data; %s",
                names_file ? "give the link that downloads the file, with any credentials"
                           : NO_FOLDERS);
}
