/* From the bytes of a text file to UTF-8 without a byte-order mark. Errors give the cause alone. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define TEXT_DEFAULT_CODE_PAGE "Windows-1252"
#define TEXT_CODE_PAGE_NOTICE                                                                      \
    "is not UTF-8, so it is read as " TEXT_DEFAULT_CODE_PAGE "; if that is wrong, save it as "     \
    "UTF-8, or give a list's encoding with --encoding"

/* Converts in place from the encoding `given`; where that is NULL, from UTF-16, UTF-8 or else
 * `code_page` (NULL for the default). Returns the one used, or NULL. */
const char *text_make_utf8(Buffer *text, const char *given, const char *code_page, Error *error);

/* The same for a small file that has been read, into `arena`. It is UTF-8 or UTF-16, or else in
 * `code_page` unless that is NULL. */
bool text_file_convert(Bytes raw, const char *code_page, Arena *arena, Bytes *text, Error *error);
/* The same where its encoding is known. */
bool text_file_convert_from(Bytes raw, const char *encoding, Arena *arena, Bytes *text,
                            Error *error);

/* The same for a file's first bytes, to tell its format: only ASCII is sure to be right. False if
 * they are not text. */
bool text_file_head(Bytes head, Buffer *text);

bool text_encoding_exists(const char *name);
