#include "transform/syntax/scanner.h"

#include <ctype.h>

Scanner scanner_start(const char *text, Arena *arena, Error *error) {
    Scanner scanner = {.at = text, .line_start = text, .line = 1, .arena = arena, .error = error};
    scanner_advance(&scanner, 0);
    return scanner;
}

void scanner_advance(Scanner *scanner, size_t length) {
    const char *at = scanner->at + length;
    scanner->is_new_line = false;
    for (;; at++) {
        if (*at == '#')
            at += strcspn(at, "\n");
        if (*at == '\n') {
            scanner->line++;
            scanner->line_start = at + 1;
            scanner->is_new_line = true;
        } else if (strncmp(at, "\u00a0", 2) == 0) { /* web pages indent with no-break spaces */
            at++;
        } else if (!isspace((uint8_t)*at) && !(*at == '\\' && isspace((uint8_t)at[1]))) {
            break;
        }
    }
    scanner->at = at;
}

bool scanner_take(Scanner *scanner, const char *sign) {
    size_t length = strlen(sign);
    if (strncmp(scanner->at, sign, length) != 0)
        return false;
    scanner_advance(scanner, length);
    return true;
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (at[length] == '_' || isalpha((uint8_t)at[length]) ||
           (length > 0 && isdigit((uint8_t)at[length])))
        length++;
    return length;
}

bool scanner_take_word(Scanner *scanner, const char *word) {
    return word_length(scanner->at) == strlen(word) && scanner_take(scanner, word);
}

const char *scanner_take_text(Scanner *scanner, size_t length) {
    const char *text = arena_text(scanner->arena, (Bytes){(const uint8_t *)scanner->at, length});
    scanner_advance(scanner, length);
    return text;
}

const char *scanner_take_name(Scanner *scanner) {
    const char *at = scanner->at;
    size_t length = word_length(at);
    while (length > 0 && at[length] == '.' && word_length(at + length + 1) > 0)
        length += 1 + word_length(at + length + 1);
    return length > 0 ? scanner_take_text(scanner, length) : NULL;
}

const char *scanner_take_keyword(Scanner *scanner) {
    Scanner ahead = *scanner;
    const char *name = scanner_take_name(&ahead);
    if (!name || !scanner_take(&ahead, "="))
        return NULL;
    *scanner = ahead;
    return name;
}

/* Of a word, a string with its quotes, or one sign. */
static size_t token_length(const char *at) {
    if (*at != '"' && *at != '\'')
        return MAX(word_length(at), 1);
    const char *closing = strchr(at + 1, *at);
    return closing ? (size_t)(closing + 1 - at) : strlen(at);
}

bool scanner_find_loop(Scanner *scanner) {
    Scanner ahead = *scanner;
    for (int depth = 0; *ahead.at; scanner_advance(&ahead, token_length(ahead.at))) {
        if (depth == 0 && scanner_take_word(&ahead, "for")) {
            *scanner = ahead;
            return true;
        }
        if (strchr("([{", *ahead.at))
            depth++;
        else if (strchr(")]}", *ahead.at))
            depth--;
        if (depth < 0 || (depth == 0 && *ahead.at == ','))
            break;
    }
    return false;
}

Value scanner_value(const Scanner *scanner, ValueKind kind) {
    int column = (int)(scanner->at - scanner->line_start) + 1;
    return (Value){.kind = kind, .line = scanner->line, .column = column};
}

bool scanner_fail(const Scanner *scanner, const char *expected) {
    enum { MOST_QUOTED = 24 };
    Value here = scanner_value(scanner, VALUE_NONE);
    if (!*scanner->at)
        return FAIL_AT(&here, scanner->error, "expected %s, but the text ends", expected);
    int length = (int)MIN(strcspn(scanner->at, "\r\n"), MOST_QUOTED);
    while ((scanner->at[length] & 0xc0) == 0x80) /* finish the character */
        length++;
    return FAIL_AT(&here, scanner->error, "expected %s before '%.*s'", expected, length,
                   scanner->at);
}
