#include "codec/jpeg/libjpeg_reader.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/libjpeg_support.h"

#include <jerror.h>

struct LibjpegReader {
    struct jpeg_decompress_struct jpeg;
    LibjpegErrors errors;
    LibjpegMemory memory;
    struct jpeg_memory_mgr *own_memory;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    bool is_at_scan; /* the header is read, and nothing else */
};

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

/* At the file's end libjpeg's own source invents an end marker, and the rest comes out gray. This
 * one suspends, so the call that needed more fails. */
static boolean suspend(j_decompress_ptr jpeg) {
    (void)jpeg;
    return FALSE;
}

static void skip_input(j_decompress_ptr jpeg, long count) {
    size_t skipped = MIN((size_t)MAX(count, 0), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
}

/* Each scan passes over the whole image, and takes only a few bytes to ask for. */
static void limit_scans(j_common_ptr object) {
    LibjpegReader *reader = (LibjpegReader *)object;
    if (reader->jpeg.input_scan_number <= LIMIT_PROGRESSIVE_SCANS)
        return;
    snprintf(reader->errors.message, sizeof reader->errors.message, "it has over %d scans",
             LIMIT_PROGRESSIVE_SCANS);
    longjmp(reader->errors.escape, 1);
}

static void create_object(LibjpegReader *reader) {
    reader->jpeg.err = libjpeg_errors_init(&reader->errors);
    if (setjmp(reader->errors.escape)) { /* no memory, or another library than was built against */
        notice("libjpeg: %s", reader->errors.message);
        abort();
    }
    jpeg_create_decompress(&reader->jpeg);
}

LibjpegReader *libjpeg_reader_create(void) {
    LibjpegReader *reader = NEW(LibjpegReader);
    create_object(reader);
    reader->own_memory = reader->jpeg.mem;
    reader->jpeg.mem = libjpeg_memory_init(&reader->memory);
    reader->source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                              .fill_input_buffer = suspend,
                                              .skip_input_data = skip_input,
                                              .resync_to_restart = jpeg_resync_to_restart,
                                              .term_source = do_nothing};
    reader->jpeg.src = &reader->source;
    reader->progress.progress_monitor = limit_scans;
    reader->jpeg.progress = &reader->progress;
    return reader;
}

void libjpeg_reader_destroy(LibjpegReader *reader) {
    if (!reader)
        return;
    reader->jpeg.mem = reader->own_memory;
    jpeg_destroy_decompress(&reader->jpeg);
    arena_free(&reader->memory.arena);
    free(reader);
}

void libjpeg_reader_forget(LibjpegReader *reader) {
    reader->is_at_scan = false;
}

static bool read_header(LibjpegReader *reader, Bytes encoded, Error *error) {
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg_abort_decompress(jpeg);
    arena_reset(&reader->memory.arena);
    /* libjpeg would lend the last file's tables to one that lacks its own. */
    memset(jpeg->quant_tbl_ptrs, 0, sizeof jpeg->quant_tbl_ptrs);
    memset(jpeg->dc_huff_tbl_ptrs, 0, sizeof jpeg->dc_huff_tbl_ptrs);
    memset(jpeg->ac_huff_tbl_ptrs, 0, sizeof jpeg->ac_huff_tbl_ptrs);
    reader->errors.met_damage = false;
    reader->source.next_input_byte = encoded.data;
    reader->source.bytes_in_buffer = encoded.size;
    if (jpeg_read_header(jpeg, TRUE) == JPEG_SUSPENDED)
        return codec_fail_truncated("JPEG", error);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return codec_fail_damaged("JPEG", "it has neither 1, 3 nor 4 components", error);
    return true;
}

static bool fail_header(const LibjpegErrors *errors, Error *error) {
    const struct jpeg_error_mgr *manager = &errors->manager;
    if (manager->msg_code == JERR_BAD_PRECISION)
        return FAIL(error, ERROR_DATA,
                    "a JPEG image of %d bits, which Stoker doesn't read; convert it to PNG",
                    manager->msg_parm.i[0]);
    if (manager->msg_code == JERR_SOF_UNSUPPORTED)
        return FAIL(
            error, ERROR_DATA,
            "a lossless or hierarchical JPEG image, which Stoker doesn't read; convert it to PNG");
    return codec_fail_damaged("JPEG", errors->message, error);
}

bool libjpeg_reader_open(LibjpegReader *reader, CodecFile *file, Error *error) {
    reader->is_at_scan = false;
    if (setjmp(reader->errors.escape))
        return fail_header(&reader->errors, error);
    if (!read_header(reader, file->encoded, error))
        return false;
    reader->is_at_scan = true;
    file->width = reader->jpeg.image_width;
    file->height = reader->jpeg.image_height;
    file->bands = reader->jpeg.num_components == 1 ? 1 : 3;
    return true;
}

