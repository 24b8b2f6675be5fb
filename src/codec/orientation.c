#include "codec/orientation.h"

enum { ORIENTATION_TAG = 274, ENTRY_SIZE = 12, TYPE_SHORT = 3, TYPE_LONG = 4, ABSENT = -1 };

/* Whether the stored image's columns, and its rows, are met backwards in the upright one. */
static const struct {
    bool columns, rows;
} REVERSES[9] = {
    [2] = {true, false}, [3] = {true, true}, [4] = {false, true},
    [6] = {false, true}, [7] = {true, true}, [8] = {true, false},
};

/* EXIF is a TIFF file: a byte order, the first directory's offset, and there a run of entries. */
static int64_t find_in_exif(Bytes exif) {
    while (bytes_start_with(exif, "Exif\0", 6))
        exif = (Bytes){exif.data + 6, exif.size - 6};
    bool little = bytes_start_with(exif, "II", 2);
    if (exif.size < 8 || !(little || bytes_start_with(exif, "MM", 2)))
        return ABSENT;
    uint16_t (*load16)(const uint8_t *) = little ? load_le16 : load_be16;
    uint32_t (*load32)(const uint8_t *) = little ? load_le32 : load_be32;
    size_t directory = load32(exif.data + 4);
    if (directory > exif.size - 2)
        return ABSENT;
    size_t count = MIN(load16(exif.data + directory), (exif.size - directory - 2) / ENTRY_SIZE);
    for (size_t i = count; i-- > 0;) { /* the last of a repeated tag counts */
        const uint8_t *entry = exif.data + directory + 2 + i * ENTRY_SIZE;
        if (load16(entry) != ORIENTATION_TAG || load32(entry + 4) == 0)
            continue;
        int type = load16(entry + 2);
        return type == TYPE_SHORT ? load16(entry + 8) : type == TYPE_LONG ? load32(entry + 8) : 1;
    }
    return ABSENT;
}

/* As an attribute, tiff:Orientation="6", or as an element, <tiff:Orientation>6. */
static int64_t find_in_xmp(Bytes xmp) {
    static const char name[] = "tiff:Orientation";
    const uint8_t *at;
    while (xmp.size && (at = memmem(xmp.data, xmp.size, name, strlen(name)))) {
        at += strlen(name);
        xmp = (Bytes){at, xmp.size - (size_t)(at - xmp.data)};
        size_t lead = bytes_start_with(xmp, "=\"", 2) ? 2 : bytes_start_with(xmp, ">", 1);
        if (lead && lead < xmp.size && at[lead] >= '0' && at[lead] <= '9')
            return at[lead] - '0';
    }
    return ABSENT;
}

int orientation_of_metadata(Bytes exif, Bytes xmp) {
    int64_t value = find_in_exif(exif);
    if (value == ABSENT)
        value = find_in_xmp(xmp);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

static Rect swap_sides(int orientation, Rect region) {
    return orientation_swaps_sides(orientation)
               ? (Rect){region.top, region.left, region.height, region.width}
               : region;
}

static Rect reverse(int orientation, Rect region, int width, int height) {
    if (REVERSES[orientation].columns)
        region.left = width - region.left - region.width;
    if (REVERSES[orientation].rows)
        region.top = height - region.top - region.height;
    return region;
}

Rect orientation_stored_region(int orientation, Rect region, int width, int height) {
    return reverse(orientation, swap_sides(orientation, region), width, height);
}

Rect orientation_upright_region(int orientation, Rect region, int width, int height) {
    return swap_sides(orientation, reverse(orientation, region, width, height));
}

/* In steps of a fixed size. What a pixel writes past its end, the next ones overwrite. */
static void gather_wide(const uint8_t *from, ptrdiff_t across, size_t size, int count,
                        uint8_t *to) {
    enum { STEP = 32 };
    int x = 0;
    for (; (count - 1 - x) * size >= STEP; x++)
        for (size_t at = 0; at < size; at += STEP)
            memcpy(to + size * x + at, from + x * across + at, STEP);
    for (; x < count; x++)
        memcpy(to + size * x, from + x * across, size);
}

/* One move a pixel, whose fourth byte the next one overwrites. */
static void gather_rgb(const uint8_t *from, ptrdiff_t across, int count, uint8_t *to) {
#pragma GCC unroll 4
    for (int x = 0; x < count - 1; x++)
        memcpy(to + 3 * x, from + x * across, 4);
    memcpy(to + 3 * (count - 1), from + (count - 1) * across, 3);
}

/* Fills `out` from pixels that lie `across` apart along its rows, and `down` apart along its
 * columns. Narrow bands keep the lines of a transposed source in cache. */
static void gather(const uint8_t *first, ptrdiff_t across, ptrdiff_t down, const Image *out) {
    size_t size = image_pixel_size(out);
    int band = size > 4 ? 16 : 128;
    for (int left = 0; left < out->width; left += band) {
        int width = MIN(band, out->width - left);
        for (int y = 0; y < out->height; y++) {
            const uint8_t *from = first + y * down + left * across;
            uint8_t *to = image_row(out, y) + left * size;
            if (size == 1)
                for (int x = 0; x < width; x++)
                    to[x] = from[x * across];
            else if (size == 3)
                gather_rgb(from, across, width, to);
            else
                gather_wide(from, across, size, width, to);
        }
    }
}

Image orientation_apply(int orientation, const Image *stored, Arena *arena) {
    if (orientation == 1)
        return *stored;
    const uint8_t *first = stored->pixels;
    ptrdiff_t next_column = (ptrdiff_t)image_pixel_size(stored);
    ptrdiff_t next_row = stored->stride;
    if (REVERSES[orientation].columns) {
        first += (stored->width - 1) * next_column;
        next_column = -next_column;
    }
    if (REVERSES[orientation].rows) {
        first += (stored->height - 1) * next_row;
        next_row = -next_row;
    }
    bool swaps = orientation_swaps_sides(orientation);
    Image upright =
        image_alloc_typed(arena, swaps ? stored->height : stored->width,
                          swaps ? stored->width : stored->height, stored->channels, stored->dtype);
    gather(first, swaps ? next_row : next_column, swaps ? next_column : next_row, &upright);
    return upright;
}
