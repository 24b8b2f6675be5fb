#include "sampler/index_list.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"

static bool is_separator(uint8_t byte) {
    return byte && strchr(" \t,;[]()\"'", byte);
}

static bool next_word(Bytes *line, Bytes *word) {
    while (line->size && is_separator(*line->data))
        *line = (Bytes){line->data + 1, line->size - 1};
    size_t length = 0;
    while (length < line->size && !is_separator(line->data[length]))
        length++;
    *word = text_trim((Bytes){line->data, length});
    *line = (Bytes){line->data + length, line->size - length};
    return length > 0 && (word->size == 0 || word->data[0] != '#');
}

static bool is_heading(Bytes line) {
    for (size_t i = 0; i < line.size; i++) {
        if (isdigit(line.data[i]))
            return false;
    }
    return true;
}

static bool read_line(IndexList *list, Bytes line, uint64_t sample_count, Error *error) {
    int64_t before = (int64_t)index_list_length(list);
    if (before == 0 && is_heading(line))
        return true;
    for (Bytes word; next_word(&line, &word);) {
        int64_t index;
        if (word.size == 0)
            continue;
        if (!text_to_integer(word, &index))
            return FAIL(error, ERROR_USAGE, "'%.*s' is not a sample's number", BYTES_ARG(word));
        if (index < 0 || (uint64_t)index >= sample_count)
            return FAIL(error, ERROR_USAGE,
                        "there is no sample %" PRId64 "; the source has 0 to %" PRIu64, index,
                        sample_count - 1);
        buffer_append(&list->indices, &index, sizeof index);
    }
    int64_t end = (int64_t)index_list_length(list);
    if (end > before)
        buffer_append(&list->line_ends, &end, sizeof end);
    return true;
}

bool index_list_read(IndexList *list, const char *path, uint64_t sample_count, Error *error) {
    Buffer text = {0};
    bool ok = text_read_file(path, &text, error);
    Lines lines = {.rest = buffer_bytes(&text)};
    for (Bytes line; ok && lines_next(&lines, &line);)
        ok = read_line(list, line, sample_count, error) ||
             FAIL_IN(error, "%s:%" PRIu64, path, lines.number);
    buffer_free(&text);
    return ok && (list->indices.size || FAIL(error, ERROR_USAGE, "%s lists no samples", path));
}

void index_list_free(IndexList *list) {
    buffer_free(&list->indices);
    buffer_free(&list->line_ends);
}
