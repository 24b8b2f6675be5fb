/* One Huffman code, a symbol at a time. The tables that take several are made from it. */
#pragma once

#include "codec/fastjpeg/frame.h"

enum {
    CODE_LOOKUP_BITS = 11,
    /* Beyond any run's reach from any coefficient, so a sum of advances shows how a block ended. */
    ADVANCE_END_OF_BLOCK = 80,
    LENGTH_UNKNOWN = 64,
};

typedef struct {
    uint8_t length;   /* of the code, or LENGTH_UNKNOWN */
    uint8_t size;     /* of the value behind it */
    uint16_t advance; /* coefficients: the zeros and the value; or ADVANCE_END_OF_BLOCK */
} Symbol;

typedef struct {
    Symbol
        lookup[(1 << CODE_LOOKUP_BITS) + 8]; /* by the next bits; longer codes are unknown here */
    Symbol symbols[256];
    /* By length: the first 16 bits that need a longer code, and what takes a code to its symbol. */
    int limit[MAX_CODE_BITS + 1], offset[MAX_CODE_BITS + 1];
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

Symbol code_read_long(const Code *code, uint64_t bits);

/* The symbol that `bits` start with. Its length is unknown if baseline JPEG has no such symbol. */
static inline Symbol code_read(const Code *code, uint64_t bits) {
    Symbol symbol = code->lookup[bits >> (64 - CODE_LOOKUP_BITS)];
    return symbol.length != LENGTH_UNKNOWN ? symbol : code_read_long(code, bits);
}

static inline int symbol_value(Symbol symbol, uint64_t bits) {
    /* A negative value starts with 0, and is the complement of its magnitude. */
    bits <<= symbol.length;
    int64_t negative = ~((int64_t)bits >> 63);
    int64_t magnitude = (int64_t)((bits ^ negative) >> 1 >> (63 - symbol.size));
    return (int)((magnitude ^ negative) - negative);
}
