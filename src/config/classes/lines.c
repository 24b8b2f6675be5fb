/* Class files with a class on each line. */
#include <inttypes.h>

#include "base/column_names.h"
#include "base/text.h"
#include "config/classes/entries.h"

#define DELIMITERS "\t,;"
#define SEPARATORS DELIMITERS ":= "

static Bytes slice(Bytes text, size_t start, size_t end) {
    return (Bytes){text.data + start, end - start};
}

/* Without the empty cells and the quotes that a spreadsheet adds. */
static Bytes bare(Bytes cell) {
    cell = text_trim(cell);
    while (cell.size && strchr(",;", cell.data[cell.size - 1]))
        cell = text_trim(slice(cell, 0, cell.size - 1));
    while (cell.size && strchr(",;", cell.data[0]))
        cell = text_trim(slice(cell, 1, cell.size));
    if (cell.size > 1 && strchr("\"'", cell.data[0]) &&
        memchr(cell.data + 1, cell.data[0], cell.size - 1) == cell.data + cell.size - 1)
        cell = text_trim(slice(cell, 1, cell.size - 1));
    return cell;
}

static size_t count_wanted(const ClassFile *file, const ClassEntry *entries, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += is_wanted(file, entries[i].name);
    return found;
}

static void read_lines(Bytes text, Buffer *entries) {
    Lines lines = {.rest = text};
    ClassEntry *last = NULL;
    for (Bytes line; lines_next(&lines, &line);) {
        line = bare(line);
        if (line.size == 0 && last)
            last->before_gap = true;
        if (line.size == 0 || bytes_start_with(line, "# ", 2) ||
            bytes_start_with(line, "sep=", 4) || bytes_start_with(line, "```", 3))
            continue;
        last = buffer_extend(entries, sizeof *last);
        *last = (ClassEntry){.name = line, .line = lines.number};
    }
}

/* Whether most of its words are usual names for columns. */
static bool is_header(Bytes line) {
    if (column_name_is_usual(line))
        return true;
    int balance = 0;
    for (size_t start = 0, end; start < line.size; start = end + 1) {
        for (end = start; end < line.size && !strchr(SEPARATORS, line.data[end]);)
            end++;
        if (end > start)
            balance += column_name_is_usual(slice(line, start, end)) ? 1 : -1;
    }
    return balance > 0;
}

static size_t count_delimiters(Bytes line) {
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++)
        count += strchr(DELIMITERS, line.data[i]) != NULL;
    return count;
}

static bool has_space(const ClassEntry *entry) {
    return memchr(entry->name.data, ' ', entry->name.size) != NULL;
}

/* A title would shift every class, so where a line may be one, the user is told what was done. */
static void drop_title(ClassFile *file) {
    enum { LONGEST_TITLE = 4 };
    size_t gaps = 0;
    size_t title = 0;
    size_t spaced = 0;
    for (size_t i = 0; i < file->count; i++) {
        spaced += has_space(&file->entries[i]);
        if (i + 1 < file->count && file->entries[i].before_gap && gaps++ == 0)
            title = i + 1;
    }
    const ClassEntry *first = file->entries;
    if (title && title <= LONGEST_TITLE && 2 * gaps < file->count && has_space(first) &&
        count_wanted(file, first, title) == 0) {
        notice("%s: line %" PRIu64 " is taken for a title; if it is a class, remove the empty line "
               "below",
               file->path, first->line);
        file->entries += title;
        file->count -= title;
    } else if (file->count > 2 && spaced == 1 && has_space(first) &&
               !is_wanted(file, first->name) && !is_header(first->name)) {
        notice("%s: line %" PRIu64 " is taken for class 0; if it is a title, remove it", file->path,
               first->line);
    }
}

static void drop_header(ClassFile *file) {
    Bytes first = file->entries->name;
    if (file->count > 1 && is_header(first) && !is_wanted(file, first)) {
        file->has_more_columns = count_delimiters(first) > 1;
        file->entries++;
        file->count--;
    }
}

/* The ways to read a line. Each returns false if the line is not of its form. */
static bool as_whole_line(ClassEntry *entry) {
    (void)entry;
    return true;
}

static size_t first_word_size(Bytes line) {
    size_t size = 0;
    while (size < line.size && !strchr(SEPARATORS, line.data[size]))
        size++;
    return size;
}

static bool as_number_then_name(ClassEntry *entry) {
    Bytes line = entry->name;
    size_t size = first_word_size(line);
    size_t start = size;
    while (start < line.size && strchr(SEPARATORS, line.data[start]))
        start++;
    entry->name = bare(slice(line, start, line.size));
    return entry->name.size && text_to_integer(bare(slice(line, 0, size)), &entry->number);
}

static bool as_name_then_number(ClassEntry *entry) {
    Bytes line = entry->name;
    size_t start = line.size;
    while (start && !strchr(SEPARATORS, line.data[start - 1]))
        start--;
    size_t end = start;
    while (end && strchr(SEPARATORS, line.data[end - 1]))
        end--;
    entry->name = bare(slice(line, 0, end));
    return entry->name.size && text_to_integer(bare(slice(line, start, line.size)), &entry->number);
}

/* As in ImageNet's "n01440764 tench, Tinca tinca". */
static bool as_first_word(ClassEntry *entry) {
    entry->name = bare(slice(entry->name, 0, first_word_size(entry->name)));
    return true;
}

