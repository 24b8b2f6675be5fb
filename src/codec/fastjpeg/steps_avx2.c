/* Eight entries are made at a time, by decoding their indexes as if those were streams. */
#include "codec/fastjpeg/steps.h"

#include <immintrin.h>

typedef int32_t Ints __attribute__((vector_size(32)));
typedef uint32_t Words __attribute__((vector_size(32)));

typedef struct {
    int bits, symbols;
} Shape;

/* Wide, then narrow. */
static const Shape SKIP_SHAPES[2][PART_COUNT] = {{{9, 2}, {11, 4}, {9, 1}},
                                                 {{7, 2}, {9, 2}, {7, 1}}};
static const Shape VALUE_SHAPES[2][PART_COUNT] = {{{8, 2}, {10, 3}, {8, 1}},
                                                  {{7, 2}, {9, 2}, {7, 1}}};

typedef struct {
    Ints length, size, advance;
} Symbols;

/* Shifts of 32 or more give 0. */
static Ints shift_left(Ints values, Ints counts) {
    return (Ints)_mm256_sllv_epi32((__m256i)values, (__m256i)counts);
}

static Ints shift_right(Ints values, Ints counts) {
    return (Ints)_mm256_srlv_epi32((__m256i)values, (__m256i)counts);
}

static Ints choose(Ints mask, Ints yes, Ints no) {
    return (Ints)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
}

/* Eight indexes from `first` on, as the high bits of a stream. */
static Ints streams_from(int first, Shape shape) {
    return (Ints)(((Words){0, 1, 2, 3, 4, 5, 6, 7} + first) << (32 - shape.bits));
}

static Symbols read_symbols(const Code *code, Ints streams) {
    Words places = (Words)streams >> (32 - CODE_LOOKUP_BITS);
    Ints found = (Ints)_mm256_i32gather_epi32((const int *)code->lookup, (__m256i)places, 4);
    return (Symbols){found & 0xff, found >> 8 & 0xff, found >> 16};
}

static const Code *code_for(const Coding *coding, BlockPart part, int symbol) {
    return part == PART_FIRST && symbol == 0 ? &coding->dc : &coding->ac;
}

static void build_skips(uint32_t *steps, const Coding *coding, BlockPart part, Shape shape) {
    for (int first = 0; first < 1 << shape.bits; first += 8) {
        Ints streams = streams_from(first, shape), bits = {0}, advance = {0}, open = ~bits;
        for (int i = 0; i < shape.symbols; i++) {
            Symbols next = read_symbols(code_for(coding, part, i), shift_left(streams, bits));
            open &= bits + next.length <= shape.bits;
            bits += (next.length + next.size) & open;
            advance += next.advance & open;
            open &= advance <= SKIP_LEAD;
        }
        Ints made = bits | advance << SKIP_ADVANCE_SHIFT;
        memcpy(steps + first, &made, sizeof made);
    }
}

/* Right but for the bits that lie beyond the index, which count as zeros. */
static Ints values_of(Symbols symbols, Ints streams) {
    Ints rest = shift_left(streams, symbols.length);
    Ints negative_bias = shift_left((Ints){0} + 1, symbols.size) - 1;
    return shift_right(rest, 32 - symbols.size) - (negative_bias & (rest >= 0));
}

static void store_values(ValueStep *steps, uint8_t *fill, Ints lead, Ints bias, Ints bits,
                         Ints advance) {
    Ints ends = advance >= ADVANCE_END_OF_BLOCK;
    Ints rest = (bias & 0xffff) | bits << 16 | choose(ends, -ends, advance) << 24;
    __m256i low = _mm256_unpacklo_epi32((__m256i)lead, (__m256i)rest);
    __m256i high = _mm256_unpackhi_epi32((__m256i)lead, (__m256i)rest);
    _mm256_storeu_si256((__m256i *)steps, _mm256_permute2x128_si256(low, high, 0x20));
    _mm256_storeu_si256((__m256i *)steps + 1, _mm256_permute2x128_si256(low, high, 0x31));
    uint64_t fills = _pdep_u64(_mm256_movemask_ps((__m256)ends), 0x0101010101010101) * 63;
    memcpy(fill, &fills, sizeof fills);
}

static void build_values(ValueStep *steps, uint8_t *fill, const Coding *coding, BlockPart part,
                         Shape shape) {
    for (int first = 0; first < 1 << shape.bits; first += 8) {
        Ints streams = streams_from(first, shape);
        Ints bits = {0}, advance = {0}, lead = {0}, last = {0}, open = ~bits;
        for (int i = 0; i < shape.symbols; i++) {
            Ints rest = shift_left(streams, bits);
            Symbols next = read_symbols(code_for(coding, part, i), rest);
            /* The index must also hold the value's first bit, which is its sign. */
            Ints code_end = bits + next.length;
            open &= (code_end - (next.size > 0) <= shape.bits) &
                    (code_end + next.size <= MAX_VALUE_STEP_BITS);
            bits = choose(open, code_end + next.size, bits);
            advance += next.advance & open;
            last = choose(open, values_of(next, rest), last);
            lead |= shift_left(last & 0xff, (advance - 1) * 8) & open;
            open &= (advance <= VALUE_LEAD) & (next.size < 8);
        }
        Ints bias = last - shift_right(streams, 32 - bits);
        store_values(steps + first, fill + first, lead, bias, bits, advance);
    }
}

/* Returns the selector of a new table, and moves `used` behind it. */
static int place_table(int *used, Shape shape) {
    int selector = ROUND_UP(*used + shape.bits, 64) - shape.bits;
    *used = selector + (1 << shape.bits);
    return selector;
}

void skip_steps_build(SkipSteps *table, const Coding *codings, int count, bool narrow) {
    for (int coding = 0, used = 2; coding < count; coding++) {
        for (BlockPart part = 0; part < PART_COUNT; part++) {
            Shape shape = SKIP_SHAPES[narrow][part];
            int at = table->selectors[coding][part] = place_table(&used, shape);
            build_skips(table->steps + at, &codings[coding], part, shape);
        }
    }
}

void value_steps_build(ValueSteps *table, const Coding *codings, int count, bool narrow) {
    for (int coding = 0, used = 2; coding < count; coding++) {
        for (BlockPart part = 0; part < PART_COUNT; part++) {
            Shape shape = VALUE_SHAPES[narrow][part];
            int at = table->selectors[coding][part] = place_table(&used, shape);
            build_values(table->steps + at, table->fill + at, &codings[coding], part, shape);
        }
    }
}
