/* The local files in which the tools of AWS and the hub keep a user's settings and keys. */
#pragma once

#include "base/buffer.h"

/* Fills the empty `text` as UTF-8. They are optional, so one that can't be read leaves it empty. */
void account_file_read(const char *path, Buffer *text);
