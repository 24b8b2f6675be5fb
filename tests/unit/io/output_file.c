#include <criterion/criterion.h>
#include <unistd.h>

#include "io/file.h"
#include "io/output_file.h"
#include "support/scratch.h"

static void check_content(const char *path, const char *expected) {
    Buffer content = {0};
    Error error;
    cr_assert(file_read_whole(path, (Timeout){0}, 100, &content, &error));
    cr_assert_str_eq((const char *)content.data, expected);
    buffer_free(&content);
}

Test(output_file, has_its_name_only_once_it_is_whole) {
    const char *path = scratch_path("out");
    Error error;
    OutputFile *file = output_file_create(path, false, &error);
    cr_assert(output_file_write(file, "?bc", 3, &error) &&
              output_file_patch(file, 0, "a", 1, &error));
    cr_assert(output_file_write(file, "d", 1, &error));
    cr_assert_neq(access(path, F_OK), 0);
    cr_assert(output_file_commit(file, &error));
    check_content(path, "abcd");
}

Test(output_file, spares_a_file_that_appeared_meanwhile) {
    Error error;
    OutputFile *file = output_file_create(scratch_path("out"), false, &error);
    const char *path = scratch_write_text("out", "theirs");
    cr_assert_not(output_file_commit(file, &error));
    cr_assert_null(output_file_create(path, false, &error));
    cr_assert_not_null(strstr(error.message, "--overwrite"));
    output_file_discard(output_file_create(path, true, &error));
    check_content(path, "theirs");
}
