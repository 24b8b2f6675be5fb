/* The objects of a bucket, or the files of a repository on the hub, whose names start alike, over
 * as many pages as there are. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "io/timeout.h"

typedef enum {
    LIST_ONE_LEVEL, /* what follows a further slash shows as one name, which ends in it */
    LIST_ALL_LEVELS,
    LIST_FIRST_NAMES, /* of one level, up to the first page that has any */
} ListingDepth;

/* `prefix` is an s3:// or hf:// URL. Appends to `names` the rest of each key, and a NUL. Errors
 * name it. */
bool store_list(const char *prefix, ListingDepth depth, Timeout timeout, Buffer *names,
                Error *error);

struct Client;

/* Whether any key is seen to start with `url` and a slash. */
bool store_has_folder(struct Client *client, const char *url);
