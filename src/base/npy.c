#include "base/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"

static const struct {
    const char *name;
    DType dtype;
} TYPES[] = {
    {"u1", DTYPE_U8},  {"u2", DTYPE_U16}, {"u4", DTYPE_U32}, {"u8", DTYPE_U64},
    {"i1", DTYPE_I8},  {"i2", DTYPE_I16}, {"i4", DTYPE_I32}, {"i8", DTYPE_I64},
    {"f2", DTYPE_F16}, {"f4", DTYPE_F32}, {"f8", DTYPE_F64}, {"b1", DTYPE_BOOL},
};

bool npy_fits(Bytes head) {
    return head.size >= 12 && bytes_start_with(head, "\x93NUMPY", 6);
}

/* The text after `'key':` in a Python dict, or "". */
static const char *value_of(const char *dict, const char *key) {
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_type(const char *descr, ArrayHeader *header, Error *error) {
    header->is_big_endian = descr[0] == '>';
    descr += strspn(descr, "<>|=");
    size_t length = strcspn(descr, "'\"");
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        header->dtype = TYPES[i].dtype;
        if (bytes_equal((Bytes){(const uint8_t *)descr, length}, bytes_of_text(TYPES[i].name)))
            return true;
    }
    return FAIL(error, ERROR_DATA,
                "holds objects, text, records or complex numbers; save an array of plain numbers");
}

static bool read_shape(const char *at, ArrayHeader *header, Error *error) {
    if (*at++ != '(')
        return FAIL(error, ERROR_DATA, "its header is damaged; copy it again");
    while (*(at += strspn(at, " ,L")) != ')') {
        char *end;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || size < 0)
            return FAIL(error, ERROR_DATA, "its header is damaged; copy it again");
        if (header->rank == TENSOR_MAX_RANK)
            return FAIL(error, ERROR_DATA, "has more than %d axes; reshape it", TENSOR_MAX_RANK);
        header->shape[header->rank++] = size;
        at = end;
    }
    return header->rank || FAIL(error, ERROR_DATA, "holds one value, not rows; reshape it");
}

bool npy_read_header(Bytes head, ArrayHeader *header, Error *error) {
    *header = (ArrayHeader){0};
    bool is_first_version = head.data[6] == 1;
    size_t start = is_first_version ? 10 : 12;
    size_t size = is_first_version ? load_le16(head.data + 8) : load_le32(head.data + 8);
    if (size > head.size - start)
        return FAIL(error, ERROR_DATA, "its header is damaged or cut short; copy it again");
    header->data_offset = start + size;
    Arena arena = {0};
    const char *dict = arena_text(&arena, (Bytes){head.data + start, size});
    header->is_column_major = *value_of(dict, "fortran_order") == 'T';
    bool ok = read_shape(value_of(dict, "shape"), header, error) &&
              read_type(value_of(dict, "descr"), header, error);
    arena_free(&arena);
    return ok;
}

void npy_write_header(const ArrayHeader *header, uint8_t out[NPY_WRITTEN_HEADER_SIZE]) {
    enum { PREFIX_SIZE = 10, LENGTH = NPY_WRITTEN_HEADER_SIZE - PREFIX_SIZE };
    size_t size = dtype_size(header->dtype);
    const char *order = size == 1 ? "|" : header->is_big_endian ? ">" : "<";
    char *text = mempcpy(out, (const uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, LENGTH, 0},
                         PREFIX_SIZE);
    int used = snprintf(text, LENGTH, "{'descr': '%s%c%zu', 'fortran_order': False, 'shape': (",
                        order, tolower(*dtype_name(header->dtype)), size);
    for (int axis = 0; axis < header->rank; axis++)
        used += snprintf(text + used, LENGTH - used, "%s%d", axis ? ", " : "",
                         (int)header->shape[axis]);
    used += snprintf(text + used, LENGTH - used, "), }");
    memset(text + used, ' ', LENGTH - used);
    text[LENGTH - 1] = '\n';
}
