/* Where S3 is and who asks: from the AWS_* variables, then the credentials and config files. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { S3_STYLE_AUTO, S3_STYLE_VIRTUAL, S3_STYLE_PATH } S3AddressingStyle;

/* Unloaded when zeroed. Text that isn't set is NULL; without a key, requests go unsigned. Text
 * stays in place until the account is freed. */
typedef struct {
    const char *key, *secret, *token;
    const char *key_command; /* the profile's credential_process, where it has no keys itself */
    const char *region;      /* always set once it is loaded */
    const char *endpoint, *ca_bundle;
    S3AddressingStyle style;
    bool uses_fips, uses_dualstack;
    struct BucketRegion *moved; /* the buckets that are in another region */
    Arena arena;
} S3Account;

/* Loading again picks up keys that were renewed in the file. */
bool s3_account_load(S3Account *account, Error *error);
void s3_account_free(S3Account *account);
