/* One Huffman code, a symbol at a time. The tables that take several are made from it. */
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "codec/fastjpeg/frame.h"

enum {
    MAX_DC_SIZE = 11,
    MAX_AC_SIZE = 10,
    MAX_SYMBOL_BITS = MAX_CODE_BITS + MAX_DC_SIZE,
    /* Beyond any run's reach from any coefficient, so a sum of advances shows how a block ended. */
    ADVANCE_END_OF_BLOCK = 128,
};

typedef struct {
    uint8_t length; /* of the code */
    uint8_t size;   /* of the value behind it */
    /* Coefficients: the zeros and the value; or ADVANCE_END_OF_BLOCK; 0 if baseline JPEG has no
     * such symbol. */
    uint8_t advance;
} Symbol;

typedef struct {
    Symbol symbols[256 + 1]; /* in the order of their codes, then one that is longer than any */
    /* By length less one: the first 16 bits that need a longer code, and what takes a code to its
     * symbol. */
    uint16_t limit[MAX_CODE_BITS];
    int offset[MAX_CODE_BITS];
    uint8_t spec[MAX_CODE_BITS + 256];
    size_t spec_size;
} Code;

typedef struct {
    Code dc, ac;
} Coding;

/* False where libjpeg would refuse the tables. */
bool coding_build(Coding *coding, CodingSpec spec);

static inline bool coding_was_built_from(const Coding *coding, CodingSpec spec) {
    return bytes_equal((Bytes){coding->dc.spec, coding->dc.spec_size}, spec.dc) &&
           bytes_equal((Bytes){coding->ac.spec, coding->ac.spec_size}, spec.ac);
}

#ifdef __AVX2__
/* The symbol that `bits` start with. */
static inline Symbol code_read(const Code *code, uint64_t bits) {
    int first = (int)(bits >> (64 - MAX_CODE_BITS));
    __m256i room = _mm256_subs_epu16(_mm256_loadu_si256((const __m256i *)code->limit),
                                     _mm256_set1_epi16((short)first));
    int passed =
        __builtin_popcount(_mm256_movemask_epi8(_mm256_cmpeq_epi16(room, _mm256_setzero_si256()))) /
        2;
    if (passed == MAX_CODE_BITS)
        return (Symbol){0};
    return code->symbols[(first >> (MAX_CODE_BITS - 1 - passed)) + code->offset[passed]];
}
#endif

static inline int symbol_value(Symbol symbol, uint64_t bits) {
    /* A negative value starts with 0, and is the complement of its magnitude. */
    bits <<= symbol.length;
    int64_t negative = ~((int64_t)bits >> 63);
    int64_t magnitude = (int64_t)((bits ^ negative) >> 1 >> (63 - symbol.size));
    return (int)((magnitude ^ negative) - negative);
}
