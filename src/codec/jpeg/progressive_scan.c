/* Most of a progressive file's bits refine values, and whether a bit is one of those depends on
 * every coefficient before it. Here each block has a list of its zeros, so that a symbol's run
 * leads straight to its place, and the bits that it passes are taken at once. */
#include "codec/jpeg/progressive_scan.h"

#include "codec/fastjpeg/code.h"
#include "codec/fastjpeg/stream.h"
#include "codec/jpeg/markers.h"

enum {
    QUICK_BITS = 10,
    PADDING = 512,     /* more bytes than a block or a DC scan's MCU can take */
    BAD_SYMBOL = 0x0f, /* no scan may have values of this size */
    NO_PLACE = 0xff,
};

typedef struct {
    uint8_t taken;  /* bits: the code, and a value behind it */
    uint8_t length; /* of the code; 0 in `quick` where it is too long */
    uint8_t run, size;
} CodeEntry;

typedef struct {
    CodeEntry quick[1 << QUICK_BITS];
    CodeEntry entries[256];
    /* By length: the first code that is longer, and what takes a code to its entry. */
    int limit[MAX_CODE_BITS + 1], offset[MAX_CODE_BITS + 1];
} ScanCode;

struct ScanDecoder {
    ScanCode tables[MOST_GRIDS];
    uint64_t set_bits[256]; /* for each byte, the numbers of its set bits */
    uint8_t bit_counts[256];
    uint8_t bytes[]; /* of one restart interval, without stuffing */
};

/* Holds 56 bits or more after a refill. */
typedef struct {
    const uint8_t *next;
    uint64_t bits;
    unsigned count;
} ScanReader;

ScanDecoder *scan_decoder_create(size_t file_size, Arena *arena) {
    ScanDecoder *decoder = arena_alloc(arena, sizeof *decoder + file_size + PADDING);
    decoder->set_bits[0] = decoder->bit_counts[0] = 0;
    for (unsigned byte = 1; byte < 256; byte++) {
        decoder->set_bits[byte] = decoder->set_bits[byte & (byte - 1)] << 8 | __builtin_ctz(byte);
        decoder->bit_counts[byte] = decoder->bit_counts[byte & (byte - 1)] + 1;
    }
    return decoder;
}

static bool build_table(ScanCode *table, CodeSpec spec, bool is_dc) {
    if (!spec.data)
        return false;
    memset(table->quick, 0, sizeof table->quick);
    for (int length = 1, code = 0, count = 0; length <= MAX_CODE_BITS; length++, code *= 2) {
        table->offset[length] = count - code;
        table->limit[length] = code + spec.data[length - 1];
        if (table->limit[length] >= 1 << length)
            return false;
        for (; code < table->limit[length]; code++, count++) {
            int symbol = spec.data[MAX_CODE_BITS + count], spare = QUICK_BITS - length;
            if (is_dc && symbol > 15)
                return false;
            CodeEntry entry = {length + symbol % 16, length, symbol / 16, symbol % 16};
            table->entries[count] = entry;
            for (int i = 0; spare >= 0 && i < 1 << spare; i++)
                table->quick[(code << spare) + i] = entry;
        }
    }
    return true;
}

static CodeEntry find_long_code(const ScanCode *table, uint64_t bits) {
    for (int length = QUICK_BITS + 1; length <= MAX_CODE_BITS; length++) {
        int code = (int)(bits >> (64 - length));
        if (code < table->limit[length])
            return table->entries[code + table->offset[length]];
    }
    return (CodeEntry){.size = BAD_SYMBOL};
}

