#include "sampler/index_list.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "io/text_file.h"

static bool is_separator(uint8_t byte) {
    return byte && strchr(" \t,;[]()\"'", byte);
}

/* A spreadsheet's #N/A or #REF! is no comment. */
static bool starts_comment(Bytes word) {
    return bytes_start_with(word, "#", 1) && !bytes_start_with(word, "#N/A", 4) &&
           !(word.size > 2 && isupper(word.data[1]) && strchr("!?", word.data[word.size - 1]));
}

static void end_batch(IndexList *list) {
    int64_t end = (int64_t)index_list_length(list);
    const int64_t *ends = (const int64_t *)list->line_ends.data;
    size_t count = list->line_ends.size / sizeof end;
    if (end > (count ? ends[count - 1] : 0))
        buffer_append(&list->line_ends, &end, sizeof end);
}

static Bytes first_word(Bytes text) {
    size_t length = 0;
    while (length < text.size && !is_separator(text.data[length]))
        length++;
    return (Bytes){text.data, length};
}

static bool next_word(IndexList *list, Bytes *line, Bytes *word) {
    for (; line->size && is_separator(*line->data); *line = bytes_after(*line, 1)) {
        if (*line->data == ']')
            end_batch(list);
    }
    Bytes whole = first_word(*line);
    *word = text_trim(whole);
    *line = bytes_after(*line, whole.size);
    return whole.size > 0 && !starts_comment(*word);
}

/* Whether `word`, which lies in `line`, starts a quoted cell such as "1,234". */
static bool starts_thousands(Bytes line, Bytes word) {
    enum { GROUP = 3 };
    if (word.data == line.data || word.data[-1] != '"' || word.size > GROUP)
        return false;
    Bytes rest = bytes_between(word.data + word.size, line.data + line.size);
    int groups = 0;
    for (; bytes_start_with(rest, ",", 1) && first_word(bytes_after(rest, 1)).size == GROUP;
         groups++)
        rest = bytes_after(rest, 1 + GROUP);
    return groups > 0 && bytes_start_with(rest, "\"", 1);
}

static bool holds_any(Bytes text, const char *wanted) {
    for (; *wanted; wanted++) {
        if (memchr(text.data, *wanted, text.size))
            return true;
    }
    return false;
}

static bool read_line(IndexList *list, Bytes line, uint64_t sample_count, Error *error) {
    line = text_trim(line);
    if (line.size == 0 || starts_comment(first_word(line)))
        return true;
    if (index_list_length(list) == 0 && !holds_any(line, "0123456789#")) {
        while (line.size && is_separator(line.data[line.size - 1]))
            line.size--;
        return !holds_any(line, ",;\t") ||
               FAIL(error, ERROR_USAGE, "this heads several columns; keep only the indices");
    }
    for (Bytes rest = line, word; next_word(list, &rest, &word);) {
        int64_t index;
        if (word.size == 0)
            continue;
        if (!text_to_integer(word, &index))
            return FAIL(error, ERROR_USAGE, "'%.*s' is not a sample's number", BYTES_ARG(word));
        if (starts_thousands(line, word))
            return FAIL(error, ERROR_USAGE,
                        "a comma within quotes may part numbers or thousands; remove the quotes, "
                        "or the comma");
        if (index < 0 || (uint64_t)index >= sample_count)
            return FAIL(error, ERROR_USAGE,
                        "there is no sample %" PRId64 "; the source has 0 to %" PRIu64, index,
                        sample_count - 1);
        buffer_append(&list->indices, &index, sizeof index);
    }
    end_batch(list);
    return true;
}

bool index_list_read(IndexList *list, const char *path, uint64_t sample_count, Error *error) {
    Buffer text = {0};
    bool ok = text_file_read(path, (TextRequest){.limit = LIMIT_INFLATED_BYTES}, &text, error);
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
