/* The URLs that Stoker reads, and the parts of any URL that may be credentials. */
#pragma once

#include "base/bytes.h"

/* http:// or https://. */
bool url_is_http(Bytes path);
bool url_is_https(Bytes path);
/* s3://BUCKET/KEY, whose key is literal: it has no escapes and no query. */
bool url_is_s3(Bytes path);

/* hf://datasets/OWNER/NAME[@REVISION][/PATH], whose path is literal too. */
bool url_is_hub(Bytes path);

/* Either of those two: it has folders that can be listed. */
static inline bool url_is_store(Bytes path) {
    return url_is_s3(path) || url_is_hub(path);
}

static inline bool url_is_remote(const char *path) {
    return url_is_http(bytes_of_text(path)) || url_is_store(bytes_of_text(path));
}

typedef struct {
    Bytes repository; /* OWNER/NAME; empty where the URL has another form */
    Bytes revision;
    const char *path;
} HubUrl;

HubUrl url_hub_parts(const char *url);

/* What follows an S3 URL's bucket and slash; or a hub URL's path. */
const char *url_s3_key(const char *url);

/* All before an HTTP URL's query. Any other path comes back whole. */
Bytes url_before_query(Bytes path);

/* Removes the user, the password and the query from every URL in `text`. */
void url_remove_secrets(char *text);
