#include "source/folder/captions.h"

#include <ctype.h>

#include "base/text.h"
#include "io/file.h"
#include "io/path.h"
#include "io/text_file.h"
#include "source/stored.h"

static const char *const EXTENSIONS[] = {".txt", ".caption", ".TXT", ".CAPTION"};

/* By exact case, since a file that caption_read wouldn't find must be reported as passed over. */
bool path_names_caption(Bytes path) {
    Bytes extension = bytes_after(path, path_stem(path).size);
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (bytes_equal(extension, bytes_of_text(EXTENSIONS[i])))
            return true;
    }
    return false;
}

FolderName folder_name_parse(Bytes name) {
    enum { MOST_DIGITS = 6 }; /* more are a date */
    uint32_t repeats = 0;
    size_t digits = 0;
    for (; digits < MIN(name.size, MOST_DIGITS) && isdigit(name.data[digits]); digits++)
        repeats = 10 * repeats + name.data[digits] - '0';
    if (digits == 0 || !bytes_start_with(bytes_after(name, digits), "_", 1))
        return (FolderName){.repeats = 1};
    return (FolderName){true, repeats, bytes_after(name, digits + 1)};
}

static bool read_text(const char *path, const SourceSettings *settings, Arena *arena, Bytes *text,
                      Error *error) {
    Buffer file = {0};
    bool ok = file_read_whole(path, source_timeout(settings), LIMIT_LINE_BYTES, &file, error) &&
              (text_file_convert(arena_copy(arena, buffer_bytes(&file)), settings->encoding, arena,
                                 text, error) ||
               FAIL_IN(error, "%s", path));
    buffer_free(&file);
    while (ok && (text_ends_with(*text, "\n") || text_ends_with(*text, "\r")))
        text->size--;
    return ok;
}

bool caption_read(const char *path, Bytes fallback, const SourceSettings *settings, Arena *arena,
                  Bytes *caption, Error *error) {
    Bytes stem = path_stem(bytes_of_text(path));
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (read_text(arena_format(arena, "%.*s%s", BYTES_ARG(stem), EXTENSIONS[i]), settings,
                      arena, caption, error))
            return true;
        if (error->code != CAUSE_NOT_FOUND)
            return FAIL_IN(error, "its caption");
    }
    *caption = fallback;
    return fallback.data ||
           FAIL(error, ERROR_DATA, "it has no caption; write one in %.*s.txt, which may be empty",
                BYTES_ARG(stem));
}
