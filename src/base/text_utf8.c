/* Single characters of UTF-8. Nothing here allocates, so libstoker has it too. */
#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd, LAST_CHARACTER = 0x10ffff };

static bool is_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xe000;
}

static bool continues_character(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

size_t text_utf8_length(Bytes text) {
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *at = text.data;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > text.size)
        return 0;
    uint32_t code = at[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if (!continues_character(at[i]))
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < SMALLEST[length] || code > LAST_CHARACTER || is_surrogate(code) ? 0 : length;
}

int text_control(Bytes text) {
    const uint8_t *at = text.data;
    if (at[0] < 0x20 || at[0] == 0x7f)
        return at[0];
    return at[0] == 0xc2 && text.size > 1 && at[1] >= 0x80 && at[1] < 0xa0 ? at[1] : -1;
}

bool text_is_utf8(Bytes text) {
    while (text.size) {
        bool is_ascii_word = text.size >= 8 && !(load_le64(text.data) & 0x8080808080808080);
        size_t length = is_ascii_word ? 8 : *text.data < 0x80 ? 1 : text_utf8_length(text);
        if (length == 0)
            return false;
        text = bytes_after(text, length);
    }
    return true;
}

size_t text_encode_character(uint32_t code, uint8_t *out) {
    static const uint8_t LEAD[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (is_surrogate(code))
        code = REPLACEMENT_CHARACTER;
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = 0x80 | (code & 0x3f);
    out[0] = LEAD[length] | code;
    return length;
}

Bytes text_prefix(Bytes text, size_t most) {
    size_t size = MIN(text.size, most);
    while (size > 0 && size < text.size && continues_character(text.data[size]))
        size--;
    return (Bytes){text.data, size};
}

Bytes text_suffix(Bytes text, size_t most) {
    size_t start = text.size - MIN(text.size, most);
    while (start < text.size && continues_character(text.data[start]))
        start++;
    return bytes_after(text, start);
}
