#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

void *must_have(void *memory) {
    if (!memory) {
        notice("out of memory (%s); lower --workers, --prefetch or --batch-size",
               errno_text(ENOMEM));
        _exit(1);
    }
    return memory;
}

void *must_calloc(size_t count, size_t size) {
    return must_have(calloc(MAX(count, 1), size));
}

void *must_realloc(void *memory, size_t count, size_t size) {
    return must_have(reallocarray(memory, MAX(count, 1), size));
}

char *must_strdup(const char *text) {
    return must_have(strdup(text));
}

char *must_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : text);
}
