/* Turning saved text into UTF-8. It is done here because iconv needs modules that slim containers
 * leave out. */
#include "base/text.h"

enum { DOS_END_OF_FILE = 0x1a };

static bool is_high_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xdc00;
}

static bool is_low_surrogate(uint32_t code) {
    return code >= 0xdc00 && code < 0xe000;
}

static void append_character(Buffer *out, uint32_t code) {
    uint8_t encoded[4];
    buffer_append(out, encoded, text_encode_character(code, encoded));
}

static void append_utf16(Buffer *out, Bytes raw, uint16_t (*load)(const uint8_t *)) {
    for (size_t at = 0; at + 2 <= raw.size; at += 2) {
        uint32_t code = load(raw.data + at);
        uint32_t next = at + 4 <= raw.size ? load(raw.data + at + 2) : 0;
        if (is_high_surrogate(code) && is_low_surrogate(next)) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        append_character(out, code);
    }
}

/* Without a byte-order mark, UTF-16 shows by the zero halves of its ASCII characters. */
static bool is_utf16(Bytes raw, size_t high_byte) {
    if (bytes_start_with(raw, high_byte ? "\xff\xfe" : "\xfe\xff", 2))
        return true;
    size_t units = MIN(raw.size / 2, 256);
    size_t ascii = 0;
    for (size_t i = 0; i < units; i++)
        ascii += raw.data[2 * i + high_byte] == 0 && raw.data[2 * i + 1 - high_byte] != 0;
    return 2 * ascii > units;
}

static size_t valid_utf8_prefix(Bytes raw) {
    size_t at = 0;
    while (at < raw.size) {
        if (at + 8 <= raw.size && !(load_le64(raw.data + at) & UINT64_C(0x8080808080808080))) {
            at += 8;
            continue;
        }
        Bytes rest = {raw.data + at, raw.size - at};
        size_t length = rest.data[0] < 0x80 ? 1 : text_utf8_length(rest);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

bool text_is_utf8(Bytes text) {
    return valid_utf8_prefix(text) == text.size;
}

/* Only the bytes that are not UTF-8 are converted, since files get rows from several programs. */
static void append_windows_1252(Buffer *out, Bytes raw) {
    static const uint16_t FROM_0X80[32] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
    for (size_t at = 0; at < raw.size; at++) {
        size_t valid = valid_utf8_prefix((Bytes){raw.data + at, raw.size - at});
        buffer_append(out, raw.data + at, valid);
        at += valid;
        if (at < raw.size) {
            uint8_t byte = raw.data[at];
            append_character(out, byte < 0xa0 ? FROM_0X80[byte - 0x80] : byte);
        }
    }
}

bool text_make_utf8(Buffer *text) {
    Bytes raw = buffer_bytes(text);
    Buffer converted = {0};
    if (is_utf16(raw, 1))
        append_utf16(&converted, raw, load_le16);
    else if (is_utf16(raw, 0))
        append_utf16(&converted, raw, load_be16);
    else if (!text_is_utf8(raw))
        append_windows_1252(&converted, raw);
    if (converted.data) {
        buffer_free(text);
        *text = converted;
    }
    if (bytes_start_with(buffer_bytes(text), "\ufeff", 3)) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size);
    }
    while (text->size &&
           (text->data[text->size - 1] == DOS_END_OF_FILE || text->data[text->size - 1] == '\0'))
        text->size--;
    buffer_extend(text, 0);
    return !memchr(text->data, '\0', text->size);
}
