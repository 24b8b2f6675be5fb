#include <criterion/criterion.h>
#include <unistd.h>

#include "listing.h"
#include "source/expand.h"

static void expect_expansion(const char *pattern, const char *expected) {
    Arena arena = {0};
    TextList paths;
    Error error;
    bool ok = expand_sources((TextList){&pattern, 1}, (Timeout){0}, &arena, &paths,
                             &(const char *){NULL}, &error);
    const char *text = ok ? "" : error.message;
    for (size_t i = 0; ok && i < paths.count; i++)
        text = arena_format(&arena, "%s%s%s", text, i ? " " : "", paths.items[i]);
    cr_expect_str_eq(text, expected, "%s gave %s", pattern, text);
    arena_free(&arena);
}

Test(expansion, ranges_and_choices) {
    expect_expansion("s-{08..11}.tar", "s-08.tar s-09.tar s-10.tar s-11.tar");
    expect_expansion("{10..8}", "10 9 8");
    expect_expansion("{0..8..4}", "0 4 8");
    expect_expansion("{a,b{1..2},}{x,y}", "ax ay b1x b1y b2x b2y x y");
    expect_expansion("pipe:cat ${D}/*{1,2}", "pipe:cat ${D}/*1 pipe:cat ${D}/*2");
    expect_expansion("{a}{1..}{b,c", "{a}{1..}{b,c");
}

Test(expansion, a_command_keeps_its_own_braces) {
    static const char *const COMMANDS[] = {"pipe:curl -d '{\"a\":1,\"b\":{\"c\":[2,3]}}' u",
                                           "pipe:awk '{print $1,$2}' f",
                                           "pipe:awk '{print$1,$2}' f",
                                           "pipe:cat ${D,,} ${E:-a,b}",
                                           "pipe:grep -E '[0-9]{1,3}' f",
                                           "pipe:sed 's/a\\{1,3\\}//' f",
                                           "pipe:{ cat a,b; }",
                                           "pipe:aws --query {k:Key,s:Size}"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        expect_expansion(COMMANDS[i], COMMANDS[i]);
    expect_expansion("pipe:f '{\"a\":0,\"s\":{1..2}}'",
                     "pipe:f '{\"a\":0,\"s\":1}' pipe:f '{\"a\":0,\"s\":2}'");
    expect_expansion("pipe:cat '{a,b}.tar'", "pipe:cat 'a.tar' pipe:cat 'b.tar'");
    expect_expansion("pipe:get {s3://a,\"$B\"}", "pipe:get s3://a pipe:get \"$B\"");
    expect_expansion("{a b,c:d}", "a b c:d");
}

Test(expansion, a_path_that_exists_is_literal) {
    touch_all("a[1]{x,y}");
    cr_assert_eq(chdir(scratch_path("")), 0);
    expect_expansion("a[1]{x,y}", "a[1]{x,y}");
}

Test(expansion, is_bounded) {
    expect_expansion("{0..99999}{0..99999}", "{0..99999}{0..99999}: expands to too many names (the "
                                             "most is 1048576); give a folder or a list");
}
