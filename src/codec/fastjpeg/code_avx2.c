#include "codec/fastjpeg/code.h"

#include <immintrin.h>

enum { MAX_DC_SIZE = 11, MAX_AC_SIZE = 10, SIXTEEN_ZEROS = 0xf0 };

static const Symbol UNKNOWN = {LENGTH_UNKNOWN, 0, 0};

static Symbol describe(int byte, int length, bool is_dc) {
    int run = byte >> 4, size = byte & 15;
    if (is_dc)
        return size <= MAX_DC_SIZE ? (Symbol){length, size, 1} : UNKNOWN;
    if (byte == 0)
        return (Symbol){length, 0, ADVANCE_END_OF_BLOCK};
    if (size > MAX_AC_SIZE || (size == 0 && byte != SIXTEEN_ZEROS))
        return UNKNOWN;
    return (Symbol){length, size, run + 1};
}

/* May write 7 more, for which `lookup` has room. */
static void fill(Symbol *out, int count, Symbol symbol) {
    int32_t word;
    memcpy(&word, &symbol, sizeof word);
    for (int i = 0; i < count; i += 8)
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_set1_epi32(word));
}

static bool code_build(Code *code, CodeSpec spec, bool is_dc) {
    code->spec_size = 0;
    int next_code = 0, count = 0, filled = 0;
    for (int length = 1; length <= MAX_CODE_BITS; length++) {
        code->offset[length] = count - next_code;
        next_code += spec.data[length - 1];
        if (next_code >= 1 << length)
            return false;
        code->limit[length] = next_code << (MAX_CODE_BITS - length);
        for (int end = count + spec.data[length - 1]; count < end; count++) {
            int byte = spec.data[MAX_CODE_BITS + count];
            if (is_dc && byte > 15)
                return false;
            code->symbols[count] = describe(byte, length, is_dc);
            int span = (1 << CODE_LOOKUP_BITS) >> length;
            fill(code->lookup + filled, span, code->symbols[count]);
            filled += span;
        }
        next_code *= 2;
    }
    fill(code->lookup + filled, (1 << CODE_LOOKUP_BITS) - filled, UNKNOWN);
    memcpy(code->spec, spec.data, spec.size);
    code->spec_size = spec.size;
    return true;
}

bool coding_build(Coding *coding, CodingSpec spec) {
    return code_build(&coding->dc, spec.dc, true) && code_build(&coding->ac, spec.ac, false);
}

Symbol code_read_long(const Code *code, uint64_t bits) {
    int first = (int)(bits >> (64 - MAX_CODE_BITS));
    int length = CODE_LOOKUP_BITS;
    if (first < code->limit[length] || first >= code->limit[MAX_CODE_BITS])
        return UNKNOWN;
    for (int shorter = CODE_LOOKUP_BITS; shorter < MAX_CODE_BITS; shorter++)
        length += first >= code->limit[shorter];
    return code->symbols[(first >> (MAX_CODE_BITS - length)) + code->offset[length]];
}
