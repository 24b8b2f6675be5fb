#include "base/error.h"

#include <criterion/criterion.h>

#include "base/buffer.h"
#include "base/text.h"

Test(error, a_long_message_is_cut_between_characters) {
    Buffer name = {0};
    for (int i = 0; i < 400; i++)
        buffer_format(&name, "\U0001f431");
    for (int shift = 0; shift < 4; shift++) {
        Error error;
        error_set(&error, ERROR_DATA, "%.*s%.*s%.*s: the cause", shift, "abc", BYTES_ARG(name),
                  shift, "abc");
        cr_assert(text_is_utf8(bytes_of_text(error.message)));
        cr_assert(strstr(error.message, "\U0001f431...\U0001f431"));
        cr_assert(text_ends_with(bytes_of_text(error.message), ": the cause"));
    }
    buffer_free(&name);
}

Test(error, controls_and_stray_bytes_are_escaped) {
    Error error;
    error_set(&error, ERROR_DATA, "caf\xe9\n, caf\u00e9, %.1s", "\u00e9");
    cr_assert_str_eq(error.message, "caf\\xe9\\x0a, caf\u00e9, \\xc3");
}
