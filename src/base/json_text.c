#include "base/json_text.h"

#include "base/text.h"

void json_append_string(Buffer *out, Bytes text) {
    buffer_append(out, "\"", 1);
    for (size_t i = 0; i < text.size;) {
        uint8_t byte = text.data[i];
        size_t length = byte < 0x80 ? 1 : text_utf8_length(bytes_after(text, i));
        int control = text_control(bytes_after(text, i));
        if (length == 0)
            buffer_format(out, "\\udc%02x", byte);
        else if (byte == '"' || byte == '\\')
            buffer_format(out, "\\%c", byte);
        else if (control >= 0)
            buffer_format(out, "\\u%04x", control);
        else
            buffer_append(out, text.data + i, length);
        i += MAX(length, 1);
    }
    buffer_append(out, "\"", 1);
}

void json_append_strings(Buffer *out, const char *const *texts, size_t count,
                         const char *separator) {
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, "%s", i ? separator : "");
        json_append_string(out, bytes_of_text(texts[i]));
    }
}
