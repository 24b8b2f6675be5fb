/* Criterion passes this test, so only the rule in tests/CMakeLists.txt can fail it. */
#include <criterion/criterion.h>
#include <string.h>

Test(planted, leak) {
    for (int i = 0; i < 8; i++)
        cr_assert_not_null(strdup("lost")); /* NOLINT(clang-analyzer-unix.Malloc) */
}
