/* The entries of a table that start with one symbol are that symbol, followed by the entries of a
 * narrower table for the bits that it leaves. So drafts of all widths are made, narrowest first,
 * eight entries at a time. Writes run over by up to seven entries, which later ones replace. */
#include "codec/fastjpeg/steps.h"

#include "codec/fastjpeg/vector.h"

typedef int32_t Ints __attribute__((vector_size(32), aligned(4), may_alias));

/* The first coding is luma's, and takes most steps. */
enum { FOR_LUMA, FOR_CHROMA, FOR_NARROW, WIDTH_SETS };

/* Each part's width. */
static const int SKIP_WIDTHS[WIDTH_SETS][PART_COUNT] = {{10, 12, 9}, {10, 11, 8}, {7, 9, 7}};
static const int VALUE_WIDTHS[WIDTH_SETS][PART_COUNT] = {{9, 11, 9}, {9, 10, 8}, {7, 9, 7}};

/* A draft's outline holds, from its low bits up: the bits that the step takes, the coefficients
 * before its last symbol, and all the coefficients that it passes. */
enum {
    ADVANCE_SHIFT = 21,
    LEAD_SHIFT = 8,
    LEAD_MASK = 0xfff << LEAD_SHIFT,
    NO_STEP = 0x100 << LEAD_SHIFT
};

enum { DRAFTS_SIZE = (2 << MAX_TABLE_BITS) + 128 };

/* The table of each width starts at draft_start(width). One of under eight entries repeats. The
 * last holds the table that is being made. */
typedef struct {
    int32_t outline[DRAFTS_SIZE];
    int32_t lead[DRAFTS_SIZE]; /* for values: the first four, a byte each */
    int32_t last[DRAFTS_SIZE]; /* the last value, less the bits beyond the index */
} Drafts;

static const Ints COUNTING = {0, 1, 2, 3, 4, 5, 6, 7};

static int width_set(int coding, bool narrow) {
    if (narrow)
        return FOR_NARROW;
    return coding == 0 ? FOR_LUMA : FOR_CHROMA;
}

static int draft_start(int width) {
    return (1 << width) + 8 * width;
}

static Ints *eight_at(int32_t *array, int index) {
    return (Ints *)(array + index);
}

static Ints all(int value) {
    return (Ints){0} + value;
}

static Ints choose(Ints mask, Ints yes, Ints no) {
    return (Ints)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
}

/* Shifts of 32 or more give 0. */
static Ints shift_left(Ints values, int count) {
    return (Ints)_mm256_sll_epi32((__m256i)values, _mm_cvtsi32_si128(count));
}

/* The first `bits` bits of indexes that have `width`; those that they lack count as zeros. */
static Ints first_bits(Ints indexes, int width, Ints bits) {
    return (Ints)_mm256_srlv_epi32((__m256i)shift_left(indexes, 32 - width), (__m256i)(32 - bits));
}

/* Whether the index holds the symbol's code and, if its value is wanted, that value's sign. */
static bool has_step(Symbol symbol, int width, bool values) {
    return symbol.advance > 0 && (!values || (symbol.length + (symbol.size > 0) <= width &&
                                              symbol.length + symbol.size <= MAX_VALUE_STEP_BITS));
}

/* Drafts the `span` entries that start with `symbol`. `left` is the width of the draft that follows
 * it; the one of width 0 has no steps. */
INLINE void draft_symbol(Drafts *drafts, int at, int span, Symbol symbol, int left, bool values) {
    int own = (symbol.length + symbol.size) | symbol.advance << ADVANCE_SHIFT;
    int lead_limit = ((values ? VALUE_LEAD : SKIP_LEAD) + 1 - symbol.advance) * (1 << LEAD_SHIFT);
    int rest = draft_start(left), rest_mask = (1 << left) - 1;
    for (int i = 0; i < span; i += 8) {
        int from = rest + (i & rest_mask);
        Ints next = *eight_at(drafts->outline, from);
        Ints joins = (next & LEAD_MASK) < lead_limit;
        if (values)
            joins &= (next & 0xff) <= MAX_VALUE_STEP_BITS - symbol.length - symbol.size;
        *eight_at(drafts->outline, at + i) =
            own + (joins & (next + (symbol.advance << LEAD_SHIFT)));
        if (!values)
            continue;
        int spare = __builtin_ctz(span);
        Ints value = first_bits(COUNTING + i, spare, all(symbol.size));
        value -= (value < (1 << symbol.size >> 1)) & ((1 << symbol.size) - 1);
        Ints lead = (joins & *eight_at(drafts->lead, from)) << 8 | (value & 0xff);
        *eight_at(drafts->lead, at + i) = shift_left(lead, 8 * (symbol.advance - 1));
        *eight_at(drafts->last, at + i) = choose(joins, *eight_at(drafts->last, from), value);
    }
}

static void draft_nothing(Drafts *drafts, int at, int span) {
    for (int i = 0; i < span; i += 8)
        *eight_at(drafts->outline, at + i) = all(NO_STEP);
}

/* Drafts a table at `start`, from the narrower drafts unless its steps are `single` symbols. */
INLINE void draft_table(Drafts *drafts, int start, const Code *code, int width, bool single,
                        bool values) {
    int at = start;
    for (const Symbol *symbol = code->symbols; symbol->length <= width; symbol++) {
        int span = 1 << (width - symbol->length), left = width - symbol->length - symbol->size;
        bool goes_on = !single && left > 0 && !(values && symbol->size > 7);
        if (has_step(*symbol, width, values))
            draft_symbol(drafts, at, span, *symbol, goes_on ? left : 0, values);
        else
            draft_nothing(drafts, at, span);
        at += span;
    }
    draft_nothing(drafts, at, start + (1 << width) - at);
}

