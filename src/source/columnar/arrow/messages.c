/* A stream is a series of messages, each metadata and a body. A file is one with a footer. */
#include "base/hash.h"
#include "source/columnar/arrow/arrow.h"

#define MAGIC "ARROW1"
#define MESSAGE_MARK UINT32_MAX

enum { MAGIC_SIZE = 6, PREFIX_SIZE = 8, TAIL_SIZE = 4 + MAGIC_SIZE, USUAL_METADATA = 4096 };

/* The fields of a message, a batch, a dictionary and the footer; and the kinds of message. */
enum { KIND = 1, HEADER, BODY_SIZE };
enum { LENGTH, NODES, BUFFERS, COMPRESSION, EXTRA_BUFFERS };
enum { ID, VALUES, IS_DELTA };
enum { FOOTER_SCHEMA = 1, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { SCHEMA_MESSAGE = 1, DICTIONARY_MESSAGE, BATCH_MESSAGE };

enum { WORD = sizeof(uint64_t), BLOCK_WORDS = 3 };

/* The batch's lists, and how much of each has been taken. */
typedef struct {
    Flat nodes, buffers, extras;
    uint64_t node, buffer, extra;
    BlockCodec codec;
    Span body;
} RecordBatch;

bool arrow_starts(Bytes head) {
    return bytes_start_with(head, MAGIC "\0", MAGIC_SIZE + 1) ||
           (head.size >= 2 * PREFIX_SIZE && load_le32(head.data) == MESSAGE_MARK &&
            load_le32(head.data + 4) % WORD == 0 &&
            load_le32(head.data + PREFIX_SIZE) - 1 < MIN(load_le32(head.data + 4), USUAL_METADATA));
}

static bool fail_truncated(TableAccess *access) {
    return ACCESS_FAIL(access, "is truncated: the end of the Arrow data is missing; write or "
                               "download it again");
}

static bool fail_damaged(TableAccess *access) {
    return ACCESS_FAIL(access, "its Arrow metadata is damaged");
}

static RecordBatch start_batch(Flat batch, Span body) {
    Flat compression = flat_table(batch, COMPRESSION);
    int64_t codec = flat_number(compression, 0, 1, 0);
    return (RecordBatch){flat_vector(batch, NODES, 2 * WORD), flat_vector(batch, BUFFERS, 2 * WORD),
                         flat_vector(batch, EXTRA_BUFFERS, WORD),
                         .codec = !compression.at ? BLOCK_PLAIN
                                  : codec         ? BLOCK_ZSTD
                                                  : BLOCK_LZ4_FRAME,
                         .body = body};
}

static bool take_array(Table *table, RecordBatch *batch, uint64_t buffer_count, bool has_extras,
                       ArrayNode *array) {
    if (batch->node == batch->nodes.count || (has_extras && batch->extra == batch->extras.count))
        return false;
    uint64_t extras = has_extras ? flat_word(batch->extras, batch->extra++) : 0;
    uint64_t left = batch->buffers.count - batch->buffer;
    Buffer *spans = &table->own[ARROW_BUFFERS];
    *array = (ArrayNode){flat_word(batch->nodes, 2 * batch->node),
                         flat_word(batch->nodes, 2 * batch->node + 1), spans->size / sizeof(Span),
                         buffer_count + extras, .codec = batch->codec};
    batch->node++;
    if (extras > left || array->buffer_count > left || array->length > UINT32_MAX)
        return false;
    for (size_t i = 0; i < array->buffer_count; i++, batch->buffer++) {
        Span span = {flat_word(batch->buffers, 2 * batch->buffer),
                     flat_word(batch->buffers, 2 * batch->buffer + 1)};
        if (span.offset > batch->body.size || span.size > batch->body.size - span.offset)
            return false;
        span.offset += batch->body.offset;
        buffer_append(spans, &span, sizeof span);
    }
    return true;
}

Span arrow_buffers_span(const Table *table, const ArrayNode *array, size_t count) {
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        Span span = arrow_buffer(table, array, i);
        start = span.size ? MIN(start, span.offset) : start;
        end = span.size ? MAX(end, span_end(span)) : end;
    }
    return end ? (Span){start, end - start} : (Span){0};
}

static bool add_batch(Table *table, Flat header, Span body, TableAccess *access) {
    uint64_t rows = flat_number(header, LENGTH, WORD, 0);
    if (!rows)
        return true;
    if (!table_add_group(table, rows, access->error))
        return false;
    RecordBatch batch = start_batch(header, body);
    for (int number = 0; number < table_node_count(table); number++) {
        const ArrowColumn *column = arrow_column(table, number);
        bool has_views = table_node(table, number)->storage == STORED_VIEWS && !column->key_size;
        ArrayNode array = {0};
        if (number != TABLE_ROOT &&
            !take_array(table, &batch, column->key_size ? 2 : column->buffer_count, has_views,
                        &array))
            return fail_damaged(access);
        array.dictionary = column->latest_dictionary;
        buffer_append(&table->own[ARROW_ARRAYS], &array, sizeof array);
        Span span = arrow_buffers_span(table, &array, array.buffer_count);
        *table_chunk(table, (ChunkName){table_group_count(table) - 1, number}) =
            (Chunk){span, .has_page_list = true, .entry_count = array.length,
                    .decoded_size = span.size, .codec = array.codec};
    }
    return batch.node == batch.nodes.count || fail_damaged(access);
}

