/* NumPy's .npy files that hold one image: [H,W] or [H,W,C]. */
#include "base/npy.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "codec/codec.h"
#include "codec/samples.h"

static bool holds_its_array(const ArrayHeader *header, size_t file_size) {
    uint64_t size = dtype_size(header->dtype);
    for (int axis = 0; axis < header->rank; axis++)
        if (__builtin_mul_overflow(size, header->shape[axis], &size))
            return false;
    return size <= file_size - header->data_offset;
}

static bool npy_open(CodecFile *file, Error *error) {
    ArrayHeader *header = file->state;
    if (!npy_read_header(file->encoded, header, error))
        return false;
    if (header->rank != 2 && header->rank != 3)
        return FAIL(error, ERROR_DATA,
                    "a NumPy array of rank %d, not an image; save it as [H,W] or [H,W,C]",
                    header->rank);
    int64_t bands = header->rank == 3 ? header->shape[2] : 1;
    if (bands < 1 || bands > LIMIT_BANDS)
        return FAIL(error, ERROR_DATA,
                    "its last axis gives %" PRId64 " bands, not 1 to %d; save it as [H,W,C]", bands,
                    LIMIT_BANDS);
    if (!holds_its_array(header, file->encoded.size))
        return codec_fail_truncated("NumPy array", error);
    file->height = header->shape[0];
    file->width = header->shape[1];
    file->bands = (int)bands;
    file->dtype = sample_image_type(header->dtype);
    file->drops_bands = bands != 1 && bands != 3;
    file->refuses_loss = true;
    return true;
}

static bool npy_read(CodecFile *file, Raster *raster, Error *error) {
    (void)error;
    const ArrayHeader *header = file->state;
    Rect region = file->region;
    *raster = codec_alloc_bands(file, region);
    size_t size = dtype_size(header->dtype), bands = file->bands;
    bool is_by_column = header->is_column_major;
    size_t across = size * (is_by_column ? (size_t)file->height : bands);
    size_t down = is_by_column ? size : across * file->width;
    const uint8_t *data = file->encoded.data + header->data_offset;
    for (int y = 0; y < region.height; y++) {
        SampleRun run = {data + (region.top + y) * down + region.left * across,
                         is_by_column ? across : size, header->dtype, header->is_big_endian};
        uint8_t *out = raster_row(raster, y);
        if (!is_by_column)
            samples_copy(run, region.width * bands, out, 1);
        for (size_t c = 0; is_by_column && c < bands; c++, run.first += across * file->width)
            samples_copy(run, region.width, out + c * dtype_size(file->dtype), bands);
    }
    return true;
}

const Codec NPY_CODEC = {.name = "npy",
                         .matches = npy_fits,
                         .open = npy_open,
                         .read = npy_read,
                         .state_size = sizeof(ArrayHeader)};