static void repeat_to_eight(int32_t *array, int width) {
    Ints *draft = eight_at(array, draft_start(width));
    *draft = (Ints)_mm256_permutevar8x32_epi32((__m256i)*draft,
                                               (__m256i)(COUNTING & ((1 << width) - 1)));
}

/* All the drafts that can follow a first symbol in tables of these widths. */
INLINE void draft_rests(Drafts *drafts, const Coding *coding, const int *widths, bool values) {
    Symbol shortest = coding->ac.symbols[0];
    int widest = MAX(widths[PART_FIRST] - 1, widths[PART_MIDDLE] - shortest.length);
    for (int width = 0; width <= widest; width++) {
        draft_table(drafts, draft_start(width), &coding->ac, width, false, values);
        if (width < 3) {
            repeat_to_eight(drafts->outline, width);
            repeat_to_eight(drafts->lead, width);
            repeat_to_eight(drafts->last, width);
        }
    }
}

/* Returns where the draft is. */
INLINE int draft_part(Drafts *drafts, const Coding *coding, BlockPart part, int width,
                      bool values) {
    int start = draft_start(MAX_TABLE_BITS);
    draft_table(drafts, start, part == PART_FIRST ? &coding->dc : &coding->ac, width,
                part == PART_TAIL, values);
    return start;
}

/* Returns the selector of a new table, and moves `used` behind it. */
static int place_table(int *used, int width, int entry_size) {
    int selector = ROUND_UP(*used + width, 64) - width;
    *used = selector + (entry_size << width);
    return selector;
}

static void build_dc_steps(int32_t *steps, const Code *code) {
    int at = 0;
    for (const Symbol *symbol = code->symbols; symbol->length + 1 <= DC_STEP_BITS; symbol++) {
        int half = 1 << (DC_STEP_BITS - symbol->length - 1);
        int bias = -(at / (2 * half) << symbol->size), shift = 64 - symbol->length - symbol->size;
        for (int positive = 0; positive < 2; positive++, at += half)
            for (int i = 0; i < half; i += 8)
                *eight_at(steps, at + i) =
                    all((bias - (positive ? 0 : (1 << symbol->size) - 1)) * 256 + shift);
    }
    memset(steps + at, 0, ((1 << DC_STEP_BITS) - at) * sizeof *steps);
}

static __m128i to_halves(Ints values) {
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)values),
                            _mm256_extracti128_si256((__m256i)values, 1));
}

static void finish_skips(uint8_t *steps, Drafts *drafts, int from, int width) {
    for (int i = 0; i < 1 << width; i += 8) {
        Ints outline = *eight_at(drafts->outline, from + i);
        _mm_storeu_si128((__m128i *)(steps + 2 * i),
                         to_halves(outline >> ADVANCE_SHIFT | (outline & 0xff) << SKIP_BITS_SHIFT));
    }
}

void skip_steps_build(SkipSteps *table, const Coding *codings, int count, bool narrow) {
    Drafts drafts;
    for (int coding = 0, used = SPARE_STEP + 1; coding < count; coding++) {
        const int *widths = SKIP_WIDTHS[width_set(coding, narrow)];
        draft_rests(&drafts, &codings[coding], widths, false);
        for (BlockPart part = 0; part < PART_COUNT; part++) {
            int from = draft_part(&drafts, &codings[coding], part, widths[part], false);
            int to = table->selectors[coding][part] = place_table(&used, widths[part], 2);
            finish_skips(table->steps + to, &drafts, from, widths[part]);
        }
        build_dc_steps(table->dc_steps[coding], &codings[coding].dc);
    }
}

static void finish_values(ValueSteps *table, int to, Drafts *drafts, int from, int width) {
    for (int i = 0; i < 1 << width; i += 8, from += 8, to += 8) {
        Ints outline = *eight_at(drafts->outline, from);
        Ints bits = outline & 0xff, advance = outline >> ADVANCE_SHIFT;
        Ints bias = *eight_at(drafts->last, from) - first_bits(COUNTING + i, width, bits);
        Ints ends = advance >= ADVANCE_END_OF_BLOCK;
        Ints rest = (bias & 0xffff) | bits << 16 | choose(ends, all(1), advance) << 24;
        Vector lead = (Vector)*eight_at(drafts->lead, from);
        Vector low = V(unpacklo_epi32)(lead, (Vector)rest),
               high = V(unpackhi_epi32)(lead, (Vector)rest);
        _mm256_storeu2_m128i((__m128i *)&table->steps[to + 4], (__m128i *)&table->steps[to], low);
        _mm256_storeu2_m128i((__m128i *)&table->steps[to + 6], (__m128i *)&table->steps[to + 2],
                             high);
        __m128i fill = to_halves(ends & (BLOCK_SIZE - 1));
        _mm_storeu_si64(table->fill + to, _mm_packus_epi16(fill, fill));
    }
}

void value_steps_build(ValueSteps *table, const Coding *codings, int count, bool narrow) {
    Drafts drafts;
    for (int coding = 0, used = SPARE_STEP + 1; coding < count; coding++) {
        const int *widths = VALUE_WIDTHS[width_set(coding, narrow)];
        draft_rests(&drafts, &codings[coding], widths, true);
        for (BlockPart part = 0; part < PART_COUNT; part++) {
            int from = draft_part(&drafts, &codings[coding], part, widths[part], true);
            int to = table->selectors[coding][part] = place_table(&used, widths[part], 1);
            finish_values(table, to, &drafts, from, widths[part]);
        }
    }
}
