#include <criterion/criterion.h>

#include "io/file.h"
#include "io/remote/transfer.h"
#include "support/scratch.h"

Test(error_codes, a_missing_file_is_not_found) {
    Error error;
    cr_assert_null(file_open(scratch_path("none"), (Timeout){0}, &error));
    cr_expect_eq(error.code, CAUSE_NOT_FOUND);
    cr_assert_not(file_facts(scratch_path("none/below"), (Timeout){0}, &(FileFacts){0}, &error));
    cr_expect_eq(error.code, CAUSE_NOT_FOUND);
}

Test(error_codes, follow_a_status) {
    static const struct {
        int status;
        ErrorCode code;
        bool is_passing;
    } CASES[] = {{404, CAUSE_NOT_FOUND, false}, {410, CAUSE_NOT_FOUND, false},
                 {403, CAUSE_REFUSED, false},   {304, CAUSE_OTHER, false},
                 {429, CAUSE_OTHER, true},      {503, CAUSE_OTHER, true}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Error error;
        Transfer transfer = {.response.status = CASES[i].status};
        cr_expect_eq(transfer_explain_status(&transfer, &error), CASES[i].is_passing);
        cr_expect_eq(error.code, CASES[i].code, "%d", CASES[i].status);
    }
}
