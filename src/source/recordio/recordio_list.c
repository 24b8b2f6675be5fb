#include "source/recordio/recordio_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "io/text_file.h"

static bool separates_cells(uint8_t byte) {
    return byte == '\t' || byte == ' ' || byte == ',' || byte == ';' || byte == '|' || byte == '"';
}

/* Takes the last cell off `line`, passing over empty ones. */
static Bytes take_last_cell(Bytes *line) {
    Bytes cell = {0};
    while (line->size && !cell.size) {
        size_t start = line->size;
        while (start && !separates_cells(line->data[start - 1]))
            start--;
        cell = text_trim(bytes_after(*line, start));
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

/* Lines above the first record may be a title or a header, unless they look like a record. */
static bool may_pass_over(Bytes line, bool is_above_records) {
    Bytes rest = line, last = take_last_cell(&rest), first = last;
    for (Bytes cell; (cell = take_last_cell(&rest)).size;)
        first = cell;
    int64_t number;
    return !last.size || (is_above_records && !text_to_integer(first, &number) &&
                          !(text_to_integer(last, &number) && memchr(line.data, '\t', line.size)));
}

static bool parse_lines(const char *path, Bytes text, Buffer *records, Error *error) {
    Lines lines = {.rest = text};
    for (Bytes line; lines_next(&lines, &line);) {
        ListedRecord record = {.line = (uint32_t)lines.number};
        if (parse_line(line, &record))
            buffer_append(records, &record, sizeof record);
        else if (!may_pass_over(line, !records->size))
            return FAIL(
                error, ERROR_DATA,
                "%s: line %" PRIu64
                " is not a key and an offset; correct it, or remove the .idx, which is not needed",
                path, lines.number);
    }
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
    if (rising >= count)
        return;
    qsort(records, count, sizeof *records, compare_keys);
    for (size_t i = count - 1; i > 0; i--)
        if (records[i - 1].key_hash == records[i].key_hash)
            records[i - 1].offset = records[i].offset;
    qsort(records, count, sizeof *records, compare_lines);
}

bool recordio_list_read(const char *path, Timeout timeout, Buffer *records, Error *error) {
    Buffer text = {0};
    bool ok = text_file_read(path, text_of_data(timeout), &text, error) &&
              parse_lines(path, buffer_bytes(&text), records, error);
    buffer_free(&text);
    if (ok)
        settle_repeats((ListedRecord *)records->data, records->size / sizeof(ListedRecord));
    return ok;
}