static bool as_first_cell(ClassEntry *entry) {
    size_t size = 0;
    while (size < entry->name.size && !strchr(DELIMITERS, entry->name.data[size]))
        size++;
    entry->name = bare(slice(entry->name, 0, size));
    return true;
}

static bool as_number_then_cell(ClassEntry *entry) {
    return as_number_then_name(entry) && as_first_cell(entry);
}

/* 0 unless all lines are of that form. "grade 1" may be a name, so a number at the end counts only
 * if it finds more of the wanted names, or if the numbers start at 0. */
static size_t score_reading(const ClassFile *file, bool (*read)(ClassEntry *)) {
    size_t found = 0;
    bool has_zero = false;
    for (size_t i = 0; i < file->count; i++) {
        ClassEntry entry = {.name = file->entries[i].name, .number = (int64_t)i};
        if (!read(&entry))
            return 0;
        has_zero |= entry.number == 0;
        found += is_wanted(file, entry.name);
    }
    bool wins_ties = read == as_number_then_name ? !file->has_more_columns
                                                 : has_zero || read == as_number_then_cell;
    return 1 + 2 * found + wins_ties;
}

/* Takes the first reading that finds the most of the wanted names. */
static void choose_reading(ClassFile *file) {
    static bool (*const READINGS[])(ClassEntry *) = {as_number_then_name, as_number_then_cell,
                                                     as_name_then_number, as_whole_line,
                                                     as_first_cell,       as_first_word};
    size_t best = 0, best_score = 0;
    for (size_t i = 0; i < COUNT_OF(READINGS); i++) {
        size_t score = score_reading(file, READINGS[i]);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    for (size_t i = 0; i < file->count; i++) {
        file->entries[i].number = (int64_t)i;
        READINGS[best](&file->entries[i]);
    }
}

/* Its keys, such as "names:", would pass for classes. Lines of "0: cat" alone read well. */
static bool refuse_yaml(const ClassFile *file) {
    bool is_named_so = text_ends_with(bytes_of_text(file->path), ".yaml") ||
                       text_ends_with(bytes_of_text(file->path), ".yml");
    for (const ClassEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        Bytes line = entry->name;
        ClassEntry leading = *entry, trailing = *entry;
        bool is_yaml = (line.size > 2 && text_ends_with(line, ":")) ||
                       bytes_start_with(line, "- ", 2) || bytes_are(line, "---") ||
                       memmem(line.data, line.size, ": [", 3) ||
                       memmem(line.data, line.size, ": {", 3) ||
                       (is_named_so && memmem(line.data, line.size, ": ", 2) &&
                        !as_number_then_name(&leading) && !as_name_then_number(&trailing));
        if (is_yaml && !is_wanted(file, line))
            return FAIL(file->error, ERROR_DATA,
                        "%s: line %" PRIu64
                        ": '%.*s' is YAML, which is not read; write one class a line, or JSON",
                        file->path, entry->line, BYTES_ARG(text_prefix(line, 60)));
    }
    return true;
}

/* One stray line in a table of numbered classes would make names of all its rows. "grade 0" may be
 * a name, and so may a row that the source uses whole. */
static bool check_numbering(const ClassFile *file) {
    const ClassEntry *stray = NULL;
    size_t numbered = 0;
    bool has_zero = false;
    for (const ClassEntry *line = file->entries; line < file->entries + file->count; line++) {
        ClassEntry leading = *line, trailing = *line;
        const ClassEntry *read = as_number_then_name(&leading) ? &leading : NULL;
        if (!read && count_delimiters(line->name) && as_name_then_number(&trailing))
            read = &trailing;
        if (read && is_wanted(file, line->name))
            return true;
        numbered += read != NULL;
        has_zero |= read && read->number == 0;
        if (!read && !stray)
            stray = line;
    }
    return !stray || !has_zero || 2 * numbered < file->count ||
           FAIL(file->error, ERROR_DATA,
                "%s: line %" PRIu64 ": '%.*s' has no number, unlike other classes; give it one, or "
                "remove the line",
                file->path, stray->line, BYTES_ARG(stray->name));
}

/* It is read as lines only where something stands above it. */
static bool refuse_json(const ClassFile *file) {
    for (const ClassEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        Bytes line = entry->name;
        bool is_json = bytes_start_with(line, "{\"", 2) || bytes_start_with(line, "[\"", 2) ||
                       ((bytes_are(line, "{") || bytes_are(line, "[")) &&
                        entry < file->entries + 2 && file->count > 2 && entry[1].name.size > 1);
        if (is_json && !is_wanted(file, line))
            return FAIL(file->error, ERROR_DATA,
                        "%s: line %" PRIu64 ": JSON starts here; remove the lines above it",
                        file->path, entry->line);
    }
    return true;
}

bool class_lines_read(ClassFile *file, Bytes text, Buffer *entries) {
    read_lines(text, entries);
    use_entries(file, entries);
    if (file->count == 0)
        return true;
    if (!refuse_json(file))
        return false;
    file->may_be_list = count_delimiters(file->entries[file->count / 2].name) > 0;
    drop_title(file);
    drop_header(file);
    if (!refuse_yaml(file) || !check_numbering(file))
        return false;
    choose_reading(file);
    return true;
}
