/* The objects of a bucket, or the files of a repository on the hub, whose names start alike, over
 * as many pages as there are. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"
#include "io/remote/listing_depth.h"
#include "io/timeout.h"

/* `prefix` is an s3:// or hf:// URL. Appends to `names` the rest of each key, and a NUL. Errors
 * name it. */
bool store_list(const char *prefix, ListingDepth depth, Timeout timeout, Buffer *names,
                Error *error);

struct Client;

/* Whether any key is seen to start with `url` and a slash. */
bool store_has_folder(struct Client *client, const char *url);
