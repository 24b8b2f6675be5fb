#include "source/container/framing.h"

#include "source/archive/tar_member.h"
#include "source/recordio/recordio.h"
#include "source/tfrecord/tfrecord.h"

/* Indexes store places in this table. */
static const struct {
    const Framing *framing;
    bool (*fits)(Bytes head); /* NULL where it is never found in a stream by its start */
} FRAMINGS[] = {
    {&TAR_FRAMING, tar_is_header},      {&WEBDATASET_FRAMING, tar_is_header},
    {&RECORDIO_FRAMING, recordio_fits}, {&INSIGHTFACE_FRAMING, NULL},
    {&TFRECORD_FRAMING, tfrecord_fits}, {&ZIP_FRAMING, NULL},
};

const Framing *framing_of(Bytes head) {
    for (size_t i = 0; i < COUNT_OF(FRAMINGS); i++)
        if (FRAMINGS[i].fits && FRAMINGS[i].fits(head))
            return FRAMINGS[i].framing;
    return NULL;
}

const Framing *framing_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(FRAMINGS); i++)
        if (FRAMINGS[i].fits && strcmp(FRAMINGS[i].framing->name, name) == 0)
            return FRAMINGS[i].framing;
    return NULL;
}

uint32_t framing_number(const Framing *framing) {
    uint32_t number = 0;
    while (FRAMINGS[number].framing != framing)
        number++;
    return number;
}

const Framing *framing_numbered(uint32_t number) {
    return FRAMINGS[number].framing;
}

Bytes key_of_number(uint64_t number, Arena *arena) {
    enum { MOST_DIGITS = 20 };
    uint8_t *end = (uint8_t *)arena_alloc(arena, MOST_DIGITS) + MOST_DIGITS, *start = end;
    do
        *--start = '0' + number % 10;
    while (number /= 10);
    return bytes_between(start, end);
}
