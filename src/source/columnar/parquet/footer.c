#include "base/hash.h"
#include "source/columnar/parquet/parquet.h"

#define MAGIC "PAR1"
#define ENCRYPTED_MAGIC "PARE"

enum {
    MAGIC_SIZE = 4,
    TAIL_SIZE = 8,
    FIRST_FIELD = 0x15,
    FIRST_READ = 64 << 10,
    SMALL_CHUNK = 1 << 20, /* fetching it whole costs no more than asking for its pages' headers */
};

/* The fields of the file's metadata, a row group, a column chunk, its metadata and statistics. */
enum { SCHEMA = 2, ROW_GROUPS = 4, KEYS_AND_VALUES, ENCRYPTION = 8 };
enum { COLUMNS = 1, ROWS = 3 };
enum { OTHER_FILE = 1, METADATA = 3, INDEX_OFFSET, INDEX_SIZE };
enum {
    CODEC = 4,
    ENTRIES,
    DECODED_SIZE,
    STORED_SIZE,
    DATA_OFFSET = 9,
    DICTIONARY_OFFSET = 11,
    STATISTICS
};
enum { OLD_LARGEST = 1, LARGEST = 5 };

static const struct {
    BlockCodec codec;
    const char *unread;
} CODECS[] = {
    {BLOCK_PLAIN, NULL},  {BLOCK_SNAPPY, NULL},
    {BLOCK_GZIP, NULL},   {BLOCK_PLAIN, "is compressed with LZO"},
    {BLOCK_BROTLI, NULL}, {BLOCK_PLAIN, "is compressed with Hadoop's deprecated LZ4"},
    {BLOCK_ZSTD, NULL},   {BLOCK_LZ4, NULL},
};

bool parquet_starts(Bytes head) {
    /* A list may start with those letters too. What follows them here is Thrift, or a length. */
    Bytes next = bytes_after((Bytes){head.data, MIN(head.size, 3 * MAGIC_SIZE)}, MAGIC_SIZE);
    bool is_binary = !next.size || *next.data == FIRST_FIELD || memchr(next.data, 0, next.size);
    return is_binary && (bytes_start_with(head, MAGIC, MAGIC_SIZE) ||
                         bytes_start_with(head, ENCRYPTED_MAGIC, MAGIC_SIZE));
}

static bool fail_encrypted(TableAccess *access) {
    return ACCESS_FAIL(access, "is encrypted Parquet, which is not read; decrypt it first");
}

static bool fail_damaged(TableAccess *access) {
    return ACCESS_FAIL(access, "its Parquet footer is damaged");
}

/* It lasts until the next read. */
static bool read_footer(TableAccess *access, Bytes *footer) {
    uint64_t file_size = access->table->size;
    Span last = {file_size - MIN(file_size, FIRST_READ), MIN(file_size, FIRST_READ)};
    Bytes tail = {0};
    if (!access_hold(access, last) ||
        (file_size >= MAGIC_SIZE + TAIL_SIZE &&
         !access_read(access, (Span){file_size - TAIL_SIZE, TAIL_SIZE}, &tail)))
        return false;
    Bytes magic = bytes_after(tail, TAIL_SIZE - MAGIC_SIZE);
    if (bytes_are(magic, ENCRYPTED_MAGIC))
        return fail_encrypted(access);
    if (!bytes_are(magic, MAGIC))
        return ACCESS_FAIL(access, "is truncated: the Parquet footer at its end is missing; write "
                                   "or download it again");
    uint64_t size = load_le32(tail.data);
    if (size > file_size - MAGIC_SIZE - TAIL_SIZE)
        return fail_damaged(access);
    if (size > LIMIT_TABLE_METADATA)
        return ACCESS_FAIL(access, "its Parquet footer is larger than the limit of %d MiB",
                           (int)(LIMIT_TABLE_METADATA >> 20));
    return access_read(access, (Span){file_size - TAIL_SIZE - size, size}, footer);
}

