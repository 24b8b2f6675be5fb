#include "base/json_text.h"

/* The length of the well-formed multi-byte character at `at`, or 0. */
static size_t utf8_length(const uint8_t *at, size_t left) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > left)
        return 0;
    uint32_t code = at[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < smallest[length] || code > 0x10ffff || code >> 11 == 0x1b ? 0 : length;
}

void json_append_string(Buffer *out, Bytes text) {
    buffer_append(out, "\"", 1);
    for (size_t i = 0; i < text.size;) {
        uint8_t byte = text.data[i];
        size_t length = byte < 0x80 ? 1 : utf8_length(text.data + i, text.size - i);
        if (length == 0)
            buffer_format(out, "\\udc%02x", byte);
        else if (byte == '"' || byte == '\\')
            buffer_format(out, "\\%c", byte);
        else if (byte < 0x20 || byte == 0x7f)
            buffer_format(out, "\\u%04x", byte);
        else
            buffer_append(out, text.data + i, length);
        i += MAX(length, 1);
    }
    buffer_append(out, "\"", 1);
}
