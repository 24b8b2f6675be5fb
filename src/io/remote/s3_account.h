/* Where S3 is and who asks: from the AWS_* variables, then the credentials and config files. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Unloaded when zeroed. Text that isn't set is NULL; without a key, requests go unsigned. */
typedef struct {
    const char *key, *secret, *token;
    const char *region; /* always set once it is loaded */
    const char *endpoint;
    Arena arena;
} S3Account;

/* Loading again picks up keys that were renewed in the file, and keeps the region. */
bool s3_account_load(S3Account *account, Error *error);
void s3_account_free(S3Account *account);

/* Takes a server's word for where a bucket is, if that can be a region's name. */
void s3_account_move(S3Account *account, const char *region);

/* The HTTP URL for an s3:// one, in the canonical form that is signed. With a `query`, it is the
 * bucket's. */
const char *s3_address(const S3Account *account, const char *url, const char *query, Arena *arena,
                       Error *error);

/* NULL for a variable that is unset or empty. */
const char *variable_text(const char *name);
