#include "io/text_file.h"

#include "base/url.h"
#include "io/decompress.h"
#include "io/file.h"

static bool read_inflated(const char *path, TextRequest request, Buffer *raw, Error *error) {
    if (!request.allows_url && url_is_remote(path))
        return FAIL(error, ERROR_DATA, "%s: must be a file; copy it to this machine", path);
    if (!file_read_whole(path, request.timeout, request.limit, raw, error))
        return false;
    if (!gzip_starts(buffer_bytes(raw)))
        return true;
    Buffer gzipped = *raw;
    *raw = (Buffer){0};
    bool is_whole = gzip_inflate(buffer_bytes(&gzipped), request.limit, raw);
    buffer_free(&gzipped);
    return is_whole ||
           FAIL(error, ERROR_DATA, "%s: the gzip data is damaged, cut short or too large", path);
}

const char *text_file_read(const char *path, TextRequest request, Buffer *text, Error *error) {
    if (!read_inflated(path, request, text, error)) {
        buffer_free(text);
        return NULL;
    }
    const char *encoding = text_make_utf8(text, request.encoding, request.code_page, error);
    if (!encoding) {
        buffer_free(text);
        error_add_context(error, "%s", path);
        return NULL;
    }
    bool is_guessed = !request.encoding && !request.code_page;
    if (is_guessed && !request.quiet && strcmp(encoding, TEXT_DEFAULT_CODE_PAGE) == 0)
        notice("%s: " TEXT_CODE_PAGE_NOTICE, path);
    return encoding;
}
