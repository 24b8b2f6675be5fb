#include "source/container/framing.h"

#include <stdarg.h>
#include <stdio.h>

/* Indexes store places in this table. */
static const Framing *const FRAMINGS[] = {&TAR_FRAMING,      &WEBDATASET_FRAMING,
                                          &RECORDIO_FRAMING, &INSIGHTFACE_FRAMING,
                                          &TFRECORD_FRAMING, &ZIP_FRAMING};

void cursor_leave_out(Cursor *cursor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!*cursor->left_out)
        vsnprintf(cursor->left_out, sizeof cursor->left_out, format, arguments);
    va_end(arguments);
}

const Framing *framing_of(Bytes head) {
    for (size_t i = 0; i < COUNT_OF(FRAMINGS); i++)
        if (FRAMINGS[i]->fits && FRAMINGS[i]->fits(head))
            return FRAMINGS[i];
    return NULL;
}

const Framing *framing_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FRAMINGS); i++)
        if (FRAMINGS[i]->fits && strcmp(FRAMINGS[i]->name, name) == 0)
            return FRAMINGS[i];
    return NULL;
}

uint32_t framing_number(const Framing *framing) {
    uint32_t number = 0;
    while (FRAMINGS[number] != framing)
        number++;
    return number;
}

const Framing *framing_numbered(uint32_t number) {
    return FRAMINGS[number];
}

Bytes key_of_number(uint64_t number, Arena *arena) {
    enum { MOST_DIGITS = 20 };
    uint8_t *end = (uint8_t *)arena_alloc(arena, MOST_DIGITS) + MOST_DIGITS, *start = end;
    do
        *--start = '0' + number % 10;
    while (number /= 10);
    return bytes_between(start, end);
}
