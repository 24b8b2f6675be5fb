#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/text.h"
#include "base/url.h"

/* The size of the character that `text` starts with; 0 for a control, or a byte that isn't UTF-8.
 */
static size_t printable_size(Bytes text) {
    uint8_t first = text.data[0];
    if (text_control(text) >= 0)
        return 0;
    return first < 0x80 ? 1 : text_utf8_length(text);
}

/* Names come from archives and lists, and must not break the line or drive the terminal. Text that
 * is too long loses its middle, since the cause comes last. URLs lose their credentials. */
static void copy_printable(char *out, size_t capacity, char *text) {
    url_remove_secrets(text);
    char escaped[4 * 4096];
    size_t length = 0;
    for (Bytes rest = bytes_of_text(text); rest.size && length + 5 <= sizeof escaped;) {
        size_t size = printable_size(rest);
        memcpy(escaped + length, rest.data, size);
        length += size ? size : (size_t)snprintf(escaped + length, 5, "\\x%02x", rest.data[0]);
        rest = bytes_after(rest, MAX(size, 1));
    }
    Bytes whole = {(const uint8_t *)escaped, length};
    size_t half = capacity / 2 - 2;
    if (length < capacity)
        snprintf(out, capacity, "%.*s", BYTES_ARG(whole));
    else
        snprintf(out, capacity, "%.*s...%.*s", BYTES_ARG(text_prefix(whole, half)),
                 BYTES_ARG(text_suffix(whole, half)));
}

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->kind = kind;
    error->code = CAUSE_OTHER;
    copy_printable(error->message, sizeof error->message, text);
}

void error_add_context(Error *error, const char *format, ...) {
    char context[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    ErrorCode code = error->code;
    error_set(error, error->kind, "%s: %s", context, error->message);
    error->code = code;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

const char *errno_text(int code) {
    if (code == EMFILE)
        return "Too many open files; raise ulimit -n";
    if (code == EFBIG && is_limited(RLIMIT_FSIZE))
        return "File too large; raise ulimit -f";
    if (code == ENOMEM && is_limited(RLIMIT_AS))
        return "Cannot allocate memory; raise ulimit -v";
    if (code == ENOMEM && is_limited(RLIMIT_DATA))
        return "Cannot allocate memory; raise ulimit -d";
    if (code == EAGAIN && is_limited(RLIMIT_AS)) /* a thread's stack */
        return "Resource temporarily unavailable; raise ulimit -v or -u";
    return code == EAGAIN ? "Resource temporarily unavailable; raise ulimit -u" : strerror(code);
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

void print_escaped(const char *text) {
    for (Bytes rest = bytes_of_text(text); rest.size;) {
        size_t size = *rest.data == '\n' ? 1 : printable_size(rest);
        if (size)
            fwrite(rest.data, 1, size, stdout);
        else
            printf("\\x%02x", *rest.data);
        rest = bytes_after(rest, MAX(size, 1));
    }
}
