#include "base/braces.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/buffer.h"
#include "base/text.h"

typedef struct {
    const char *open, *close;
    bool is_range;
    int64_t first, last, step;
    int width;
} Braces;

/* "FIRST..LAST" or "FIRST..LAST..STEP". A leading zero pads all numbers to one width. */
static bool parse_range(Braces *braces) {
    enum { MOST_DIGITS = 18 }; /* so that LAST - FIRST can't overflow */
    int64_t numbers[3] = {0, 0, 1};
    int count = 0;
    int widest = 0;
    bool padded = false;
    for (const char *at = braces->open + 1;; at += 2) {
        const char *digits = at + (*at == '-');
        const char *end = digits + strspn(digits, "0123456789");
        if (count == 3 || end - digits > MOST_DIGITS ||
            !text_to_integer(bytes_between(at, end), &numbers[count]))
            return false;
        if (count++ < 2) {
            widest = MAX(widest, (int)(end - at));
            padded |= *digits == '0' && end - digits > 1;
        }
        at = end;
        if (at == braces->close)
            break;
        if (strncmp(at, "..", 2) != 0)
            return false;
    }
    braces->first = numbers[0];
    braces->last = numbers[1];
    braces->step = MAX(llabs(numbers[2]), 1) * (numbers[1] < numbers[0] ? -1 : 1);
    braces->width = padded ? widest : 0;
    return count > 1;
}

/* The comma or closing brace that ends the choice at `at`, or NULL. */
static const char *end_of_choice(const char *at) {
    for (int depth = 0; *at; at++) {
        if (depth == 0 && (*at == ',' || *at == '}'))
            return at;
        depth += (*at == '{') - (*at == '}');
    }
    return NULL;
}

/* A command has braces of its own: JSON, awk, `${NAME,,}`, `[0-9]{1,3}`. Shards are plain words. */
static bool belong_to_command(const Braces *braces, bool are_first) {
    if (!are_first && strchr(braces->is_range ? "$" : "$\\]", braces->open[-1]))
        return true;
    for (const char *at = braces->open; at < braces->close; at++) {
        bool is_code = strchr(" \t\n;|(", *at) || (*at == ':' && at[1] != '/') ||
                       (*at == '$' && isdigit((uint8_t)at[1]));
        if (is_code)
            return true;
    }
    return false;
}

/* The first braces that hold choices or a range. Others, such as `${NAME}`, are ordinary text. */
static bool find_braces(const char *pattern, bool is_command, Braces *braces) {
    for (const char *open = pattern; (open = strchr(open, '{')); open++) {
        const char *first_end = end_of_choice(open + 1);
        const char *close = first_end;
        while (close && *close == ',')
            close = end_of_choice(close + 1);
        if (!close)
            continue;
        *braces = (Braces){.open = open, .close = close, .is_range = close == first_end};
        if (is_command && belong_to_command(braces, open == pattern))
            continue;
        if (!braces->is_range || parse_range(braces))
            return true;
    }
    return false;
}

static bool expand_braces(const BraceWalk *walk, const char *pattern, int depth);

static bool expand_choice(const BraceWalk *walk, const char *pattern, const Braces *braces,
                          Bytes choice, int depth) {
    Buffer chosen = {0};
    buffer_format(&chosen, "%.*s%.*s%s", (int)(braces->open - pattern), pattern, BYTES_ARG(choice),
                  braces->close + 1);
    bool ok = expand_braces(walk, (const char *)chosen.data, depth + 1);
    buffer_free(&chosen);
    return ok;
}

static bool expand_braces(const BraceWalk *walk, const char *pattern, int depth) {
    Braces braces;
    if (!find_braces(pattern, walk->is_command, &braces))
        return walk->visit(walk->context, pattern);
    if (depth == LIMIT_NESTING)
        return FAIL(walk->error, ERROR_USAGE, "%s: has more than %d pairs of braces", walk->text,
                    LIMIT_NESTING);
    bool ok = true;
    if (braces.is_range) {
        Buffer number = {0};
        for (int64_t i = 0; ok && i <= (braces.last - braces.first) / braces.step; i++) {
            number.size = 0;
            buffer_format(&number, "%0*" PRId64, braces.width, braces.first + i * braces.step);
            ok = expand_choice(walk, pattern, &braces, buffer_bytes(&number), depth);
        }
        buffer_free(&number);
        return ok;
    }
    for (const char *at = braces.open + 1, *end; ok && at <= braces.close; at = end + 1) {
        end = end_of_choice(at);
        ok = expand_choice(walk, pattern, &braces, bytes_between(at, end), depth);
    }
    return ok;
}

bool braces_expand(const BraceWalk *walk) {
    return expand_braces(walk, walk->text, 0);
}
