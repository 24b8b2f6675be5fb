#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/text.h"

Test(saved_text, lines_end_in_three_ways) {
    static const char *const EXPECTED[] = {"a", "b", "", "c", "d"};
    Lines lines = {.rest = bytes_of_text("a\r\n \u00a0b\t\r\rc\nd")};
    Bytes line;
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
        cr_assert(lines_next(&lines, &line));
        cr_expect(bytes_equal(text_trim(line), bytes_of_text(EXPECTED[i])));
        cr_expect_eq(lines.number, i + 1);
    }
    cr_expect_not(lines_next(&lines, &line));
}

Test(saved_text, numbers_are_whole_and_plain) {
    int64_t whole;
    double real;
    cr_expect(text_to_integer(bytes_of_text("-9223372036854775808"), &whole) && whole == INT64_MIN);
    cr_expect(text_to_integer(bytes_of_text("+3.000"), &whole) && whole == 3);
    cr_expect(text_to_integer(bytes_of_text("1.200e+01"), &whole) && whole == 12);
    static const char *const DECIMALS[] = {
        "0.3", "007", "5.", "427.13", "0.1234567890123", "9007199254740993.1"};
    for (size_t i = 0; i < COUNT_OF(DECIMALS); i++)
        cr_expect(text_to_real(bytes_of_text(DECIMALS[i]), &real) &&
                      real == strtod(DECIMALS[i], NULL),
                  "%s", DECIMALS[i]);
    cr_expect_not(text_to_real(bytes_of_text("1.2.3"), &real));
    cr_expect(text_to_real(bytes_of_text("-.5e1"), &real) && real == -5);
    static const char *const NOT_WHOLE[] = {"", "-", "3.5", "3x", "9223372036854775808"};
    for (size_t i = 0; i < COUNT_OF(NOT_WHOLE); i++)
        cr_expect_not(text_to_integer(bytes_of_text(NOT_WHOLE[i]), &whole), "%s", NOT_WHOLE[i]);
    static const char *const NOT_REAL[] = {"", ".", "nan", "0x10", "1e999", " 1", "1-2"};
    for (size_t i = 0; i < COUNT_OF(NOT_REAL); i++)
        cr_expect_not(text_to_real(bytes_of_text(NOT_REAL[i]), &real), "%s", NOT_REAL[i]);
}
