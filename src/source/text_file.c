#include "source/text_file.h"

#include <inttypes.h>

#include "base/text.h"
#include "io/decompress.h"

bool text_file_read(const char *path, Timeout timeout, Buffer *text, Error *error) {
    if (!file_read_whole(path, timeout, LIMIT_INFLATED_BYTES, text, error))
        return false;
    if (gzip_starts(buffer_bytes(text))) {
        Buffer gzipped = *text;
        *text = (Buffer){0};
        bool is_whole = gzip_inflate(buffer_bytes(&gzipped), LIMIT_INFLATED_BYTES, text);
        buffer_free(&gzipped);
        if (!is_whole)
            return FAIL(error, ERROR_DATA, "%s: the gzip data is damaged, cut short or too large",
                        path);
    }
    const Compression *compression = compression_of(buffer_bytes(text));
    if (text_make_utf8(text))
        return true;
    if (compression)
        return FAIL(error, ERROR_DATA, "%s: is compressed with %s; unpack it, or use gzip", path,
                    compression->name);
    return FAIL(error, ERROR_DATA, "%s: line %" PRIu64 ": holds a NUL, as no text does; remove it",
                path, text_line_number(buffer_bytes(text), strlen((const char *)text->data)));
}

bool text_file_head(const Probe *probe, Buffer *text) {
    buffer_append(text, probe->head.data, probe->head.size);
    return text_make_utf8(text) && text->size;
}
