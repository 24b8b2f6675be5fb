#include "codec/jpeg/libjpeg_support.h"

#include <jerror.h>

enum { LOSSLESS_FRAME_BITS = 3 }; /* in the marker of a frame */

static void escape(j_common_ptr object) {
    LibjpegErrors *errors = (LibjpegErrors *)object->err;
    errors->manager.format_message(object, errors->message);
    longjmp(errors->escape, 1);
}

/* Version 3 takes frames that version 2 refuses, lossless or of other than 8 bits, and then needs
 * methods and sample sizes that LibjpegMemory lacks. Only its trace tells a frame's kind. */
static void check_frame(j_decompress_ptr jpeg, int marker) {
    if ((marker & LOSSLESS_FRAME_BITS) == LOSSLESS_FRAME_BITS)
        ERREXIT1(jpeg, JERR_SOF_UNSUPPORTED, marker);
    if (jpeg->data_precision != 8)
        ERREXIT1(jpeg, JERR_BAD_PRECISION, jpeg->data_precision);
}

static void on_message(j_common_ptr object, int level) {
    (void)level;
    int code = object->err->msg_code;
    if (code == JTRC_SOF)
        check_frame((j_decompress_ptr)object, object->err->msg_parm.i[0]);
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        ((LibjpegErrors *)object->err)->met_damage = true;
}

struct jpeg_error_mgr *libjpeg_errors_init(LibjpegErrors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = escape;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

static void *allocate(j_common_ptr object, int pool, size_t size) {
    (void)pool;
    return arena_alloc(&((LibjpegMemory *)object->mem)->arena, size);
}

static JSAMPARRAY allocate_samples(j_common_ptr object, int pool, JDIMENSION width,
                                   JDIMENSION height) {
    size_t stride = ROUND_UP((size_t)width, 64); /* its vector code assumes as much */
    JSAMPARRAY rows = allocate(object, pool, height * sizeof *rows);
    JSAMPLE *samples = allocate(object, pool, height * stride);
    for (size_t y = 0; y < height; y++)
        rows[y] = samples + y * stride;
    return rows;
}

/* All the coefficients of a component. Rows are zeroed as they are reached, so a short file that
 * claims a huge size touches little memory. */
struct jvirt_barray_control {
    JBLOCKARRAY rows;
    size_t width, height, zeroed_rows;
};

static jvirt_barray_ptr request_blocks(j_common_ptr object, int pool, boolean zeroed,
                                       JDIMENSION width, JDIMENSION height, JDIMENSION window) {
    (void)window;
    jvirt_barray_ptr array = allocate(object, pool, sizeof *array);
    JBLOCKARRAY rows = allocate(object, pool, height * sizeof(JBLOCKROW));
    JBLOCKROW blocks = allocate(object, pool, (size_t)width * height * sizeof(JBLOCK));
    for (size_t y = 0; y < height; y++)
        rows[y] = blocks + y * width;
    *array = (struct jvirt_barray_control){rows, width, height, zeroed ? 0 : height};
    return array;
}

static void realize_arrays(j_common_ptr object) {
    (void)object;
}

static JBLOCKARRAY access_blocks(j_common_ptr object, jvirt_barray_ptr array, JDIMENSION first_row,
                                 JDIMENSION row_count, boolean writable) {
    (void)writable;
    if (first_row + row_count > array->height)
        ERREXIT(object, JERR_BAD_VIRTUAL_ACCESS);
    while (array->zeroed_rows < first_row + row_count)
        memset(array->rows[array->zeroed_rows++], 0, array->width * sizeof(JBLOCK));
    return array->rows + first_row;
}

static void keep_pool(j_common_ptr object, int pool) {
    (void)object;
    (void)pool;
}

/* The methods left out serve only compression, colour quantisation and lossless frames. */
struct jpeg_memory_mgr *libjpeg_memory_init(LibjpegMemory *memory) {
    memory->manager = (struct jpeg_memory_mgr){.alloc_small = allocate,
                                               .alloc_large = allocate,
                                               .alloc_sarray = allocate_samples,
                                               .request_virt_barray = request_blocks,
                                               .realize_virt_arrays = realize_arrays,
                                               .access_virt_barray = access_blocks,
                                               .free_pool = keep_pool};
    return &memory->manager;
}
