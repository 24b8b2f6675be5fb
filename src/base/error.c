#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/url.h"

/* Names come from archives and lists, and must not break the line or drive the terminal. Text that
 * is too long loses its middle, since the cause comes last. URLs lose their credentials. */
static void copy_printable(char *out, size_t capacity, char *text) {
    url_remove_secrets(text);
    char escaped[4 * 4096];
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (length + 5 > sizeof escaped)
            break;
        if (*at < 0x20 || *at == 0x7f)
            length += snprintf(escaped + length, 5, "\\x%02x", *at);
        else
            escaped[length++] = (char)*at;
    }
    escaped[length] = '\0';
    int half = (int)capacity / 2 - 2;
    if (length < capacity)
        memcpy(out, escaped, length + 1);
    else
        snprintf(out, capacity, "%.*s...%.*s", half, escaped, half, escaped + length - half);
}

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->kind = kind;
    copy_printable(error->message, sizeof error->message, text);
}

void error_add_context(Error *error, const char *format, ...) {
    char context[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, error->kind, "%s: %s", context, error->message);
}

void notice(const char *format, ...) {
    char text[4096];
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    copy_printable(line, sizeof line, text);
    fprintf(stderr, "stoker: %s\n", line);
}
