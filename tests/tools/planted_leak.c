/* Criterion passes this test, so only the rule in tests/CMakeLists.txt can fail it. */
#include <criterion/criterion.h>
#include <string.h>

Test(planted, leak) {
    for (int i = 0; i < 8; i++) {
        char *volatile lost = strdup("lost"); /* or Clang leaves the call out */
        cr_assert_not_null(lost);             /* NOLINT(clang-analyzer-unix.Malloc) */
    }
}
