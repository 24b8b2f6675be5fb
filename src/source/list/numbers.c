#include "source/list/numbers.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

/* Whether the only comma of a number could also separate thousands. */
static bool could_be_thousands(const char *number, const char *comma) {
    number += *number == '-' || *number == '+';
    return *number != '0' && comma > number && comma - number <= 3 && strlen(comma) == 4 &&
           strspn(comma + 1, "0123456789") == 3;
}

Number number_parse(Bytes text) {
    static const char MINUS_SIGN[] = "\u2212";
    Number number = {.form = NUMBER_WHOLE};
    if (text_to_integer(text, &number.whole)) {
        number.real = (double)number.whole;
        return number;
    }
    char plain[64];
    if (text.size >= sizeof plain)
        return (Number){0};
    size_t dropped = bytes_start_with(text, MINUS_SIGN, 3) ? 2 : 0;
    Bytes copy = {(uint8_t *)plain, text.size - dropped};
    *(char *)mempcpy(plain, text.data + dropped, copy.size) = '\0';
    if (dropped)
        plain[0] = '-';
    char *comma = strchr(plain, ',');
    number.form = !comma                             ? NUMBER_POINT
                  : could_be_thousands(plain, comma) ? NUMBER_DOUBTFUL
                                                     : NUMBER_COMMA;
    if (comma)
        *comma = '.';
    if (!text_to_real(copy, &number.real) || !isfinite((float)number.real))
        return (Number){0};
    if (number.form != NUMBER_DOUBTFUL && text_to_integer(copy, &number.whole))
        number.form = NUMBER_WHOLE;
    return number;
}

bool number_forms_check(const NumberForms *forms, Rows *rows) {
    const char *point = forms->rows[NUMBER_POINT];
    const char *comma = forms->rows[NUMBER_COMMA];
    const char *doubtful = forms->rows[NUMBER_DOUBTFUL];
    if (point && comma) {
        rows->row = comma;
        return ROWS_FAIL(rows,
                         "a number has a decimal comma, but one on line %" PRIu64
                         " a point; write them all one way",
                         rows_line(rows, point));
    }
    /* Semicolons are the delimiter where the comma is the decimal mark. */
    if (doubtful && !comma && (point || rows->dialect.delimiter != ';')) {
        rows->row = doubtful;
        return ROWS_FAIL(rows, "a number's comma may mark decimals or thousands; write a decimal "
                               "point, and nothing between thousands");
    }
    return true;
}
