/* Tables that take a step of several Huffman symbols in one lookup.
 *
 * All tables of a kind share one array, and each is named by a selector: its place in the array,
 * chosen so that its low six bits are also the shift that turns the next bits into an index. So a
 * decoder goes from its place in the block to a table of any width without a branch. */
#pragma once

#include "codec/fastjpeg/code.h"

/* Each coding has a table for each part of a block. */
typedef enum {
    PART_FIRST, /* starts with the DC symbol */
    PART_MIDDLE,
    PART_TAIL, /* takes one symbol, since the block may end behind it with no mark */
    PART_COUNT,
} BlockPart;

enum {
    MAX_TABLE_BITS = 12,
    STEP_CAPACITY = MAX_COMPONENTS * (PART_COUNT * 128 + (1 << MAX_TABLE_BITS) * 2),
    /* How many coefficients a step may pass before its last symbol. */
    SKIP_LEAD = 7,
    VALUE_LEAD = 4,
    /* A skipping step is the coefficients it passes, plus the bits it takes shifted by this. */
    SKIP_BITS_SHIFT = 11,
    MAX_VALUE_STEP_BITS = 18,
    DC_STEP_BITS = 8,
    SPARE_STEP = 1, /* in no table, and the selector of itself for bits that start with 63 zeros */
};

typedef uint16_t Selectors[MAX_COMPONENTS][PART_COUNT];

/* Steps that find where blocks end. A step of 0 means that the next code is too long. */
typedef struct {
    /* Of 16 bits each. Here selectors count bytes, so that an address can serve as the shift. */
    _Alignas(64) uint8_t steps[2 * STEP_CAPACITY];
    Selectors selectors;
    /* For a DC value alone: the low byte shifts the stream down to it, and the rest is added. */
    int32_t dc_steps[MAX_COMPONENTS][(1 << DC_STEP_BITS) + 8];
} SkipSteps;

/* A step that gives coefficients: the first few from the table, and the last from the stream. */
typedef struct {
    int8_t lead[VALUE_LEAD];
    int16_t bias; /* added to all the step's bits, it gives the last value */
    uint8_t bits; /* 0 where the next symbol is too long */
    uint8_t advance;
} ValueStep;

typedef struct {
    _Alignas(64) ValueStep steps[STEP_CAPACITY];
    /* The position is ORed with this before it advances: 63 for the end-of-block mark. */
    uint8_t fill[STEP_CAPACITY];
    Selectors selectors;
} ValueSteps;

/* Narrow tables are quicker to build and slower to use. */
void skip_steps_build(SkipSteps *table, const Coding *codings, int count, bool narrow);
void value_steps_build(ValueSteps *table, const Coding *codings, int count, bool narrow);

static inline size_t step_index(size_t selector, uint64_t bits) {
    return selector + (bits >> (selector & 63));
}

/* `table` is a selector added to the address of SkipSteps.steps. */
static inline uint32_t skip_step(const uint8_t *table, uint64_t bits) {
    uint16_t step;
    memcpy(&step, table + sizeof step * (bits >> ((uintptr_t)table & 63)), sizeof step);
    return step;
}

/* The part of a block that `coefficient` is in, for steps with this lead. */
static inline BlockPart part_at(int coefficient, int lead) {
    if (coefficient == 0)
        return PART_FIRST;
    return coefficient + lead < BLOCK_SIZE ? PART_MIDDLE : PART_TAIL;
}
