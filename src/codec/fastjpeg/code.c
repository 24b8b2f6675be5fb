#include "codec/fastjpeg/code.h"

static Symbol describe(int byte, int length, bool is_dc) {
    int run = byte >> 4, size = byte & 15;
    if (is_dc)
        return (Symbol){length, size, size <= MAX_DC_SIZE};
    if (byte == 0)
        return (Symbol){length, 0, ADVANCE_END_OF_BLOCK};
    bool valid = size <= MAX_AC_SIZE && (size > 0 || byte == SIXTEEN_ZEROS);
    return (Symbol){length, size, valid ? run + 1 : 0};
}

static bool code_build(Code *code, CodeSpec spec, bool is_dc) {
    code->spec_size = 0;
    int next_code = 0, count = 0;
    for (int length = 1; length <= MAX_CODE_BITS; length++, next_code *= 2) {
        code->offset[length - 1] = count - next_code;
        next_code += spec.data[length - 1];
        if (next_code >= 1 << length)
            return false;
        code->limit[length - 1] = next_code << (MAX_CODE_BITS - length);
        for (int end = count + spec.data[length - 1]; count < end; count++) {
            int byte = spec.data[MAX_CODE_BITS + count];
            if (is_dc && byte > 15)
                return false;
            code->symbols[count] = describe(byte, length, is_dc);
        }
    }
    code->symbols[count] = (Symbol){.length = MAX_CODE_BITS + 1};
    memcpy(code->spec, spec.data, spec.size);
    code->spec_size = spec.size;
    return true;
}

bool coding_build(Coding *coding, CodingSpec spec) {
    return code_build(&coding->dc, spec.dc, true) && code_build(&coding->ac, spec.ac, false);
}
