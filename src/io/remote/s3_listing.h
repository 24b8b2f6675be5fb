/* The objects of a bucket, or the files of a repository on the hub, whose names start alike, over
 * as many pages as there are. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "io/timeout.h"

typedef enum {
    S3_ONE_LEVEL, /* what follows a further slash shows as one name, which ends in it */
    S3_ALL_LEVELS,
} S3Depth;

/* `prefix` is an s3:// or hf:// URL. Appends to `names` the rest of each key, and a NUL. Errors
 * name it. */
bool s3_list(const char *prefix, S3Depth depth, Timeout timeout, Buffer *names, Error *error);

struct Client;

/* Whether any key is seen to start with `url` and a slash. */
bool s3_has_folder(struct Client *client, const char *url);
