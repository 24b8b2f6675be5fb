#include "io/text_encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "base/text.h"
#include "io/decompress.h"

#define UTF8 "UTF-8"
#define BYTE_ORDER_MARK "\ufeff"

enum { DOS_END_OF_FILE = 0x1a };

typedef enum { CONVERTED, UNKNOWN_ENCODING, INVALID_BYTES } IconvResult;

static const char *default_encoding(Bytes raw, const char *code_page) {
    if (bytes_start_with(raw, "\xff\xfe", 2) || bytes_start_with(raw, "\xfe\xff", 2))
        return "UTF-16";
    if (raw.size >= 2 && !(raw.data[0] && raw.data[1]))
        return raw.data[0] ? "UTF-16LE" : "UTF-16BE";
    return text_is_utf8(raw) ? UTF8 : code_page;
}

/* Appends all that comes before any invalid bytes. */
static IconvResult convert(Bytes raw, const char *encoding, Buffer *text) {
    enum { STEP = 1 << 16 };
    iconv_t converter = iconv_open(UTF8, encoding);
    if ((intptr_t)converter == -1)
        return UNKNOWN_ENCODING;
    int failure = E2BIG;
    for (char *in = (char *)raw.data; failure == E2BIG;) {
        size_t room = STEP;
        char *out = buffer_extend(text, room);
        /* The call without input flushes a letter that was waiting for an accent. */
        bool is_flush = raw.size == 0;
        size_t result = iconv(converter, is_flush ? NULL : &in, &raw.size, &out, &room);
        failure = result == (size_t)-1 ? errno : is_flush ? 0 : E2BIG;
        text->size -= room;
    }
    iconv_close(converter);
    return failure ? INVALID_BYTES : CONVERTED;
}

bool text_encoding_exists(const char *name) {
    Buffer unwanted = {0};
    bool exists = convert(bytes_of_text(""), name, &unwanted) != UNKNOWN_ENCODING;
    buffer_free(&unwanted);
    return exists;
}

/* Drops a byte-order mark, and padding at the end. False if a NUL is left. */
static bool strip_marks(Buffer *text) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (bytes_start_with(buffer_bytes(text), BYTE_ORDER_MARK, mark)) {
        text->size -= mark;
        memmove(text->data, text->data + mark, text->size);
    }
    while (text->size &&
           (text->data[text->size - 1] == DOS_END_OF_FILE || text->data[text->size - 1] == '\0'))
        text->size--;
    buffer_extend(text, 0);
    return !memchr(text->data, '\0', text->size);
}

bool text_file_head(Bytes head, Buffer *text) {
    convert(head, default_encoding(head, "ISO-8859-1"), text); /* it may end within a character */
    return strip_marks(text) && text->size;
}

/* The line that follows the first `size` bytes of `text`. */
static uint64_t line_after(Buffer *text, size_t size) {
    buffer_append(text, " ", 1);
    return text_line_number(buffer_bytes(text), size);
}

/* In place. `is_utf8` saves copying what is known to be valid. */
static bool make_utf8(Buffer *text, const char *encoding, bool is_utf8, Error *error) {
    const Compression *compression = compression_of(buffer_bytes(text));
    IconvResult conversion = CONVERTED;
    if (!is_utf8) {
        Buffer raw = *text;
        *text = (Buffer){0};
        conversion = convert(buffer_bytes(&raw), encoding, text);
        buffer_free(&raw);
    }
    if (conversion == UNKNOWN_ENCODING)
        return FAIL(error, ERROR_SYSTEM,
                    "this system's iconv can't read %s; install glibc's gconv modules, or save the "
                    "file as UTF-8",
                    encoding);
    if (conversion == CONVERTED && strip_marks(text))
        return true;
    if (compression)
        return FAIL(error, ERROR_DATA, "is compressed with %s; unpack it, or use gzip",
                    compression->name);
    if (conversion == CONVERTED)
        return FAIL(error, ERROR_DATA, "line %" PRIu64 ": holds a NUL, as no text does; remove it",
                    line_after(text, strlen((const char *)text->data)));
    return FAIL(error, ERROR_DATA,
                "line %" PRIu64 ": is not valid %s; save the file as UTF-8, or give a list's "
                "encoding with --encoding",
                line_after(text, text->size), encoding);
}

bool text_file_convert(Bytes raw, const char *code_page, Arena *arena, Bytes *text, Error *error) {
    return text_file_convert_from(raw, default_encoding(raw, code_page ?: UTF8), arena, text,
                                  error);
}

const char *text_make_utf8(Buffer *text, const char *given, const char *code_page, Error *error) {
    const char *encoding =
        given ?: default_encoding(buffer_bytes(text), code_page ?: TEXT_DEFAULT_CODE_PAGE);
    bool is_utf8 = !given && strcmp(encoding, UTF8) == 0;
    return make_utf8(text, encoding, is_utf8, error) ? encoding : NULL;
}

bool text_file_convert_from(Bytes raw, const char *encoding, Arena *arena, Bytes *text,
                            Error *error) {
    Buffer converted = {0};
    buffer_append(&converted, raw.size ? raw.data : (const uint8_t *)"", raw.size);
    bool ok = make_utf8(&converted, encoding, false, error);
    if (ok)
        *text = arena_copy(arena, buffer_bytes(&converted));
    buffer_free(&converted);
    return ok;
}
