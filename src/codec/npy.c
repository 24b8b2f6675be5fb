/* NumPy's .npy files that hold one image: [H,W], [H,W,C] or [C,H,W]. */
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

typedef struct {
    int rows, columns, bands; /* the last is 2 where there is none */
} AxisNumbers;

static AxisNumbers axes_of(const CodecFile *file) {
    const ArrayHeader *header = file->state;
    return header->rank == 3 && file->settings->band_place == BANDS_FIRST ? (AxisNumbers){1, 2, 0}
                                                                          : (AxisNumbers){0, 1, 2};
}

/* In bytes. */
static size_t step_along(const ArrayHeader *header, int axis) {
    size_t step = dtype_size(header->dtype);
    for (int other = 0; other < header->rank; other++)
        if (header->is_column_major ? other < axis : other > axis)
            step *= header->shape[other];
    return step;
}

static bool npy_open(CodecFile *file, Error *error) {
    ArrayHeader *header = file->state;
    if (!npy_read_header(file->encoded, header, error))
        return false;
    if (header->rank != 2 && header->rank != 3)
        return FAIL(error, ERROR_DATA,
                    "a NumPy array of rank %d, not an image; save it as [H,W] or [H,W,C]%s",
                    header->rank,
                    header->rank == 4 ? ", or name it as the source if its rows are samples" : "");
    AxisNumbers axes = axes_of(file);
    int64_t bands = header->rank == 3 ? header->shape[axes.bands] : 1;
    if (bands < 1 || bands > LIMIT_BANDS)
        return FAIL(error, ERROR_DATA,
                    "its %s axis gives %" PRId64 " bands, not 1 to %d; if it is %s",
                    axes.bands ? "last" : "first", bands, LIMIT_BANDS,
                    axes.bands ? "[C,H,W], give --axes chw" : "[H,W,C], give --axes hwc");
    if (!holds_its_array(header, file->encoded.size))
        return codec_fail_truncated("NumPy array", error);
    file->height = header->shape[axes.rows];
    file->width = header->shape[axes.columns];
    file->bands = (int)bands;
    file->dtype = sample_image_type(header->dtype);
    file->drops_bands = bands != 1 && bands != 3;
    file->refuses_loss = true;
    return true;
}

static bool npy_read(CodecFile *file, Raster *raster, Error *error) {
    (void)error;
    const ArrayHeader *header = file->state;
    AxisNumbers axes = axes_of(file);
    Rect region = file->region;
    size_t size = dtype_size(header->dtype), bands = file->bands;
    size_t down = step_along(header, axes.rows), across = step_along(header, axes.columns);
    size_t next_band = step_along(header, axes.bands);
    bool is_interleaved = across == size * bands && (bands == 1 || next_band == size);
    SampleRun run = {file->encoded.data + header->data_offset + region.top * down +
                         region.left * across,
                     is_interleaved ? size : across, header->dtype, header->is_big_endian};
    if (is_interleaved && samples_are_ready(run)) {
        Image stored = {(uint8_t *)run.first, region.width,    region.height,
                        file->bands,          (ptrdiff_t)down, file->dtype};
        *raster = raster_of_bands(&stored, region);
        return true;
    }
    *raster = codec_alloc_bands(file, region);
    for (int y = 0; y < region.height; y++, run.first += down) {
        const uint8_t *planes[LIMIT_BANDS];
        for (size_t band = 0; !is_interleaved && band < bands; band++)
            planes[band] = run.first + band * next_band;
        if (is_interleaved)
            samples_copy(run, region.width * bands, raster_row(raster, y), 1);
        else
            samples_interleave(run, planes, bands, region.width, raster_row(raster, y));
    }
    return true;
}

const Codec NPY_CODEC = {.name = "npy",
                         .matches = npy_fits,
                         .open = npy_open,
                         .read = npy_read,
                         .state_size = sizeof(ArrayHeader)};
