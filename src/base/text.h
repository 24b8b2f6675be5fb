/* Lines, numbers and characters of UTF-8 text. */
#pragma once

#include "base/bytes.h"

bool text_is_utf8(Bytes text);
/* The length of the well-formed multi-byte character that `text` starts with, or 0. */
size_t text_utf8_length(Bytes text);
/* The control character (C0, DEL or C1) that `text` starts with, or -1. */
int text_control(Bytes text);
/* Writes up to 4 bytes of UTF-8, and returns how many. A lone surrogate becomes U+FFFD. */
size_t text_encode_character(uint32_t code, uint8_t *out);
/* The first or last `most` bytes, less the part of a character that they would cut. */
Bytes text_prefix(Bytes text, size_t most);
Bytes text_suffix(Bytes text, size_t most);

/* Set `rest` to the text and zero `number`. */
typedef struct {
    Bytes rest;
    uint64_t number; /* of the line last returned, from 1 */
} Lines;

/* The next line without its LF, CRLF or CR; false at the end. */
bool lines_next(Lines *lines, Bytes *line);

/* The number, from 1, of the line that holds the byte at `offset`; past the end, of the last. */
uint64_t text_line_number(Bytes text, size_t offset);

/* Without spaces, tabs, no-break and invisible spaces at either end. */
Bytes text_trim(Bytes text);

/* Ignores the case of ASCII letters. */
bool text_ends_with(Bytes text, const char *suffix);

/* Whether all of `text` is a finite, decimal number. A whole one may be written "3.000" or "1e6".
 */
bool text_to_integer(Bytes text, int64_t *value);
bool text_to_real(Bytes text, double *value);

/* NULL for an environment variable that is unset or empty. */
const char *variable_text(const char *name);
