#include <inttypes.h>

#include "source/columnar/parquet/parquet.h"

enum { GROUP = 8, LARGEST_DELTA_BLOCK = 1 << 24 };

static const uint8_t BOOLEANS[] = {0, 1};

/* Zeros follow the end. */
static uint64_t load_bits(Bytes packed, uint64_t first, unsigned width) {
    unsigned __int128 bits = 0;
    Bytes rest = bytes_after(packed, first / 8);
    if (rest.size >= sizeof bits)
        memcpy(&bits, rest.data, sizeof bits);
    else if (rest.size)
        memcpy(&bits, rest.data, rest.size);
    return (uint64_t)(bits >> first % 8 & (((unsigned __int128)1 << width) - 1));
}

/* Some writers end a packed run with its last number, and not with its last group. */
static bool take_packed(Bytes *rest, uint64_t stated, size_t used, unsigned width, Bytes *packed) {
    return rest->size >= DIVIDE_UP((uint64_t)used * width, 8) &&
           take_bytes(rest, MIN(stated * width / 8, rest->size), packed);
}

bool parquet_decode_runs(Bytes runs, unsigned width, uint32_t *numbers, size_t count) {
    for (uint64_t header; count;) {
        if (width > 32 || !varint_take(&runs, &header) || header > UINT32_MAX)
            return false;
        bool is_packed = header & 1;
        uint64_t stated = (header >> 1) * (is_packed ? GROUP : 1);
        size_t used = MIN(stated, count);
        Bytes bits;
        if (is_packed ? !take_packed(&runs, stated, used, width, &bits)
                      : !take_bytes(&runs, DIVIDE_UP(width, 8), &bits))
            return false;
        uint32_t repeated = (uint32_t)load_bits(bits, 0, 32);
        for (size_t i = 0; i < used; i++)
            *numbers++ = is_packed ? (uint32_t)load_bits(bits, i * width, width) : repeated;
        count -= used;
    }
    return true;
}

bool parquet_take_sized(Bytes *rest, Bytes *taken) {
    return take_bytes(rest, sizeof(uint32_t), taken) &&
           take_bytes(rest, load_le32(taken->data), taken);
}

typedef struct {
    TableAccess *access;
    const Node *leaf;
    Bytes rest;
    PageValues *values;
} Decoding;

static bool decode_plain(Decoding *decoding) {
    const Node *leaf = decoding->leaf;
    PageValues *values = decoding->values;
    if (leaf->storage == BOOLEAN && decoding->rest.size < DIVIDE_UP(values->count, 8))
        return false;
    for (size_t i = 0; i < values->count; i++) {
        if (leaf->storage == BOOLEAN)
            values->items[i] = (Bytes){&BOOLEANS[load_bits(decoding->rest, i, 1)], 1};
        else if (leaf->width ? !take_bytes(&decoding->rest, leaf->width, &values->items[i])
                             : !parquet_take_sized(&decoding->rest, &values->items[i]))
            return false;
    }
    return true;
}

static bool decode_dictionary_numbers(Decoding *decoding) {
    PageValues *values = decoding->values;
    values->numbers = arena_alloc(decoding->access->arena, values->count * sizeof(uint32_t));
    return decoding->rest.size &&
           parquet_decode_runs(bytes_after(decoding->rest, 1), decoding->rest.data[0],
                               values->numbers, values->count);
}

static bool decode_boolean_runs(Decoding *decoding) {
    PageValues *values = decoding->values;
    uint32_t *bits = arena_alloc(decoding->access->arena, values->count * sizeof *bits);
    Bytes runs;
    if (decoding->leaf->storage != BOOLEAN || !parquet_take_sized(&decoding->rest, &runs) ||
        !parquet_decode_runs(runs, 1, bits, values->count))
        return false;
    for (size_t i = 0; i < values->count; i++)
        values->items[i] = (Bytes){&BOOLEANS[bits[i] != 0], 1};
    return true;
}

/* The first number, then blocks of differences: the least, and miniblocks of what each has more.
 * Sums wrap around, so the low half is right for 32 bits too. NULL if they are damaged. */
static const uint64_t *take_deltas(Decoding *decoding) {
    Bytes *rest = &decoding->rest, widths, packed;
    size_t count = decoding->values->count;
    uint64_t block, miniblocks, stated;
    int64_t first, least;
    if (!varint_take(rest, &block) || !varint_take(rest, &miniblocks) ||
        !varint_take(rest, &stated) || !take_signed_varint(rest, &first) || stated != count ||
        block > LARGEST_DELTA_BLOCK || !miniblocks || miniblocks > block)
        return NULL;
    uint64_t *numbers = arena_alloc(decoding->access->arena, count * sizeof *numbers);
    numbers[0] = first;
    for (size_t done = 1; done < count;) {
        if (!take_signed_varint(rest, &least) || !take_bytes(rest, miniblocks, &widths))
            return NULL;
        for (size_t mini = 0; mini < miniblocks && done < count; mini++) {
            unsigned width = widths.data[mini];
            size_t used = MIN(block / miniblocks, count - done);
            if (width > 64 || !take_packed(rest, block / miniblocks, used, width, &packed))
                return NULL;
            for (size_t i = 0; i < used; i++, done++)
                numbers[done] = numbers[done - 1] + least + load_bits(packed, i * width, width);
        }
    }
    return numbers;
}

