/* HTTP URLs that were written as if the server could list its files. Errors give the cause alone.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* After `url` was found missing: adds the reason to `error`, if it is a glob or a folder. */
void mistaken_url_explain(const char *url, Error *error);

/* Fails if `head`, the start of what a source's URL gave, is a web page. */
bool mistaken_url_check_head(const char *url, Bytes head, Error *error);
