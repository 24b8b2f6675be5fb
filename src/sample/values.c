#include "sample/values.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "io/text_file.h"

enum { SHOWN_BYTES = 60, THOUSANDS_DIGITS = 3 };

static bool is_separator(uint8_t byte) {
    return byte && strchr(" ,\t\r\n", byte);
}

static bool is_word(Bytes text, const char *word) {
    return text.size == strlen(word) && text_ends_with(text, word);
}

static bool parse_integer(Bytes text, int64_t *value) {
    *value = is_word(text, "true");
    return *value || is_word(text, "false") || text_to_integer(text, value);
}

static bool parse_real(Bytes text, float *value) {
    double real;
    int64_t whole;
    if (is_word(text, "nan"))
        *value = NAN;
    else if (text_to_real(text, &real))
        *value = (float)real;
    else if (parse_integer(text, &whole))
        *value = (float)whole;
    else
        return false;
    return !isinf(*value);
}

static size_t count_digits(const uint8_t *at, const uint8_t *end) {
    size_t count = 0;
    while (at + count < end && at[count] >= '0' && at[count] <= '9')
        count++;
    return count;
}

/* As "0,5" is in much of the world, and "1,000" in the rest. */
static bool may_be_one_number(Bytes text, DType dtype) {
    const uint8_t *end = text.data + text.size, *at = text.data + bytes_start_with(text, "-", 1);
    size_t first = count_digits(at, end), commas = 0;
    bool in_thousands = first <= THOUSANDS_DIGITS;
    for (at += first; at < end && *at == ','; commas++) {
        size_t digits = count_digits(++at, end);
        if (!digits)
            return false;
        in_thousands &= digits == THOUSANDS_DIGITS;
        at += digits;
    }
    bool has_fraction = at < end && *at == '.' && at + 1 + count_digits(at + 1, end) == end;
    if (!first || !commas || (at < end && !has_fraction))
        return false;
    return in_thousands || (dtype == DTYPE_F32 && commas == 1 && !has_fraction);
}

static Bytes without_separators(Bytes text) {
    while (text.size && is_separator(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size && is_separator(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Takes the next number's text, and what separates it from the one after. */
static bool take_word(Bytes *rest, Bytes *word) {
    *word = (Bytes){rest->data, 0};
    while (word->size < rest->size && !is_separator(rest->data[word->size]))
        word->size++;
    size_t end = word->size, commas = 0;
    for (; end < rest->size && is_separator(rest->data[end]); end++)
        commas += rest->data[end] == ',';
    *rest = bytes_after(*rest, end);
    return commas <= 1;
}

bool numbers_parse(Bytes text, DType dtype, Arena *arena, NumberList *numbers, Error *error) {
    Bytes rest = without_separators(text_trim(text)), shown = text_prefix(rest, SHOWN_BYTES);
    if (!rest.size)
        return FAIL(error, ERROR_DATA, "it is empty");
    bool has_brackets = (rest.data[0] == '[' && text_ends_with(rest, "]")) ||
                        (rest.data[0] == '(' && text_ends_with(rest, ")"));
    if (has_brackets)
        rest = without_separators((Bytes){rest.data + 1, rest.size - 2});
    else if (may_be_one_number(rest, dtype))
        return FAIL(error, ERROR_DATA,
                    "'%.*s' may be one number or a list; write a number without commas, and a list "
                    "in brackets",
                    BYTES_ARG(shown));
    size_t size = dtype_size(dtype), count = 0;
    uint8_t *values = arena_alloc(arena, (rest.size / 2 + 1) * size);
    for (Bytes word; rest.size; count++) {
        void *value = values + count * size;
        if (!take_word(&rest, &word) ||
            !(dtype == DTYPE_I64 ? parse_integer(word, value) : parse_real(word, value)))
            return FAIL(error, ERROR_DATA, "'%.*s' is not a %snumber, or a list of them",
                        BYTES_ARG(shown), dtype == DTYPE_I64 ? "whole " : "");
    }
    *numbers = (NumberList){{values, count * size}, (int64_t)count, has_brackets || count != 1};
    return true;
}

static bool parse_numbers(const FieldSpec *field, Bytes text, Arena *arena, Bytes *value,
                          Error *error) {
    NumberList numbers;
    if (!numbers_parse(text, field->dtype, arena, &numbers, error))
        return false;
    int64_t expected = field->rank ? field->shape[0] : 1;
    *value = numbers.values;
    return numbers.count == expected ||
           FAIL(error, ERROR_DATA, "it has %" PRId64 " number%s, where other samples have %" PRId64,
                numbers.count, numbers.count == 1 ? "" : "s", expected);
}

static Bytes without_line_end(Bytes text) {
    text.size -= text_ends_with(text, "\n");
    text.size -= text_ends_with(text, "\r");
    return text;
}

bool value_parse_field(const FieldSpec *field, const char *code_page, Arena *arena, Datum *datum,
                       Error *error) {
    const RoleTraits *traits = field_traits(field);
    Bytes *value = &datum->bytes;
    if (datum->path && traits->is_utf8) {
        if (!text_file_convert(*value, code_page, arena, value, error))
            return false;
        *value = without_line_end(*value);
    }
    if (traits->form == FORM_NUMBERS)
        return parse_numbers(field, *value, arena, value, error);
    return !traits->is_utf8 || text_is_utf8(*value) ||
           FAIL(error, ERROR_DATA, "it is not UTF-8 text; convert it, or use the role bytes");
}
