#include "source/array/array_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/hash.h"
#include "io/file.h"
#include "io/input.h"

enum { HEAD_SIZE = 64 << 10, LOAD_STEP = 1 << 20, ABSURD_SIDE = 1 << 24 };

static const struct {
    uint8_t code;
    DType dtype;
} IDX_TYPES[] = {{0x08, DTYPE_U8},  {0x09, DTYPE_I8},  {0x0b, DTYPE_I16},
                 {0x0c, DTYPE_I32}, {0x0d, DTYPE_F32}, {0x0e, DTYPE_F64}};

static bool read_idx_header(Bytes head, ArrayHeader *array) {
    if (head.size < 4 || head.data[0] || head.data[1] || !head.data[2])
        return false;
    array->rank = head.data[3];
    array->data_offset = 4 + 4 * array->rank;
    array->is_big_endian = true;
    if (!array->rank || array->rank > TENSOR_MAX_RANK || head.size < array->data_offset)
        return false;
    for (int i = 0; i < array->rank; i++)
        array->shape[i] = load_be32(head.data + 4 + 4 * i);
    for (size_t i = 0; i < COUNT_OF(IDX_TYPES); i++) {
        array->dtype = IDX_TYPES[i].dtype;
        if (IDX_TYPES[i].code == head.data[2])
            return true;
    }
    return false;
}

/* The header has no magic, so a dark CIFAR image could pass for one, but for its absurd sizes. */
bool idx_fits(Bytes head) {
    ArrayHeader array;
    if (!read_idx_header(head, &array))
        return false;
    for (int i = 1; i < array.rank; i++)
        if (!array.shape[i] || array.shape[i] >= ABSURD_SIDE)
            return false;
    return true;
}

/* `*file_size` is what the header says the file has. */
static bool read_header(Bytes head, ArrayFile *array, uint64_t *file_size, Error *error) {
    if (!npy_fits(head) && !read_idx_header(head, &array->header))
        return FAIL(error, ERROR_DATA, "is neither a .npy nor an IDX file");
    if (npy_fits(head) && !npy_read_header(head, &array->header, error))
        return false;
    array->head_hash = hash_bytes(head.data, MIN(head.size, HEAD_SIZE), 0);
    array->row_size = dtype_size(array->header.dtype);
    for (int i = 1; i < array->header.rank; i++)
        if (__builtin_mul_overflow(array->row_size, array->header.shape[i], &array->row_size) ||
            !array->row_size || array->row_size > LIMIT_SAMPLE_BYTES)
            return FAIL(error, ERROR_DATA, "its rows are empty, or larger than 1 GiB");
    if (__builtin_mul_overflow(array->row_size, array->header.shape[0], file_size) ||
        __builtin_add_overflow(*file_size, array->header.data_offset, file_size))
        *file_size = UINT64_MAX;
    return true;
}

/* Reads on until `buffer` has `size` bytes or more, or the input ends. */
static bool load(Input *input, uint64_t size, size_t step, Buffer *buffer, Error *error) {
    for (size_t got = 1; got && buffer->size < size; buffer->size += got) {
        buffer_reserve(buffer, buffer->size + step + ARENA_SLACK);
        if (!input_read(input, buffer->data + buffer->size, step, &got, error))
            return false;
    }
    return true;
}

static void make_row_major(ArrayFile *array) {
    size_t width = dtype_size(array->header.dtype), strides[TENSOR_MAX_RANK], stride = width;
    for (int axis = 0; axis < array->header.rank; stride *= array->header.shape[axis++])
        strides[axis] = stride;
    Buffer ordered = {0};
    buffer_reserve(&ordered, array->header.data_offset + stride + ARENA_SLACK);
    uint8_t *out = (uint8_t *)buffer_extend(&ordered, array->header.data_offset + stride);
    for (size_t element = 0; element < stride / width; element++) {
        size_t from = array->header.data_offset;
        for (size_t rest = element, axis = array->header.rank; axis-- > 0;
             rest /= array->header.shape[axis])
            from += rest % array->header.shape[axis] * strides[axis];
        memcpy(out + array->header.data_offset + element * width, array->loaded.data + from, width);
    }
    buffer_free(&array->loaded);
    array->loaded = ordered;
}

static bool read_array(Input *input, uint64_t stored_size, bool must_load, ArrayFile *array,
                       Error *error) {
    uint64_t needed;
    if (!load(input, HEAD_SIZE, HEAD_SIZE, &array->loaded, error) ||
        !read_header(buffer_bytes(&array->loaded), array, &needed, error))
        return false;
    bool is_in_place = !must_load && !array->header.is_column_major && !input_is_compressed(input);
    if (!is_in_place && needed > LIMIT_INFLATED_BYTES)
        return FAIL(error, ERROR_DATA,
                    "is too large to hold in memory; save it uncompressed, and in C order");
    /* Asking for one byte more reaches the checksum of a compressed file. */
    if (!is_in_place && !load(input, needed + 1, LOAD_STEP, &array->loaded, error))
        return false;
    uint64_t size = is_in_place ? stored_size : array->loaded.size;
    if (size < needed)
        return FAIL(error, ERROR_DATA,
                    "cut short: it has %" PRIu64 " of the %" PRIu64
                    " bytes that its header claims; copy it again",
                    size, needed);
    if (is_in_place)
        buffer_free(&array->loaded);
    else if (array->header.is_column_major)
        make_row_major(array);
    return true;
}

bool array_file_open(const char *path, Timeout timeout, bool must_load, ArrayFile *array,
                     Error *error) {
    *array = (ArrayFile){0};
    FileFacts facts;
    if (!file_facts(path, timeout, &facts, error))
        return false;
    Input *input = input_open(path, true, NULL, timeout, error);
    if (!input)
        return false;
    bool ok = read_array(input, facts.size, must_load, array, error);
    input_close(input);
    return ok || FAIL_IN(error, "%s", path);
}

void array_to_host(const ArrayFile *array, Bytes elements, void *out) {
    size_t flip = array->header.is_big_endian ? dtype_size(array->header.dtype) - 1 : 0;
    for (size_t i = 0; i < elements.size; i++)
        ((uint8_t *)out)[i] = elements.data[i ^ flip];
}
