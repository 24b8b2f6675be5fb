/* The text of a list or annotation file, which may be gzipped, remote or a pipe. */
#pragma once

#include "source/format.h"

/* Both fill the empty `text` with UTF-8, as text_read_file does. */
bool text_file_read(const char *path, Timeout timeout, Buffer *text, Error *error);
/* False if the probed file is not text. */
bool text_file_head(const Probe *probe, Buffer *text);
