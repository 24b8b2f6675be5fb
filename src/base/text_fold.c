#include "base/text_fold.h"

#include <stdlib.h>
#include <utf8proc.h>

static void append_mapped(Buffer *out, Bytes text, utf8proc_option_t options) {
    uint8_t *mapped = NULL;
    ssize_t size = utf8proc_map(text.data, (ssize_t)text.size, &mapped, options);
    if (size < 0)
        buffer_append(out, text.data, text.size);
    else
        buffer_append(out, mapped, size);
    free(mapped);
}

void text_compose(Bytes text, Buffer *out) {
    out->size = 0;
    append_mapped(out, text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

void text_fold(Bytes text, const char *dropped, Buffer *out) {
    out->size = 0;
    append_mapped(out, text,
                  UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    size_t kept = 0;
    for (size_t i = 0; i < out->size; i++) {
        if (!strchr(dropped, out->data[i]))
            out->data[kept++] = out->data[i];
    }
    out->data[out->size = kept] = '\0';
}