static inline void refill(ScanReader *reader) {
    reader->bits |= load_be64(reader->next) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

static inline void skip(ScanReader *reader, unsigned count) {
    reader->bits <<= count;
    reader->count -= count;
}

static inline uint64_t take(ScanReader *reader, unsigned count) {
    uint64_t value = reader->bits >> 1 >> (63 - count);
    skip(reader, count);
    return value;
}

/* Appends up to 63 bits to `string`. A symbol may have been taken since the last refill. */
static inline uint64_t take_more(ScanReader *reader, uint64_t string, unsigned count) {
    enum { SURE_BITS = 56 - 2 * MAX_CODE_BITS };
    for (; __builtin_expect(count > SURE_BITS, 0); count -= SURE_BITS) {
        string = string << SURE_BITS | take(reader, SURE_BITS);
        refill(reader);
    }
    return string << count | take(reader, count);
}

static inline CodeEntry next_entry(ScanReader *reader, const ScanCode *table) {
    refill(reader);
    CodeEntry entry = table->quick[reader->bits >> (64 - QUICK_BITS)];
    return __builtin_expect(entry.length == 0, 0) ? find_long_code(table, reader->bits) : entry;
}

/* Takes the symbol too. */
static inline int take_value(ScanReader *reader, CodeEntry entry) {
    int value = symbol_value((Symbol){.length = entry.length, .size = entry.size}, reader->bits);
    skip(reader, entry.taken);
    return value;
}

/* Takes a symbol that ends the band, and returns in how many more blocks it has no symbols. */
static inline int take_empty_blocks(ScanReader *reader, CodeEntry entry) {
    skip(reader, entry.length);
    return (1 << entry.run) + (int)take(reader, entry.run) - 1;
}

/* One restart interval, as it is decoded. */
typedef struct {
    const ScanDecoder *decoder;
    JpegScan scan;
    ScanReader reader;
    int empty_blocks, predictors[MOST_GRIDS];
} RestartInterval;

static inline bool decode_dc(RestartInterval *in, int grid, int16_t *value) {
    if (in->scan.refines) {
        refill(&in->reader);
        *value = (int16_t)(*value | take(&in->reader, 1) << in->scan.bit);
        return true;
    }
    CodeEntry entry = next_entry(&in->reader, &in->decoder->tables[grid]);
    in->predictors[grid] += take_value(&in->reader, entry);
    int whole = in->predictors[grid] * (1 << in->scan.bit);
    *value = (int16_t)whole;
    return entry.size != BAD_SYMBOL && whole >= -(1 << VALUE_BITS) && whole < 1 << VALUE_BITS;
}

static inline bool start_band(RestartInterval *in, int16_t *values, uint64_t *nonzero) {
    if (in->empty_blocks > 0) {
        in->empty_blocks--;
        return true;
    }
    uint64_t found = 0;
    for (int k = in->scan.first; k <= in->scan.last; k++) {
        CodeEntry entry = next_entry(&in->reader, in->decoder->tables);
        k += entry.run;
        if (entry.size > 0) {
            if (k > in->scan.last || entry.size > VALUE_BITS - in->scan.bit)
                return false;
            values[k] = (int16_t)(take_value(&in->reader, entry) * (1 << in->scan.bit));
            found |= UINT64_C(1) << k;
        } else if (entry.run == 15) {
            skip(&in->reader, entry.length);
        } else {
            in->empty_blocks = take_empty_blocks(&in->reader, entry);
            break;
        }
    }
    *nonzero |= found;
    return true;
}

/* Writes the numbers of the set bits, then NO_PLACE for as far as a run can reach. */
static inline void list_places(const ScanDecoder *decoder, uint64_t mask, uint8_t *places) {
#pragma GCC unroll 8
    for (uint64_t i = 0; i < 8; i++, mask >>= 8) {
        uint64_t numbers = decoder->set_bits[mask & 0xff] + i * 0x0808080808080808;
        memcpy(places, &numbers, sizeof numbers);
        places += decoder->bit_counts[mask & 0xff];
    }
    memset(places, NO_PLACE, 16);
}

static inline bool refine_band(RestartInterval *in, int16_t *values, uint64_t *nonzero) {
    int first = in->scan.first, last = in->scan.last, step = 1 << in->scan.bit;
    uint64_t band = UINT64_MAX << first & UINT64_MAX >> (63 - last), known = *nonzero & band;
    uint64_t corrections = 0, found = 0;
    int count = 0; /* of corrections */
    if (in->empty_blocks > 0) {
        in->empty_blocks--;
        refill(&in->reader);
    } else {
        uint8_t places[BLOCK_SIZE + 16];
        list_places(in->decoder, band ^ known, places);
        const uint8_t *zero = places;
        for (int k = first; k <= last; k++) {
            CodeEntry entry = next_entry(&in->reader, in->decoder->tables);
            if (entry.size == 0 && entry.run < 15) {
                in->empty_blocks = take_empty_blocks(&in->reader, entry);
                break;
            }
            int place = zero[entry.run], passed = place - k - entry.run;
            if (entry.size > 1 || place == NO_PLACE)
                return false;
            int sign = (int)(in->reader.bits << entry.length >> 63) * 2 - 1;
            skip(&in->reader, entry.taken);
            corrections = take_more(&in->reader, corrections, passed);
            values[place] = (int16_t)(sign * step & -entry.size);
            found |= (uint64_t)entry.size << place;
            count += passed;
            zero += entry.run + 1;
            k = place;
        }
        *nonzero |= found;
    }
    if (!known)
        return true;
    int all = __builtin_popcountll(known);
    if (all > count)
        refill(&in->reader);
    corrections = take_more(&in->reader, corrections, all - count) << (64 - all);
    for (; known; known &= known - 1, corrections <<= 1) {
        int16_t *value = &values[__builtin_ctzll(known)];
        int change = step & (int)((int64_t)corrections >> 63), negative = *value >> 15;
        *value = (int16_t)(*value + ((change ^ negative) - negative));
    }
    return true;
}

static inline bool decode_dc_mcu(RestartInterval *in, const JpegScan *scan, int column, int row) {
    for (int i = 0; i < scan->grid_count; i++) {
        const BlockGrid *grid = scan->grids[i];
        for (int y = 0; y < grid->down; y++)
            for (int x = 0; x < grid->across; x++)
                if (!decode_dc(in, i, grid->values[block_in_mcu(grid, column, row, x, y)]))
                    return false;
    }
    return true;
}

/* MCUs from `first` to `end`, which must take just the decoder's first `size` bytes. */
static bool decode_interval(const ScanDecoder *decoder, const JpegScan *scan, size_t size,
                            int columns, int first, int end) {
    RestartInterval in = {.decoder = decoder, .scan = *scan, .reader = {.next = decoder->bytes}};
    const BlockGrid grid = *scan->grids[0];
    size_t used = 0;
    for (int mcu = first, column = first % columns, row = first / columns; mcu < end; mcu++) {
        size_t block = row * grid.pitch + column;
        bool ok;
        if (scan->grid_count > 1)
            ok = decode_dc_mcu(&in, scan, column, row);
        else if (scan->first == 0)
            ok = decode_dc(&in, 0, grid.values[block]);
        else if (scan->refines)
            ok = refine_band(&in, grid.values[block], &grid.nonzero[block]);
        else
            ok = start_band(&in, grid.values[block], &grid.nonzero[block]);
        used = in.reader.next - decoder->bytes - in.reader.count / 8;
        if (!ok || used > size)
            return false;
        if (++column == columns)
            column = 0, row++;
    }
    return used == size;
}

/* Copies up to the next marker, and moves `rest` there. */
static bool load_interval(ScanDecoder *decoder, Bytes *rest, size_t *size) {
    for (*size = 0;;) {
        const uint8_t *mark = memchr(rest->data, 0xff, rest->size);
        size_t plain = mark ? (size_t)(mark - rest->data) : rest->size;
        if (plain + 2 > rest->size)
            return false;
        memcpy(decoder->bytes + *size, rest->data, plain + 1);
        bool is_stuffed = rest->data[plain + 1] == 0;
        *size += plain + is_stuffed;
        *rest = bytes_after(*rest, plain + 2 * is_stuffed);
        if (!is_stuffed) {
            memset(decoder->bytes + *size, 0, PADDING);
            return true;
        }
    }
}

bool scan_decode(ScanDecoder *decoder, const Coefficients *image, const JpegScan *scan,
                 Bytes *rest) {
    bool is_dc = scan->first == 0, is_woven = scan->grid_count > 1;
    for (int i = 0; i < scan->grid_count && !(is_dc && scan->refines); i++)
        if (!build_table(&decoder->tables[i], scan->codes[i], is_dc))
            return false;
    int columns = is_woven ? image->mcu_columns : scan->grids[0]->columns;
    int mcus = columns * (is_woven ? image->mcu_rows : scan->grids[0]->rows);
    int step = scan->restart_interval ? scan->restart_interval : mcus;
    for (int first = 0; first < mcus; first += step) {
        if (first > 0) {
            if (rest->data[1] != MARKER_RST0 + (first / step - 1) % 8)
                return false;
            *rest = bytes_after(*rest, 2);
        }
        size_t size;
        if (!load_interval(decoder, rest, &size) ||
            !decode_interval(decoder, scan, size, columns, first, MIN(first + step, mcus)))
            return false;
    }
    return true;
}
