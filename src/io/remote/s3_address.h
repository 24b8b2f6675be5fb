/* Where an S3 bucket is, and the HTTP URL of an object in it. */
#pragma once

#include "io/remote/s3_account.h"

/* Takes a server's word for where the bucket of `url` is, if that can be a region's name. */
void s3_account_move(S3Account *account, const char *url, Bytes region);
const char *s3_region(const S3Account *account, const char *url);

/* The HTTP URL for an s3:// one, in the canonical form that is signed. With a `query`, it is the
 * bucket's. */
const char *s3_address(const S3Account *account, const char *url, const char *query, Arena *arena,
                       Error *error);
