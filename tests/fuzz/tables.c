/* Any bytes as a Parquet or an Arrow file, with every kind of column that the seeds have. */
#include "source/source.h"
#include "support/fuzz_input.h"

enum { MOST_ROWS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_rows(const SourceSettings *settings) {
    Error error;
    Source *source = source_open(settings, &error);
    Arena arena = {0};
    for (uint64_t i = 0; source && i < MIN(source_info(source)->count, MOST_ROWS); i++) {
        StoredSample sample;
        if (source_read(source, i, &arena, &sample, &error)) {
            /* The copies let a sanitizer see bytes that aren't the sample's. */
            arena_copy(&arena, sample.data);
            for (int field = 0; field < settings->column_count; field++)
                arena_copy(&arena, sample.fields[field]);
        }
        source_name(source, i, &arena);
        arena_reset(&arena);
    }
    arena_free(&arena);
    source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without these there is no cache, so every input is parsed. */
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    /* With the column of bytes named, and no list of other files, no input opens a path or a URL.
     */
    if (memmem(data, size, "stoker_files", strlen("stoker_files")))
        return -1;
    FuzzFile file = fuzz_file(data, size);
    SourceSettings settings = {.names = {&(const char *){file.path}, 1},
                               .format = size && *data == 'P' ? "parquet" : "arrow",
                               .path = "image.bytes",
                               .quiet = true,
                               .wants_keys = true};
    read_rows(&settings);
    static const char *const COLUMNS[] = {"3", "4", "5", "6", "7", "8", "9"};
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        settings.columns[settings.column_count] = COLUMNS[i];
        settings.column_options[settings.column_count++] = "--emit";
    }
    settings.label = "tags";
    settings.label_type = LABEL_TYPE_TAGS;
    read_rows(&settings);
    close(file.fd);
    return 0;
}
