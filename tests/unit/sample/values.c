#include "sample/values.h"

#include <criterion/criterion.h>
#include <inttypes.h>

static Arena arena;

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(values, .fini = free_arena);

/* As "1", "[1 2]", or the error. */
static const char *numbers_of(const char *text, DType dtype) {
    NumberList numbers;
    Error error;
    if (!numbers_parse(bytes_of_text(text), dtype, &arena, &numbers, &error))
        return arena_text(&arena, bytes_of_text(error.message));
    const char *shown = "";
    for (int64_t i = 0; i < numbers.count; i++)
        shown = dtype == DTYPE_I64
                    ? arena_format(&arena, "%s %" PRId64, shown,
                                   ((const int64_t *)numbers.values.data)[i])
                    : arena_format(&arena, "%s %g", shown, ((const float *)numbers.values.data)[i]);
    return arena_format(&arena, numbers.is_list ? "[%s]" : "%s", shown + (*shown != 0));
}

Test(values, numbers_are_read_as_people_write_them) {
    static const char *const INTEGERS[][2] = {
        {" -7\r\n", "-7"},      {"3.0", "3"},
        {"True", "1"},          {"9007199254740993", "9007199254740993"},
        {"[4]", "[4]"},         {"3,4", "[3 4]"},
        {"(1, 2,)", "[1 2]"},   {"[100,200]", "[100 200]"},
        {"1\n2\t3", "[1 2 3]"}, {"[]", "[]"}};
    for (size_t i = 0; i < COUNT_OF(INTEGERS); i++)
        cr_expect_str_eq(numbers_of(INTEGERS[i][0], DTYPE_I64), INTEGERS[i][1]);
    static const char *const REALS[][2] = {{"1e-3", "0.001"},
                                           {"NaN", "nan"},
                                           {"0.5,2", "[0.5 2]"},
                                           {"1,2,3", "[1 2 3]"},
                                           {"[1. 2.5]", "[1 2.5]"}};
    for (size_t i = 0; i < COUNT_OF(REALS); i++)
        cr_expect_str_eq(numbers_of(REALS[i][0], DTYPE_F32), REALS[i][1]);
}

Test(values, what_could_be_misread_is_refused) {
    static const struct {
        const char *text;
        DType dtype;
        const char *cause;
    } CASES[] = {{"0,5", DTYPE_F32, "one number or a list"},
                 {"1,000", DTYPE_I64, "one number or a list"},
                 {"12,345.6", DTYPE_F32, "one number or a list"},
                 {"1.5", DTYPE_I64, "not a whole number"},
                 {"1,,2", DTYPE_I64, "not a whole"},
                 {"[[1], [2]]", DTYPE_I64, "not a whole"},
                 {"1e40", DTYPE_F32, "not a number"},
                 {"5 kg", DTYPE_F32, "not a number"},
                 {" ", DTYPE_F32, "empty"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cr_expect(strstr(numbers_of(CASES[i].text, CASES[i].dtype), CASES[i].cause), "%s",
                  CASES[i].text);
}
