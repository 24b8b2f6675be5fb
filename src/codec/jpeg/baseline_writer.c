#include "codec/jpeg/baseline_writer.h"

enum { FIRST_SIZE = 1 << 16, LARGEST_COEFFICIENT = 1023 };

typedef struct {
    struct jpeg_compress_struct jpeg;
    LibjpegErrors errors;
    struct jpeg_destination_mgr destination;
    struct jpeg_memory_mgr *own_memory;
    Buffer *out;
} Writer;

static boolean extend_output(j_compress_ptr jpeg) {
    Buffer *out = ((Writer *)jpeg)->out;
    size_t more = MAX(out->size, (size_t)FIRST_SIZE);
    jpeg->dest->next_output_byte = buffer_extend(out, more);
    jpeg->dest->free_in_buffer = more;
    return TRUE;
}

static void start_output(j_compress_ptr jpeg) {
    ((Writer *)jpeg)->out->size = 0;
    extend_output(jpeg);
}

static void end_output(j_compress_ptr jpeg) {
    Buffer *out = ((Writer *)jpeg)->out;
    out->size -= jpeg->dest->free_in_buffer;
    buffer_reserve(out, out->size + ARENA_SLACK);
}

/* A DC value may be one lower, as in a black block: differences between those still fit. */
static bool block_fits(const JCOEF *block) {
    JCOEF outside = 0;
    for (int i = 0; i < DCTSIZE2; i++)
        outside |= (JCOEF)((block[i] > LARGEST_COEFFICIENT) | (block[i] < -LARGEST_COEFFICIENT));
    for (int i = 0; outside && i < DCTSIZE2; i++)
        if (block[i] > LARGEST_COEFFICIENT || block[i] < -LARGEST_COEFFICIENT - (i == 0))
            return false;
    return true;
}

/* libjpeg-turbo's encoder doesn't check, and would write other values. */
static bool coefficients_fit(j_decompress_ptr source, jvirt_barray_ptr *coefficients) {
    for (int c = 0; c < source->num_components; c++) {
        const jpeg_component_info *component = &source->comp_info[c];
        JBLOCKARRAY rows = source->mem->access_virt_barray((j_common_ptr)source, coefficients[c], 0,
                                                           component->height_in_blocks, FALSE);
        for (JDIMENSION y = 0; y < component->height_in_blocks; y++)
            for (JDIMENSION x = 0; x < component->width_in_blocks; x++)
                if (!block_fits(rows[y][x]))
                    return false;
    }
    return true;
}

static bool write_file(Writer *writer, j_decompress_ptr source, jvirt_barray_ptr *coefficients) {
    j_compress_ptr jpeg = &writer->jpeg;
    if (setjmp(writer->errors.escape))
        return false;
    jpeg_create_compress(jpeg);
    writer->own_memory = jpeg->mem;
    jpeg->mem = source->mem; /* which alone can read its arrays */
    jpeg->dest = &writer->destination;
    jpeg_copy_critical_parameters(source, jpeg);
    jpeg_write_coefficients(jpeg, coefficients);
    jpeg_finish_compress(jpeg);
    return true;
}

bool baseline_write(j_decompress_ptr source, jvirt_barray_ptr *coefficients, Buffer *out) {
    if (!coefficients_fit(source, coefficients))
        return false;
    Writer writer = {.destination = {.init_destination = start_output,
                                     .empty_output_buffer = extend_output,
                                     .term_destination = end_output},
                     .out = out};
    writer.jpeg.err = libjpeg_errors_init(&writer.errors);
    bool ok = write_file(&writer, source, coefficients);
    writer.jpeg.mem = writer.own_memory;
    jpeg_destroy_compress(&writer.jpeg);
    return ok;
}