static bool decode_deltas(Decoding *decoding) {
    const Node *leaf = decoding->leaf;
    const uint64_t *numbers =
        leaf->storage == INT32 || leaf->storage == INT64 ? take_deltas(decoding) : NULL;
    for (size_t i = 0; numbers && i < decoding->values->count; i++)
        decoding->values->items[i] = (Bytes){(const uint8_t *)&numbers[i], leaf->width};
    return numbers;
}

static bool take_strings(Decoding *decoding) {
    const uint64_t *sizes = take_deltas(decoding);
    for (size_t i = 0; sizes && i < decoding->values->count; i++) {
        if (!take_bytes(&decoding->rest, (uint32_t)sizes[i], &decoding->values->items[i]))
            return false;
    }
    return sizes;
}

static bool decode_sizes_first(Decoding *decoding) {
    return decoding->leaf->storage == BYTE_ARRAY && take_strings(decoding);
}

static uint8_t *rebuild(Decoding *decoding, size_t size) {
    uint8_t *body = arena_alloc(decoding->access->arena, size);
    decoding->values->body = (Bytes){body, size};
    decoding->values->is_rebuilt = true;
    return body;
}

/* Each string is a start of the one before it, and an end of its own. */
static bool decode_shared_starts(Decoding *decoding) {
    PageValues *values = decoding->values;
    uint64_t width = decoding->leaf->width, total = 0, size = 0;
    const uint64_t *shared = decoding->leaf->storage >= BYTE_ARRAY ? take_deltas(decoding) : NULL;
    if (!shared || !take_strings(decoding))
        return false;
    for (size_t i = 0; i < values->count; i++) {
        if ((uint32_t)shared[i] > size)
            return false;
        total += size = (uint32_t)shared[i] + values->items[i].size;
        if ((width && size != width) || total > table_most_bytes(decoding->access->table))
            return false;
    }
    uint8_t *out = rebuild(decoding, total);
    const uint8_t *previous = out;
    for (size_t i = 0; i < values->count; i++) {
        Bytes own = values->items[i];
        uint8_t *end = mempcpy(mempcpy(out, previous, (uint32_t)shared[i]), own.data, own.size);
        values->items[i] = bytes_between(out, end);
        previous = out;
        out = end;
    }
    return true;
}

static bool decode_split_bytes(Decoding *decoding) {
    PageValues *values = decoding->values;
    size_t width = decoding->leaf->width, count = values->count;
    if (!width || decoding->rest.size != count * width)
        return false;
    uint8_t *out = rebuild(decoding, count * width);
    for (size_t i = 0; i < count; i++) {
        values->items[i] = (Bytes){out, width};
        for (size_t byte = 0; byte < width; byte++)
            *out++ = decoding->rest.data[byte * count + i];
    }
    return true;
}

static const struct {
    const char *name;
    bool (*decode)(Decoding *decoding);
} ENCODINGS[] = {
    [PLAIN] = {"PLAIN", decode_plain},
    [PLAIN_DICTIONARY] = {"PLAIN_DICTIONARY", decode_dictionary_numbers},
    [RLE] = {"RLE", decode_boolean_runs},
    [4] = {"BIT_PACKED", NULL},
    [DELTA_BINARY_PACKED] = {"DELTA_BINARY_PACKED", decode_deltas},
    [DELTA_LENGTH_BYTE_ARRAY] = {"DELTA_LENGTH_BYTE_ARRAY", decode_sizes_first},
    [DELTA_BYTE_ARRAY] = {"DELTA_BYTE_ARRAY", decode_shared_starts},
    [RLE_DICTIONARY] = {"RLE_DICTIONARY", decode_dictionary_numbers},
    [BYTE_STREAM_SPLIT] = {"BYTE_STREAM_SPLIT", decode_split_bytes},
    [10] = {"ALP", NULL},
};

bool parquet_decode_values(TableAccess *access, const Node *leaf, int64_t encoding, Bytes stored,
                           PageValues *values) {
    const char *name = (uint64_t)encoding < COUNT_OF(ENCODINGS) ? ENCODINGS[encoding].name : NULL;
    if (!name || !ENCODINGS[encoding].decode)
        return ACCESS_FAIL(access, "has the encoding %s, which is not read",
                           name ? name
                                : arena_format(access->arena, "numbered %" PRId64, encoding));
    if (encoding != PLAIN_DICTIONARY && encoding != RLE_DICTIONARY)
        values->items = arena_alloc(access->arena, values->count * sizeof(Bytes));
    return !values->count ||
           ENCODINGS[encoding].decode(&(Decoding){access, leaf, stored, values}) ||
           ACCESS_FAIL(access, "a page of its %s values is damaged", name);
}
