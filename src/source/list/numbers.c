#include "source/list/numbers.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static bool could_mark_thousands(const char *number, const char *mark) {
    number += *number == '-' || *number == '+';
    return *number != '0' && mark > number && mark - number <= 3 && strlen(mark) == 4 &&
           strspn(mark + 1, "0123456789") == 3;
}

Number number_parse(Bytes text) {
    static const char MINUS_SIGN[] = "\u2212";
    char plain[64];
    if (text.size >= sizeof plain)
        return (Number){0};
    size_t dropped = bytes_start_with(text, MINUS_SIGN, 3) ? 2 : 0;
    Bytes copy = {(uint8_t *)plain, text.size - dropped};
    Number number = {0};
    char *mark = NULL;
    for (size_t i = 0; i < copy.size; i++) {
        plain[i] = (char)text.data[dropped + i];
        if (plain[i] == '.' || plain[i] == ',') {
            number.mark = plain[i] == '.' ? MARK_POINT : MARK_COMMA;
            *(mark = &plain[i]) = '.';
        }
    }
    plain[copy.size] = '\0';
    if (dropped)
        plain[0] = '-';
    number.is_ambiguous = mark && could_mark_thousands(plain, mark);
    number.is_whole = text_to_integer(copy, &number.whole);
    number.real = (double)number.whole;
    number.is_valid =
        number.is_whole || (text_to_real(copy, &number.real) && isfinite((float)number.real));
    return number;
}

Number number_parse_flag(Bytes text) {
    static const char *const TRUTHS[] = {"false", "true"};
    Number number = number_parse(text);
    for (int i = 0; !number.is_valid && i < 2; i++) {
        if (text.size == strlen(TRUTHS[i]) && text_ends_with(text, TRUTHS[i]))
            number = (Number){.is_valid = true, .is_whole = true, .real = i, .whole = i};
    }
    return number;
}

bool number_forms_check(const NumberForms *forms, ListReader *list) {
    const char *const *sure = forms->sure;
    if (sure[MARK_POINT] && sure[MARK_COMMA]) {
        list->row = sure[MARK_COMMA];
        return LIST_FAIL(list,
                         "a number has a decimal comma, but one on line %" PRIu64
                         " a point; write them all one way",
                         list_line(list, sure[MARK_POINT]));
    }
    /* Semicolons are the delimiter where the comma is the decimal mark. */
    bool prefers_comma = !sure[MARK_POINT] && (sure[MARK_COMMA] || list->dialect.delimiter == ';');
    const char *ambiguous = forms->ambiguous[prefers_comma ? MARK_POINT : MARK_COMMA];
    if (!ambiguous)
        return true;
    list->row = ambiguous;
    return LIST_FAIL(list,
                     "a number's %s may mark decimals or thousands; write decimals after a %s, and "
                     "nothing between thousands",
                     prefers_comma ? "point" : "comma", prefers_comma ? "comma" : "point");
}
