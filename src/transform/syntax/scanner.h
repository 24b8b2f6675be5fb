/* A place in transform text, and the words and signs that can be taken there. A copy looks ahead.
 */
#pragma once

#include "transform/syntax/value.h"

typedef struct {
    const char *at; /* never on a blank or a comment */
    const char *line_start;
    int line;
    bool is_new_line; /* a line ended since what was taken last */
    Arena *arena;     /* for the text that is taken */
    Error *error;
} Scanner;

Scanner scanner_start(const char *text, Arena *arena, Error *error);

/* Passes over `length` bytes, and the blanks and comments behind them. */
void scanner_advance(Scanner *scanner, size_t length);

/* Each takes nothing, and returns false or NULL, unless the text goes on so. */
bool scanner_take(Scanner *scanner, const char *sign);
bool scanner_take_word(Scanner *scanner, const char *word);
/* A name with its dots: `a.b.c`. */
const char *scanner_take_name(Scanner *scanner);
/* `name =`; it returns the name. */
const char *scanner_take_keyword(Scanner *scanner);

/* The next `length` bytes. */
const char *scanner_take_text(Scanner *scanner, size_t length);

/* Goes behind the `for` that follows the first item inside a bracket. If there is none, it returns
 * false and stays. */
bool scanner_find_loop(Scanner *scanner);

/* An empty value that starts here. */
Value scanner_value(const Scanner *scanner, ValueKind kind);

/* Says that `expected` doesn't come here, and returns false. */
bool scanner_fail(const Scanner *scanner, const char *expected);
