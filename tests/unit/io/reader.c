#include <criterion/criterion.h>
#include <stdio.h>

#include "base/bounds.h"
#include "io/reader.h"
#include "support/scratch.h"

static void check_reads(IoMethod method) {
    const char *path = scratch_write_text("digits", "0123456789");
    const struct {
        Extent extent;
        const char *bytes, *cause;
    } cases[] = {
        {{.path = path, .size = EXTENT_WHOLE_FILE}, "0123456789", NULL},
        {{.path = path, .offset = 3, .size = 4}, "3456", NULL},
        {{.path = scratch_write_text("empty", ""), .size = EXTENT_WHOLE_FILE}, "", NULL},
        {{.memory = (const uint8_t *)"abc", .size = 3}, "abc", NULL},
        {{.path = path, .offset = 8, .size = 5}, NULL, "ends 3 bytes early"},
        {{.path = path, .size = LIMIT_SAMPLE_BYTES + 1}, NULL, "limit"},
        {{.path = scratch_path("absent"), .size = EXTENT_WHOLE_FILE}, NULL, "No such file"},
        {{.path = scratch_path("."), .offset = 0, .size = 1}, NULL, "directory"},
    };
    Reader *reader = reader_create(method, 0, 1);
    Read reads[COUNT_OF(cases)] = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        reader_start(reader, &reads[i], &cases[i].extent);
    cr_assert_eq(reader_depth(reader) > 1, method == IO_URING);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bytes bytes;
        Error error;
        if (reader_finish(reader, &reads[i], &bytes, &error))
            cr_assert(cases[i].bytes && bytes_equal(bytes, bytes_of_text(cases[i].bytes)));
        else
            cr_assert(cases[i].cause && strstr(error.message, cases[i].cause) &&
                          error.kind == ERROR_DATA,
                      "%s", error.message);
        read_free(&reads[i]);
    }
    reader_destroy(reader);
}

Test(reader, reads_with_pread) {
    check_reads(IO_PREAD);
}

Test(reader, reads_with_io_uring) {
    if (uring_refusal())
        cr_skip_test("io_uring is refused here: %s", uring_refusal());
    check_reads(IO_URING);
}

Test(reader, reads_more_files_than_it_keeps_open) {
    Reader *reader = reader_create(IO_URING, 0, 1 << 20);
    Read read = {0};
    for (int i = 0; i < 30; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i % 7);
        reader_start(reader, &read, &(Extent){.path = scratch_write_text(name, name), .size = 1});
        Bytes bytes;
        Error error;
        cr_assert(reader_finish(reader, &read, &bytes, &error));
        cr_assert(bytes_equal(bytes, bytes_of_text(name)));
    }
    read_free(&read);
    reader_destroy(reader);
}
