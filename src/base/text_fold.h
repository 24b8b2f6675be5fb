/* Forms of UTF-8 text in which names that look alike are equal. Each function replaces the contents
 * of `out`. Text that is not UTF-8 keeps its form. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* Unicode's NFC: a letter and its accent become one character. */
void text_compose(Bytes text, Buffer *out);

/* NFKC without letter case, and without the ASCII characters in `dropped`. Accents stay. */
void text_fold(Bytes text, const char *dropped, Buffer *out);
