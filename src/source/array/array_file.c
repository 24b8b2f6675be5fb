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
    const char *npy;
    uint8_t idx; /* 0 where IDX has no such type */
    DType dtype;
} TYPES[] = {
    {"u1", 0x08, DTYPE_U8},  {"i1", 0x09, DTYPE_I8},  {"i2", 0x0b, DTYPE_I16},
    {"i4", 0x0c, DTYPE_I32}, {"f4", 0x0d, DTYPE_F32}, {"f8", 0x0e, DTYPE_F64},
    {"i8", 0, DTYPE_I64},    {"u2", 0, DTYPE_U16},    {"u4", 0, DTYPE_U32},
    {"u8", 0, DTYPE_U64},    {"f2", 0, DTYPE_F16},    {"b1", 0, DTYPE_BOOL},
};

bool npy_fits(Bytes head) {
    return head.size >= 12 && bytes_start_with(head, "\x93NUMPY", 6);
}

static bool read_idx_header(Bytes head, ArrayFile *array) {
    if (head.size < 4 || head.data[0] || head.data[1] || !head.data[2])
        return false;
    array->rank = head.data[3];
    array->data_offset = 4 + 4 * array->rank;
    array->is_big_endian = true;
    if (!array->rank || array->rank > TENSOR_MAX_RANK || head.size < array->data_offset)
        return false;
    for (int i = 0; i < array->rank; i++)
        array->shape[i] = load_be32(head.data + 4 + 4 * i);
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        array->dtype = TYPES[i].dtype;
        if (TYPES[i].idx == head.data[2])
            return true;
    }
    return false;
}

/* The header has no magic, so a dark CIFAR image could pass for one, but for its absurd sizes. */
bool idx_fits(Bytes head) {
    ArrayFile array;
    if (!read_idx_header(head, &array))
        return false;
    for (int i = 1; i < array.rank; i++)
        if (!array.shape[i] || array.shape[i] >= ABSURD_SIDE)
            return false;
    return true;
}

/* The text behind `'key':` in a Python dict, or "". */
static const char *value_of(const char *dict, const char *key) {
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_npy_type(const char *descr, ArrayFile *array, Error *error) {
    array->is_big_endian = descr[0] == '>';
    descr += strspn(descr, "<>|=");
    size_t length = strcspn(descr, "'\"");
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        array->dtype = TYPES[i].dtype;
        if (bytes_equal((Bytes){(const uint8_t *)descr, length}, bytes_of_text(TYPES[i].npy)))
            return true;
    }
    return FAIL(error, ERROR_DATA,
                "holds objects, text, records or complex numbers; save an array of plain numbers");
}

static bool read_npy_shape(const char *at, ArrayFile *array, Error *error) {
    if (*at++ != '(')
        return FAIL(error, ERROR_DATA, "its header is damaged; copy it again");
    while (*(at += strspn(at, " ,L")) != ')') {
        char *end;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || size < 0)
            return FAIL(error, ERROR_DATA, "its header is damaged; copy it again");
        if (array->rank == TENSOR_MAX_RANK)
            return FAIL(error, ERROR_DATA, "has more than %d axes; reshape it", TENSOR_MAX_RANK);
        array->shape[array->rank++] = size;
        at = end;
    }
    return array->rank || FAIL(error, ERROR_DATA, "holds one value, not rows; reshape it");
}

static bool read_npy_header(Bytes head, ArrayFile *array, Error *error) {
    bool is_first_version = head.data[6] == 1;
    size_t start = is_first_version ? 10 : 12;
    size_t size = is_first_version ? load_le16(head.data + 8) : load_le32(head.data + 8);
    if (size > head.size - start)
        return FAIL(error, ERROR_DATA, "its header is damaged or cut short; copy it again");
    array->data_offset = start + size;
    Arena arena = {0};
    const char *dict = arena_text(&arena, (Bytes){head.data + start, size});
    array->is_column_major = *value_of(dict, "fortran_order") == 'T';
    bool ok = read_npy_shape(value_of(dict, "shape"), array, error) &&
              read_npy_type(value_of(dict, "descr"), array, error);
    arena_free(&arena);
    return ok;
}

/* `*file_size` is what the header says the file has. */
static bool read_header(Bytes head, ArrayFile *array, uint64_t *file_size, Error *error) {
    if (!npy_fits(head) && !read_idx_header(head, array))
        return FAIL(error, ERROR_DATA, "is neither a .npy nor an IDX file");
    if (npy_fits(head) && !read_npy_header(head, array, error))
        return false;
    array->head_hash = hash_bytes(head.data, MIN(head.size, HEAD_SIZE), 0);
    array->row_size = dtype_size(array->dtype);
    for (int i = 1; i < array->rank; i++)
        if (__builtin_mul_overflow(array->row_size, array->shape[i], &array->row_size) ||
            !array->row_size || array->row_size > LIMIT_SAMPLE_BYTES)
            return FAIL(error, ERROR_DATA, "its rows are empty, or larger than 1 GiB");
    if (__builtin_mul_overflow(array->row_size, array->shape[0], file_size) ||
        __builtin_add_overflow(*file_size, array->data_offset, file_size))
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
    size_t width = dtype_size(array->dtype), strides[TENSOR_MAX_RANK], stride = width;
    for (int axis = 0; axis < array->rank; stride *= array->shape[axis++])
        strides[axis] = stride;
    Buffer ordered = {0};
    buffer_reserve(&ordered, array->data_offset + stride + ARENA_SLACK);
    uint8_t *out = (uint8_t *)buffer_extend(&ordered, array->data_offset + stride);
    for (size_t element = 0; element < stride / width; element++) {
        size_t from = array->data_offset;
        for (size_t rest = element, axis = array->rank; axis-- > 0; rest /= array->shape[axis])
            from += rest % array->shape[axis] * strides[axis];
        memcpy(out + array->data_offset + element * width, array->loaded.data + from, width);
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
    bool is_in_place = !must_load && !array->is_column_major && !input_is_compressed(input);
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
    else if (array->is_column_major)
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
    size_t flip = array->is_big_endian ? dtype_size(array->dtype) - 1 : 0;
    for (size_t i = 0; i < elements.size; i++)
        ((uint8_t *)out)[i] = elements.data[i ^ flip];
}
