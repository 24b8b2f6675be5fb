#include "base/url.h"

#include <criterion/criterion.h>
#include <stdio.h>

Test(url, secrets_leave_and_the_message_stays) {
    static const char *const CASES[][2] = {
        {"https://me:pw@host:8080/a.tar?sig=x/y: cause", "https://host:8080/a.tar: cause"},
        {"http://token@host?sig=x", "http://host"},
        {"http://me:p/w@d@host/a", "http://host/a"},
        {"http://[::1]:80/a@2x.png", "http://[::1]:80/a@2x.png"},
        {"http://host/a b.png?sig=x; http://u:p@other/", "http://host/a b.png; http://other/"},
        {"pipe:curl 'https://host/a?sig=x' | cat", "pipe:curl 'https://host/a' | cat"},
        {"http://host/a: did you mean b?", "http://host/a: did you mean b?"},
        {"s3://bucket/s?.tar", "s3://bucket/s?.tar"},
        {"me@host/what?.png", "me@host/what?.png"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[100];
        snprintf(text, sizeof text, "%s", CASES[i][0]);
        url_remove_secrets(text);
        cr_expect_str_eq(text, CASES[i][1]);
    }
}
