/* libcurl, loaded on first need: it brings some thirty libraries that a local run doesn't want. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
    X(global_init) X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_getinfo) \
    X(slist_append) X(slist_free_all) X(multi_init) X(multi_cleanup) X(multi_setopt) \
    X(multi_add_handle) X(multi_remove_handle) X(multi_socket_action) X(multi_timeout) \
    X(multi_info_read) X(easy_strerror) X(version_info)
/* clang-format on */

#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

/* The library is never unloaded. Loading it opens no connection and starts no thread. */
bool libcurl_load(Libcurl *curl, Error *error);
