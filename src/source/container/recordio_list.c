#include "source/container/recordio_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

static bool parts_cells(uint8_t byte) {
    return byte == '\t' || byte == ' ' || byte == ',' || byte == ';' || byte == '|' || byte == '"';
}

/* Takes the last cell off `line`, passing over empty ones. */
static Bytes take_last_cell(Bytes *line) {
    Bytes cell = {0};
    while (line->size && !cell.size) {
        size_t start = line->size;
        while (start && !parts_cells(line->data[start - 1]))
            start--;
        cell = text_trim((Bytes){line->data + start, line->size - start});
        line->size = start ? start - 1 : 0;
    }
    return cell;
}

/* A line with more cells may hold a number such as "43,952", which must not be read as 952. */
static bool parse_line(Bytes line, ListedRecord *record) {
    Bytes offset = take_last_cell(&line), key = take_last_cell(&line);
    int64_t number;
    if (!key.size || take_last_cell(&line).size || !text_to_integer(offset, &number) || number < 0)
        return false;
    record->offset = number;
    bool is_number = text_to_integer(key, &number);
    record->key_hash = is_number ? (uint64_t)number : hash_bytes(key.data, key.size, 0);
    record->key_is_zero = is_number && number == 0;
    return true;
}

static bool starts_with_digit(Bytes line) {
    line = text_trim(line);
    while (line.size && parts_cells(line.data[0]))
        line = (Bytes){line.data + 1, line.size - 1};
    return line.size && line.data[0] >= '0' && line.data[0] <= '9';
}

static bool parse_lines(const char *path, Bytes text, Buffer *records, Error *error) {
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        ListedRecord record = {.line = (uint32_t)lines.number};
        Bytes rest = line;
        if (parse_line(line, &record))
            buffer_append(records, &record, sizeof record);
        else if (take_last_cell(&rest).size && (records->size || starts_with_digit(line)))
            return FAIL(
                error, ERROR_DATA,
                "%s: line %" PRIu64
                " is not a key and an offset; mend it, or remove the .idx, which is not needed",
                path, lines.number);
    }
    if (!records->size)
        return FAIL(error, ERROR_DATA, "%s: lists no record; remove it, as it is not needed", path);
    return true;
}

static int compare_lines(const void *left, const void *right) {
    const ListedRecord *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static int compare_keys(const void *left, const void *right) {
    const ListedRecord *a = left, *b = right;
    return a->key_hash == b->key_hash ? compare_lines(a, b) : a->key_hash > b->key_hash ? 1 : -1;
}

static void settle_repeats(ListedRecord *records, size_t count) {
    size_t rising = 1;
    while (rising < count && records[rising - 1].key_hash < records[rising].key_hash)
        rising++;
    if (rising == count)
        return;
    qsort(records, count, sizeof *records, compare_keys);
    for (size_t i = count - 1; i > 0; i--)
        if (records[i - 1].key_hash == records[i].key_hash)
            records[i - 1].offset = records[i].offset;
    qsort(records, count, sizeof *records, compare_lines);
}

bool recordio_list_read(const char *path, Buffer *records, Error *error) {
    Buffer text = {0};
    bool ok = text_read_file(path, &text, error) &&
              parse_lines(path, buffer_bytes(&text), records, error);
    buffer_free(&text);
    if (ok)
        settle_repeats((ListedRecord *)records->data, records->size / sizeof(ListedRecord));
    return ok;
}
