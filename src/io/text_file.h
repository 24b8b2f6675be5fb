/* The one reader of text files: lists, annotations, class files and settings. */
#pragma once

#include "base/arena.h"
#include "base/bounds.h"
#include "base/error.h"
#include "io/timeout.h"

#define TEXT_DEFAULT_CODE_PAGE "Windows-1252"
#define TEXT_CODE_PAGE_NOTICE                                                                      \
    "is not UTF-8, so it is read as " TEXT_DEFAULT_CODE_PAGE "; if that is wrong, save it as "     \
    "UTF-8, or give a list's encoding with --encoding"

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

/* The same for a small file that has been read, into `arena`. It is UTF-8 or UTF-16, or else in
 * `code_page` unless that is NULL. Errors give the cause alone. */
bool text_file_convert(Bytes raw, const char *code_page, Arena *arena, Bytes *text, Error *error);
/* The same where its encoding is known. */
bool text_file_convert_from(Bytes raw, const char *encoding, Arena *arena, Bytes *text,
                            Error *error);

/* The same for a file's first bytes, to tell its format: only ASCII is sure to be right. False if
 * they are not text. */
bool text_file_head(Bytes head, Buffer *text);

bool text_encoding_exists(const char *name);