static bool add_dictionary(Table *table, Flat header, Span body, TableAccess *access) {
    Buffer *dictionaries = &table->own[ARROW_DICTIONARIES];
    for (int number = 0; number < table_node_count(table); number++) {
        Node *node = table_node(table, number);
        ArrowColumn *column = arrow_column(table, number);
        if (!column->key_size || column->dictionary_id != flat_number(header, ID, WORD, 0))
            continue;
        if (flat_number(header, IS_DELTA, 1, 0))
            node->unread = "dictionary with deltas";
        if (node->unread)
            continue;
        RecordBatch batch = start_batch(flat_table(header, VALUES), body);
        ArrayNode array;
        if (!take_array(table, &batch, column->buffer_count, node->storage == STORED_VIEWS, &array))
            return fail_damaged(access);
        if (!block_decoder_load(table->decoder, array.codec, access->error))
            return false;
        buffer_append(dictionaries, &array, sizeof array);
        column->latest_dictionary = dictionaries->size / sizeof array;
    }
    return table_check_metadata(table, dictionaries, access->error) &&
           table_check_metadata(table, &table->own[ARROW_BUFFERS], access->error);
}

/* The metadata is empty at the end of a stream. */
static bool read_metadata(TableAccess *access, uint64_t *offset, Bytes *metadata) {
    const Table *table = access->table;
    Bytes start;
    if (!table_holds(table, (Span){*offset, PREFIX_SIZE}))
        return fail_truncated(access);
    if (!access_read(access, (Span){*offset, MIN(table->size - *offset, USUAL_METADATA)}, &start))
        return false;
    Span span = {*offset + PREFIX_SIZE, load_le32(start.data + sizeof(uint32_t))};
    if (load_le32(start.data) != MESSAGE_MARK || span.size > LIMIT_TABLE_METADATA)
        return fail_damaged(access);
    if (!table_holds(table, span))
        return fail_truncated(access);
    *offset = span_end(span);
    *metadata = (Bytes){start.data + PREFIX_SIZE, span.size};
    return PREFIX_SIZE + span.size <= start.size || access_read(access, span, metadata);
}

/* Moves `offset` behind the message, or to 0 at the end of a stream. */
static bool take_message(Table *table, uint64_t *offset, TableAccess *access) {
    FlatBuffer metadata = {0};
    if (!read_metadata(access, offset, &metadata.bytes))
        return false;
    if (!metadata.bytes.size) {
        *offset = 0;
        return table->nodes.size || fail_damaged(access);
    }
    table->fingerprint = hash_bytes(metadata.bytes.data, metadata.bytes.size, table->fingerprint);
    Flat message = flat_root(&metadata), header = flat_table(message, HEADER);
    int64_t kind = flat_number(message, KIND, 1, 0);
    Span body = {*offset, flat_number(message, BODY_SIZE, WORD, 0)};
    if (!table_holds(table, body))
        return fail_truncated(access);
    *offset = span_end(body);
    if (kind == SCHEMA_MESSAGE && !table->nodes.size)
        return arrow_read_schema(table, header, access);
    if (!table->nodes.size || (kind != BATCH_MESSAGE && kind != DICTIONARY_MESSAGE))
        return fail_damaged(access);
    return (kind == BATCH_MESSAGE ? add_batch : add_dictionary)(table, header, body, access) &&
           (!metadata.is_damaged || fail_damaged(access));
}

static bool take_blocks(Table *table, Flat footer, int field, TableAccess *access) {
    Flat blocks = flat_vector(footer, field, (size_t)BLOCK_WORDS * WORD);
    for (uint64_t i = 0, end = 0; i < blocks.count; i++) {
        uint64_t offset = flat_word(blocks, i * BLOCK_WORDS);
        if (offset < end)
            return fail_damaged(access);
        if (!take_message(table, &offset, access))
            return false;
        end = offset ? offset : UINT64_MAX;
    }
    return !footer.buffer->is_damaged || fail_damaged(access);
}

static bool open_file(Table *table, TableAccess *access) {
    Bytes tail = {0};
    if (table->size >= PREFIX_SIZE + TAIL_SIZE &&
        !access_read(access, (Span){table->size - TAIL_SIZE, TAIL_SIZE}, &tail))
        return false;
    if (!bytes_are(bytes_after(tail, TAIL_SIZE - MAGIC_SIZE), MAGIC))
        return fail_truncated(access);
    uint64_t size = load_le32(tail.data);
    FlatBuffer stored = {0};
    if (size > MIN(table->size - TAIL_SIZE, LIMIT_TABLE_METADATA))
        return fail_damaged(access);
    if (!access_read_lasting(access, (Span){table->size - TAIL_SIZE - size, size}, &stored.bytes))
        return false;
    Flat footer = flat_root(&stored);
    return arrow_read_schema(table, flat_table(footer, FOOTER_SCHEMA), access) &&
           take_blocks(table, footer, FOOTER_DICTIONARIES, access) &&
           take_blocks(table, footer, FOOTER_BATCHES, access);
}

bool arrow_open(Table *table, Bytes head, TableAccess *access) {
    /* The metadata holds sizes alone, which other data may have too. */
    table->fingerprint = hash_bytes(head.data, head.size, 0);
    if (bytes_start_with(head, MAGIC, MAGIC_SIZE))
        return open_file(table, access);
    uint64_t offset = 0;
    do {
        if (!take_message(table, &offset, access))
            return false;
    } while (offset);
    return true;
}