static void take_largest(const Node *leaf, const ThriftValue *statistics, Chunk *chunk) {
    ThriftStruct stated = thrift_struct(statistics);
    Bytes largest = stated.fields[stated.fields[LARGEST].type ? LARGEST : OLD_LARGEST].bytes;
    chunk->has_largest =
        (leaf->storage == INT32 || leaf->storage == INT64) && largest.size == leaf->width;
    if (chunk->has_largest)
        chunk->largest = leaf->storage == INT32 ? (int32_t)load_le32(largest.data)
                                                : (int64_t)load_le64(largest.data);
}

static bool describe_chunk(const Table *table, const Node *leaf, const ThriftValue *column,
                           Chunk *chunk) {
    ThriftStruct metadata = thrift_struct(&column[METADATA]);
    const ThriftValue *stated = metadata.fields;
    uint64_t data = stated[DATA_OFFSET].number, dictionary = stated[DICTIONARY_OFFSET].number;
    uint64_t codec = stated[CODEC].number;
    *chunk = (Chunk){
        .span = {dictionary && dictionary < data ? dictionary : data, stated[STORED_SIZE].number},
        .page_index = {column[INDEX_OFFSET].number, column[INDEX_SIZE].number},
        .entry_count = stated[ENTRIES].number,
        .decoded_size = MIN((uint64_t)stated[DECODED_SIZE].number, UINT64_C(1) << 40),
        .codec = codec < COUNT_OF(CODECS) ? CODECS[codec].codec : BLOCK_PLAIN,
        .unread = codec < COUNT_OF(CODECS) ? CODECS[codec].unread : "has an unknown compression"};
    take_largest(leaf, &stated[STATISTICS], chunk);
    chunk->has_page_list = chunk->page_index.size > 0;
    bool is_mostly_dictionary = data - chunk->span.offset > chunk->span.size / 2;
    if (chunk->has_page_list)
        chunk->page_listing = chunk->page_index;
    else if (chunk->span.size <= SMALL_CHUNK || is_mostly_dictionary)
        chunk->page_listing = chunk->span;
    if (column[OTHER_FILE].bytes.size)
        chunk->unread = "lies in another file";
    return column[METADATA].type && (chunk->unread || (table_holds(table, chunk->span) &&
                                                       table_holds(table, chunk->page_index)));
}

static bool add_group(Table *table, const ThriftValue *group, TableAccess *access) {
    if (!group[ROWS].number)
        return true;
    if (!table_add_group(table, group[ROWS].number, access->error))
        return false;
    ThriftList columns = thrift_list(&group[COLUMNS]);
    for (int number = 0; number < table_node_count(table); number++) {
        const Node *leaf = table_node(table, number);
        ThriftStruct column;
        if (leaf->kind == NODE_LEAF &&
            (!thrift_next(&columns, &column) ||
             !describe_chunk(
                 table, leaf, column.fields,
                 table_chunk(table, (ChunkName){table_group_count(table) - 1, number}))))
            return fail_damaged(access);
    }
    return !columns.left || fail_damaged(access);
}

bool parquet_open(Table *table, Bytes head, TableAccess *access) {
    (void)head;
    Bytes footer;
    ThriftStruct file, item;
    if (!read_footer(access, &footer))
        return false;
    table->fingerprint = hash_bytes(footer.data, footer.size, 0);
    if (!thrift_take_struct(&footer, &file))
        return fail_damaged(access);
    if (file.fields[ENCRYPTION].type)
        return fail_encrypted(access);
    if (!parquet_read_schema(table, &file.fields[SCHEMA], access->error))
        return false;
    for (ThriftList groups = thrift_list(&file.fields[ROW_GROUPS]); thrift_next(&groups, &item);) {
        if (!add_group(table, item.fields, access))
            return false;
    }
    for (ThriftList pairs = thrift_list(&file.fields[KEYS_AND_VALUES]);
         thrift_next(&pairs, &item);) {
        if (bytes_are(item.fields[1].bytes, TABLE_FEATURES_KEY))
            table->features = arena_copy(access->arena, item.fields[2].bytes);
    }
    return true;
}