/* Whether the scan that starts here runs to the end marker with only restart markers in it. Then
 * nothing in it can make libjpeg fail, so stopping early hides no error. */
static bool scan_ends_image(const struct jpeg_source_mgr *source) {
    const uint8_t *at = source->next_input_byte;
    const uint8_t *end = at + source->bytes_in_buffer;
    while ((at = memchr(at, 0xff, end - at)) && ++at < end)
        if (*at != 0 && *at != 0xff && (*at & ~7) != JPEG_RST0)
            return *at == JPEG_EOI;
    return false;
}

/* libjpeg guesses what a progressive file's scans left out from the neighbouring blocks, and a crop
 * would change those. */
static bool smooths_blocks(j_decompress_ptr jpeg) {
    for (int c = 0; jpeg->progressive_mode && c < jpeg->num_components; c++)
        for (int k = 0; k < SMOOTHED_COEFFICIENTS; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return true;
    return false;
}

bool libjpeg_reader_is_progressive(const LibjpegReader *reader) {
    return reader->jpeg.progressive_mode;
}

/* Returns the first column that will be decoded. Upsampling treats a crop's edges as the image's,
 * and changes its method for very narrow ones, so the crop is wider than the region. */
static int crop_columns(j_decompress_ptr jpeg, Rect region) {
    /* Before 3.0, libjpeg-turbo reads unset memory if it scales and crops these samplings. */
    if (jpeg->scale_denom > 1 && MAX(jpeg->max_h_samp_factor, jpeg->max_v_samp_factor) > 2)
        return 0;
    int margin = jpeg->max_h_samp_factor > 1;
    int narrowest = 3 * jpeg->max_h_samp_factor;
    int right = MIN(MAX(region.left + region.width + margin, narrowest), (int)jpeg->output_width);
    JDIMENSION left = MAX(MIN(region.left - margin, right - narrowest), 0);
    JDIMENSION width = right - left;
    jpeg_crop_scanline(jpeg, &left, &width);
    return (int)left;
}

static bool read_rows(j_decompress_ptr jpeg, const Raster *raster) {
    for (int y = 0; y < raster->area.height;) {
        JSAMPROW rows[2 * DCTSIZE];
        int count = MIN((int)COUNT_OF(rows), raster->area.height - y);
        for (int i = 0; i < count; i++)
            rows[i] = raster_row(raster, y + i);
        count = (int)jpeg_read_scanlines(jpeg, rows, count);
        if (count == 0)
            return false;
        y += count;
    }
    return true;
}

static bool decode(LibjpegReader *reader, CodecFile *file, Raster *raster, Error *error) {
    static const PixelFormat formats[] = {
        [1] = PIXEL_GRAY, [3] = PIXEL_RGB, [4] = PIXEL_CMYK_INVERTED};
    j_decompress_ptr jpeg = &reader->jpeg;
    /* With several scans, starting reads them all. */
    bool is_sound = jpeg_has_multiple_scans(jpeg) || scan_ends_image(&reader->source);
    jpeg->scale_num = 1;
    jpeg->scale_denom = file->shrink;
    if (!jpeg_start_decompress(jpeg))
        return codec_fail_truncated("JPEG", error);
    Rect area = codec_whole_area(file);
    bool crops = is_sound && !smooths_blocks(jpeg);
    if (crops) {
        area = file->region;
        area.left = crop_columns(jpeg, area);
        area.width = (int)jpeg->output_width;
        jpeg_skip_scanlines(jpeg, area.top);
    }
    *raster = raster_alloc(&reader->memory.arena, formats[jpeg->output_components], area);
    if (!read_rows(jpeg, raster))
        return codec_fail_truncated("JPEG", error);
    if (crops) /* the margins are not exact */
        *raster = raster_region(raster, file->region);
    if (!is_sound)
        jpeg_finish_decompress(jpeg); /* fails at a bad marker, but not at the file's end */
    if (reader->errors.met_damage)
        file->warning = "damaged JPEG data: part of the image comes out gray or garbled";
    return true;
}

bool libjpeg_reader_read(LibjpegReader *reader, CodecFile *file, Raster *raster, Error *error) {
    if (!reader->is_at_scan && !libjpeg_reader_open(reader, file, error))
        return false;
    reader->is_at_scan = false;
    if (setjmp(reader->errors.escape))
        return codec_fail_damaged("JPEG", reader->errors.message, error);
    return decode(reader, file, raster, error);
}
