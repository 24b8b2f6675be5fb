#include "source/counted.h"

#include <inttypes.h>

static void close_nothing(Part *part) {
    (void)part;
}

static Extent locate_nothing(const Part *part, uint64_t row, Arena *arena) {
    (void)part, (void)row, (void)arena;
    return (Extent){0};
}

static bool parse_nothing(const Part *part, uint64_t row, Bytes record, Arena *arena,
                          StoredSample *sample, Error *error) {
    (void)part, (void)row, (void)record, (void)arena, (void)sample, (void)error;
    return true;
}

static const char *name_row(const Part *part, uint64_t row, Arena *arena) {
    return arena_format(arena, "%s[%" PRIu64 "]", (const char *)part->state, row);
}

static const SourceFormat COUNTED_FORMAT = {COUNTED_FORMAT_NAME, .close = close_nothing,
                                            .locate = locate_nothing, .parse = parse_nothing,
                                            .name_row = name_row};

PartList counted_parts(const SourceSettings *settings, uint64_t count, Arena *arena) {
    OpenPart *only = arena_calloc(arena, 1, sizeof *only);
    *only = (OpenPart){
        .files = settings->names,
        .arguments = arena_calloc(arena, 1, sizeof(int64_t)),
        .settings = settings,
        .format = &COUNTED_FORMAT,
        .part = {{.format = COUNTED_FORMAT.name, .count = count, .payload = PAYLOAD_ARRAY},
                 arena_text(arena, bytes_of_text(settings->names.items[0]))}};
    return (PartList){.items = only, .count = 1};
}
