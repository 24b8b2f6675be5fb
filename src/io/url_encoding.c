#include "io/url_encoding.h"

#include <ctype.h>
#include <stdio.h>

const char *url_encoded(Bytes text, const char *kept, Arena *arena) {
    char *start = arena_alloc(arena, 3 * text.size + 1), *out = start;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte && byte < 0x80 && (isalnum(byte) || strchr("-._~", byte) || strchr(kept, byte)))
            *out++ = (char)byte;
        else
            out += snprintf(out, 4, "%%%02X", byte);
    }
    *out = '\0';
    return start;
}
