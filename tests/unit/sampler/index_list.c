#include "sampler/index_list.h"

#include <criterion/criterion.h>

#include "support/scratch.h"

static void expect_reading(const char *text, uint64_t length, const char *cause) {
    IndexList list = {0};
    Error error = {0};
    bool ok = index_list_read(&list, scratch_write_text("list", text), 2000, &error);
    cr_expect(cause ? !ok && strstr(error.message, cause)
                    : ok && index_list_length(&list) == length,
              "%s gave %s", text, error.message);
    index_list_free(&list);
}

Test(index_list, an_error_cell_is_no_comment) {
    expect_reading("#1,2\n# Why?\n3,4\n", 2, NULL);
    expect_reading("#DIV/0!,2\n3,4\n", 0, "'#DIV/0!' is not a sample's number");
}

Test(index_list, thousands_are_not_two_numbers) {
    expect_reading("\"1\",\"234\"\n\"[1,234]\"\n\"1,23\"\n1,234\n", 8, NULL);
    expect_reading("5\n\"1,234\"\n", 0, "may part numbers or thousands");
}
