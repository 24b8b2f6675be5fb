#include "codec/jpeg/baseline_writer.h"

#include "codec/jpeg/markers.h"

enum {
    CODINGS = 2,        /* for the first grid, and for the others */
    COUNTED_ROWS = 8,   /* codes are chosen from one row of MCUs in so many */
    SYMBOL_WEIGHT = 16, /* of a symbol that was counted, against 1 for each that may come */
    LARGEST_DIFFERENCE = 2 << VALUE_BITS,
    MOST_BLOCK_BYTES = BLOCK_SIZE * 4,
};

typedef struct {
    uint64_t counts[256];
    uint32_t codes[256];  /* with room behind them for the value */
    uint8_t lengths[256]; /* with the value's */
} WrittenCode;

typedef struct {
    WrittenCode tables[CODINGS][2];          /* DC, then AC */
    uint16_t values[2 * LARGEST_DIFFERENCE]; /* each one's bits, then four for how many they are */
} Encoder;

typedef struct {
    uint8_t *next;
    uint64_t bits;  /* the latest are lowest */
    unsigned count; /* of those that aren't yet in whole bytes */
    int predictors[MOST_GRIDS];
} BitWriter;

#define INLINE static inline __attribute__((always_inline))

INLINE void put(BitWriter *writer, WrittenCode *table, bool only_counts, unsigned run,
                unsigned value) {
    unsigned symbol = run << 4 | (value & 15);
    if (only_counts) {
        table->counts[symbol] += SYMBOL_WEIGHT;
        return;
    }
    writer->bits = writer->bits << table->lengths[symbol] | table->codes[symbol] | value >> 4;
    writer->count += table->lengths[symbol];
    uint64_t word = __builtin_bswap64(writer->bits << (-writer->count & 63));
    memcpy(writer->next, &word, sizeof word);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

INLINE void put_block(Encoder *encoder, BitWriter *writer, bool only_counts, int grid,
                      const int16_t *block, uint64_t nonzero) {
    const uint16_t *values = encoder->values + LARGEST_DIFFERENCE;
    WrittenCode *dc = encoder->tables[grid > 0], *ac = dc + 1;
    put(writer, dc, only_counts, 0, values[block[0] - writer->predictors[grid]]);
    writer->predictors[grid] = block[0];
    unsigned next = 1;
    for (; nonzero; nonzero &= nonzero - 1) {
        unsigned place = __builtin_ctzll(nonzero), run = place - next;
        for (; __builtin_expect(run > 15, 0); run -= 16)
            put(writer, ac, only_counts, 15, 0);
        put(writer, ac, only_counts, run, values[block[place]]);
        next = place + 1;
    }
    if (next < BLOCK_SIZE)
        put(writer, ac, only_counts, 0, 0);
}

INLINE void put_row(Encoder *encoder, BitWriter *writer, bool only_counts,
                    const Coefficients *image, int row) {
    for (int column = 0; column < image->mcu_columns; column++) {
        for (int i = 0; i < image->grid_count; i++) {
            const BlockGrid *grid = &image->grids[i];
            for (int y = 0; y < grid->down; y++) {
                size_t first = block_in_mcu(grid, column, row, 0, y), end = first + grid->across;
                for (size_t block = first; block < end; block++)
                    put_block(encoder, writer, only_counts, i, grid->values[block],
                              grid->nonzero[block]);
            }
        }
    }
}

static void list_values(uint16_t *values) {
    values[0] = 0;
    for (int size = 1; 1 << size <= LARGEST_DIFFERENCE; size++) {
        for (int value = 1 << (size - 1); value < 1 << size; value++) {
            values[value] = value << 4 | size;
            values[-value] = ((1 << size) - 1 - value) << 4 | size;
        }
    }
}

static bool may_come(int symbol, bool is_ac) {
    if (!is_ac)
        return symbol <= VALUE_BITS + 1;
    return symbol % 16 ? symbol % 16 <= VALUE_BITS : symbol == 0 || symbol == SIXTEEN_ZEROS;
}

/* Nearly Huffman's: while there is room, codes are shortened where that saves most for the room
 * that it takes. No code may be all ones. */
static void choose_lengths(WrittenCode *table, bool is_ac) {
    int room = (1 << MAX_CODE_BITS) - 1;
    uint64_t most = 0;
    for (int symbol = 0; symbol < 256; symbol++) {
        table->lengths[symbol] = may_come(symbol, is_ac) ? MAX_CODE_BITS : 0;
        room -= may_come(symbol, is_ac);
        table->counts[symbol]++;
        most = MAX(most, table->counts[symbol]);
    }
    for (uint64_t bar = most << MAX_CODE_BITS; bar > 1 && room > 0; bar = bar * 3 / 4) {
        for (int symbol = 0; symbol < 256; symbol++) {
            int length = table->lengths[symbol], cost = 1 << (MAX_CODE_BITS - length);
            if (length > 1 && cost <= room && table->counts[symbol] << length >= bar) {
                table->lengths[symbol]--;
                room -= cost;
            }
        }
    }
}

static void append_code(WrittenCode *table, bool is_ac, int slot, Buffer *file) {
    choose_lengths(table, is_ac);
    uint8_t body[1 + MAX_CODE_BITS + 256] = {is_ac << 4 | slot};
    size_t size = 1 + MAX_CODE_BITS;
    for (uint32_t length = 1, code = 0; length <= MAX_CODE_BITS; length++, code *= 2) {
        for (int symbol = 0; symbol < 256; symbol++) {
            if (table->lengths[symbol] == length) {
                table->codes[symbol] = code++ << symbol % 16;
                body[length]++;
                body[size++] = symbol;
            }
        }
    }
    for (int symbol = 0; symbol < 256; symbol++)
        table->lengths[symbol] += symbol % 16;
    append_segment(file, MARKER_DHT, (Bytes){body, size});
}

static void append_scan_header(const Coefficients *image, Buffer *file) {
    uint8_t body[4 + 2 * MOST_GRIDS] = {image->grid_count};
    for (int i = 0; i < image->grid_count; i++) {
        body[1 + 2 * i] = image->grids[i].name;
        body[2 + 2 * i] = i > 0 ? 0x11 : 0;
    }
    body[2 + 2 * image->grid_count] = BLOCK_SIZE - 1;
    append_segment(file, MARKER_SOS, (Bytes){body, 4 + 2 * (size_t)image->grid_count});
}

static void append_stuffed(Buffer *file, const uint8_t *from, const uint8_t *end) {
    for (const uint8_t *mark; (mark = memchr(from, 0xff, end - from)); from = mark + 1) {
        buffer_append(file, from, mark + 1 - from);
        buffer_append(file, "", 1);
    }
    buffer_append(file, from, end - from);
}

void baseline_append_scan(const Coefficients *image, Arena *scratch, Buffer *file) {
    Encoder *encoder = arena_calloc(scratch, 1, sizeof *encoder);
    list_values(encoder->values + LARGEST_DIFFERENCE);
    for (int row = MIN(COUNTED_ROWS, image->mcu_rows) / 2; row < image->mcu_rows;
         row += COUNTED_ROWS)
        put_row(encoder, &(BitWriter){0}, true, image, row);
    for (int slot = 0; slot < MIN(image->grid_count, CODINGS); slot++)
        for (int is_ac = 0; is_ac < 2; is_ac++)
            append_code(&encoder->tables[slot][is_ac], is_ac, slot, file);
    append_scan_header(image, file);

    uint8_t *bytes =
        arena_alloc(scratch, (size_t)image->mcu_columns * MOST_MCU_BLOCKS * MOST_BLOCK_BYTES);
    BitWriter writer = {0};
    for (int row = 0; row < image->mcu_rows; row++) {
        writer.next = bytes;
        put_row(encoder, &writer, false, image, row);
        append_stuffed(file, bytes, writer.next);
    }
    bytes[0] = (uint8_t)(writer.bits << (8 - writer.count) | 0xff >> writer.count);
    append_stuffed(file, bytes, bytes + (writer.count > 0));
    buffer_append(file, (uint8_t[]){0xff, MARKER_EOI}, 2);
}
