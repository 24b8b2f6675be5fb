#include "codec/encode.h"

#include "base/npy.h"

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

static void encode_npy(const Image *image, Buffer *out) {
    ArrayHeader header = {image->dtype, .rank = 3,
                          .shape = {image->height, image->width, image->channels}};
    npy_write_header(&header, buffer_extend(out, NPY_WRITTEN_HEADER_SIZE));
    for (int y = 0; y < image->height; y++)
        buffer_append(out, image_row(image, y), image->width * image_pixel_size(image));
}

bool encode_exactly(const Image *image, Arena *arena, Buffer *out, Error *error) {
    Image stored = image->dtype == DTYPE_I64 ? narrow_indices(image, arena) : *image;
    if (image_is_photo(&stored))
        return encode_png(&stored, out, error);
    encode_npy(&stored, out);
    return true;
}
