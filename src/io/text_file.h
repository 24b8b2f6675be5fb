/* The one reader of text files: lists, annotations, class files and settings. */
#pragma once

#include "base/bounds.h"
#include "base/buffer.h"
#include "io/text_encoding.h"
#include "io/timeout.h"

typedef struct {
    uint64_t limit; /* in bytes, stored and inflated */
    bool allows_url;
    Timeout timeout;
    const char *encoding;  /* iconv's name; NULL for UTF-16, UTF-8 or else the code page */
    const char *code_page; /* NULL for the default, which gets its notice unless `quiet` */
    bool quiet;
} TextRequest;

static inline TextRequest text_of_data(Timeout timeout) {
    return (TextRequest){.limit = LIMIT_INFLATED_BYTES, .allows_url = true, .timeout = timeout};
}

static inline TextRequest text_of_settings(void) {
    return (TextRequest){.limit = LIMIT_SETTINGS_BYTES};
}

/* Fills the empty `text` with the file as UTF-8, without a byte-order mark. The file may be gzipped
 * or a pipe. Returns the name of its encoding; or NULL, with `text` empty and an error that names
 * the file. */
const char *text_file_read(const char *path, TextRequest request, Buffer *text, Error *error);
