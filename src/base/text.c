#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

bool lines_next(Lines *lines, Bytes *line) {
    /* Searching a window at a time keeps a file that has only CR linear. */
    enum { WINDOW = 512 };
    Bytes rest = lines->rest;
    if (rest.size == 0)
        return false;
    const uint8_t *end = NULL;
    for (size_t at = 0; !end && at < rest.size; at += WINDOW) {
        const uint8_t *window = rest.data + at;
        size_t size = MIN(WINDOW, rest.size - at);
        const uint8_t *lf = memchr(window, '\n', size);
        const uint8_t *cr = memchr(window, '\r', lf ? (size_t)(lf - window) : size);
        end = cr ? cr : lf;
    }
    *line = (Bytes){rest.data, end ? (size_t)(end - rest.data) : rest.size};
    size_t taken = line->size + (end != NULL);
    if (end && *end == '\r' && taken < rest.size && end[1] == '\n')
        taken++;
    lines->rest = (Bytes){rest.data + taken, rest.size - taken};
    lines->number++;
    return true;
}

uint64_t text_line_number(Bytes text, size_t offset) {
    Lines lines = {.rest = {text.data, MIN(offset + 1, text.size)}};
    for (Bytes line; lines_next(&lines, &line);)
        continue;
    return MAX(lines.number, 1);
}

/* The size of the space at one end of `text`, or 0. */
static inline size_t space_size(Bytes text, bool at_start) {
    /* No-break, narrow no-break, zero-width, ideographic, and the mark of an appended file. */
    static const char *const WIDE[] = {"\u00a0", "\u202f", "\u200b", "\u3000", "\ufeff"};
    if (text.size == 0)
        return 0;
    uint8_t outer = text.data[at_start ? 0 : text.size - 1];
    if (outer < 0x80)
        return outer == ' ' || outer == '\t';
    for (size_t i = 0; i < COUNT_OF(WIDE); i++) {
        size_t size = strlen(WIDE[i]);
        if (size <= text.size &&
            memcmp(text.data + (at_start ? 0 : text.size - size), WIDE[i], size) == 0)
            return size;
    }
    return 0;
}

Bytes text_trim(Bytes text) {
    for (size_t size; (size = space_size(text, true));)
        text = (Bytes){text.data + size, text.size - size};
    for (size_t size; (size = space_size(text, false));)
        text.size -= size;
    return text;
}

bool text_ends_with(Bytes text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size &&
           strncasecmp((const char *)text.data + text.size - size, suffix, size) == 0;
}

/* NumPy's savetxt writes 3 as 3.000000000000000000e+00. */
static bool scientific_to_integer(Bytes text, int64_t *value) {
    double real;
    if (!text_to_real(text, &real) || real != floor(real) || fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

bool text_to_integer(Bytes text, int64_t *value) {
    if (text.size == 0)
        return false;
    int sign = text.data[0] == '-' ? -1 : 1;
    size_t first = sign < 0 || text.data[0] == '+';
    size_t at = first;
    int64_t number = 0;
    for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '9'; at++) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, sign * (text.data[at] - '0'), &number))
            return false;
    }
    if (at == first)
        return false;
    if (at < text.size && text.data[at] == '.') {
        for (at++; at < text.size && text.data[at] == '0';)
            at++;
    }
    if (at < text.size)
        return (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size)) &&
               scientific_to_integer(text, value);
    *value = number;
    return true;
}

/* With so few digits both sides of the division are exact, so it rounds as strtod does. */
static bool short_decimal_to_real(Bytes text, double *value) {
    static const double TENS[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (text.size == 0 || text.size > COUNT_OF(TENS) || text.data[0] == '.')
        return false;
    int64_t digits = 0;
    size_t point = text.size - 1;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] >= '0' && text.data[i] <= '9')
            digits = 10 * digits + (text.data[i] - '0');
        else if (text.data[i] == '.' && i < point && point == text.size - 1)
            point = i;
        else
            return false;
    }
    *value = (double)digits / TENS[text.size - 1 - point];
    return true;
}

bool text_to_real(Bytes text, double *value) {
    if (short_decimal_to_real(text, value))
        return true;
    char copy[128];
    if (text.size == 0 || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    if (strspn(copy, "0123456789.+-eE") != text.size)
        return false;
    char *end;
    double number = strtod(copy, &end);
    if (*end || !isfinite(number))
        return false;
    *value = number;
    return true;
}

const char *variable_text(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}
