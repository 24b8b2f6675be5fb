/* A whole source as one line of text, so that a test states all that it expects. */
#pragma once

#include "source/source.h"
#include "support/scratch.h"

/* The start of JSON that is nested beyond the limit. */
#define TOO_DEEP "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["

typedef struct {
    Settings settings;
    Source *source;
    Error error;
} Opened;

/* Opens `words`, which are split at spaces, from within the scratch folder. */
void opened_open(Opened *opened, const char *words);
void opened_close(Opened *opened);

/* Each sample as key=label|field[boxes], then the class names in braces; or "error: ...", or
 * "usage: ...". The text lasts until the test ends. */
const char *listing_of(const char *words);

void expect_listing(const char *words, const char *expected);
/* The listing must start with `kind`, and hold `cause`. */
void expect_refusal(const char *words, const char *kind, const char *cause);

/* Makes an empty file for each of `names`, which are split at spaces. */
void touch_all(const char *names);
