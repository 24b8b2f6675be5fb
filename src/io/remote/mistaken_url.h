/* HTTP URLs that were written as if the server could list its files. Errors give the cause alone.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* What to say if the server refuses `url`; NULL unless it is a glob or a folder. */
const char *mistaken_url_advice(const char *url);

/* Fails if `head`, the start of what a source's URL gave, is a web page. */
bool mistaken_url_check_head(const char *url, Bytes head, Error *error);
