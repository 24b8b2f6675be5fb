#include "io/text_file.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <unistd.h>

#include "support/scratch.h"

#define SIZED(literal) literal, sizeof(literal) - 1

TestSuite(text_file, .init = cr_redirect_stderr);

Test(text_file, every_encoding_becomes_utf8) {
    static const struct {
        const char *data;
        size_t size;
        const char *given, *used, *expected;
    } CASES[] = {
        {SIZED(""), NULL, "UTF-8", ""},
        {SIZED("\xef\xbb\xbfx\xc3\xa9\x1a"), NULL, "UTF-8", "x\u00e9"},
        {SIZED("\xe9 \x80"), NULL, "Windows-1252", "\u00e9 \u20ac"},
        {SIZED("\xff\xfex\0\x3d\xd8\x00\xde"), NULL, "UTF-16", "x\U0001f600"},
        {SIZED("\xfe\xff\0x"), NULL, "UTF-16", "x"},
        {SIZED("x\0y\0"), NULL, "UTF-16LE", "xy"},
        {SIZED("\0x\0y"), NULL, "UTF-16BE", "xy"},
        {SIZED("\xea\xee\xf2"), "cp1251", "cp1251", "\u043a\u043e\u0442"},
        {SIZED("\x94\x4c"), "cp932", "cp932", "\u732b"},
        {SIZED("xa"), "cp1258", "cp1258", "xa"}, /* where a letter waits for its accent */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer text = {0};
        Error error;
        const char *used =
            text_file_read(scratch_write("t", CASES[i].data, CASES[i].size),
                           (TextRequest){100, .encoding = CASES[i].given}, &text, &error);
        cr_assert_not_null(used, "%s", error.message);
        cr_expect_str_eq(used, CASES[i].used);
        cr_expect_str_eq((const char *)text.data, CASES[i].expected);
        buffer_free(&text);
    }
}

static void expect_refusal(const char *path, const char *cause) {
    Buffer text = {0};
    Error error;
    cr_expect_null(text_file_read(path, text_of_settings(), &text, &error));
    cr_expect(strstr(error.message, cause), "%s", error.message);
}

Test(text_file, other_files_are_refused_by_name) {
    expect_refusal(scratch_write("binary", SIZED("abc\0defg")), "binary: line 1: holds a NUL");
    expect_refusal(scratch_write("sjis", SIZED("a\n\x81\x40")),
                   "line 2: is not valid Windows-1252");
    expect_refusal(scratch_write("cut", SIZED("x\0y")), "cut: line 1: is not valid UTF-16LE");
    expect_refusal(scratch_path("absent"), "absent: No such file");
    cr_assert_eq(truncate(scratch_write_text("huge", ""), LIMIT_SETTINGS_BYTES + 1), 0);
    expect_refusal(scratch_path("huge"), "huge: larger than the limit");
}
