#include "codec/encode.h"

enum { NPY_PREFIX_SIZE = 10, NPY_HEADER_SIZE = 128 };

static Image narrow_indices(const Image *mask, Arena *arena) {
    bool fits_bytes = true;
    for (int y = 0; y < mask->height; y++) {
        for (int x = 0; x < mask->width; x++)
            fits_bytes &= ((const int64_t *)image_row(mask, y))[x] <= UINT8_MAX;
    }
    Image narrow =
        image_alloc_typed(arena, mask->width, mask->height, 1, fits_bytes ? DTYPE_U8 : DTYPE_U16);
    for (int y = 0; y < mask->height; y++) {
        const int64_t *in = (const int64_t *)image_row(mask, y);
        for (int x = 0; x < mask->width; x++) {
            if (fits_bytes)
                image_row(&narrow, y)[x] = (uint8_t)in[x];
            else
                ((uint16_t *)image_row(&narrow, y))[x] = (uint16_t)in[x];
        }
    }
    return narrow;
}

static void encode_npy(const Image *image, Arena *arena, Buffer *out) {
    const char *type = image->dtype == DTYPE_U8 ? "|u1" : image->dtype == DTYPE_U16 ? "<u2" : "<f4";
    const char *header =
        arena_format(arena, "{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d, %d), }",
                     type, image->height, image->width, image->channels);
    int length = NPY_HEADER_SIZE - NPY_PREFIX_SIZE;
    buffer_append(out,
                  (const uint8_t[NPY_PREFIX_SIZE]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, length},
                  NPY_PREFIX_SIZE);
    buffer_format(out, "%-*s\n", length - 1, header);
    for (int y = 0; y < image->height; y++)
        buffer_append(out, image_row(image, y), image->width * image_pixel_size(image));
}

bool encode_exactly(const Image *image, Arena *arena, Buffer *out, Error *error) {
    Image stored = image->dtype == DTYPE_I64 ? narrow_indices(image, arena) : *image;
    if (image_is_photo(&stored))
        return encode_png(&stored, out, error);
    encode_npy(&stored, arena, out);
    return true;
}
