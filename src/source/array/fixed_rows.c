#include "source/array/fixed_rows.h"

#include <inttypes.h>

#include "source/container/framing.h"

Extent fixed_rows_locate(const Part *part, uint64_t row, Arena *arena) {
    (void)arena;
    const FixedRows *rows = part->state;
    uint64_t offset = rows->first_offset + row * rows->row_size;
    if (rows->memory)
        return (Extent){.memory = rows->memory + offset, .size = rows->row_size};
    return (Extent){
        .path = rows->path, .offset = offset, .size = rows->row_size, .version = rows->version};
}

const char *fixed_rows_name_row(const Part *part, uint64_t row, Arena *arena) {
    return arena_format(arena, "%s: row %" PRIu64, ((const FixedRows *)part->state)->path, row);
}

Bytes fixed_rows_key_of(const Part *part, uint64_t row, Arena *arena) {
    (void)part;
    return key_of_number(row, arena);
}

bool fixed_rows_check_request(const PartRequest *request, Error *error) {
    const SourceSettings *settings = request->settings;
    if (!request->probe->facts.is_seekable)
        return FAIL(error, ERROR_USAGE, "%s: this format needs a plain file", request->probe->path);
    if (settings->column_count)
        return FAIL(error, ERROR_USAGE, "%s: has no field '%s' for %s, nor any other",
                    request->probe->path, settings->columns[0], settings->column_options[0]);
    return true;
}

/* One store a pixel: its fourth byte is overwritten by the next, or falls in the arena's slack. */
Image image_of_planes(const uint8_t *planes, int width, int height, Arena *arena) {
    Image image = image_alloc(arena, width, height, 3);
    size_t area = (size_t)width * height;
    for (size_t i = 0; i < area; i++) {
        uint32_t pixel = planes[i] | planes[area + i] << 8 | planes[2 * area + i] << 16;
        memcpy(image.pixels + 3 * i, &pixel, sizeof pixel);
    }
    return image;
}
