#include "source/list/label_doubts.h"

#include <ctype.h>

/* Takes the next character of UTF-8 as the byte that stands for it when names are compared. Every
 * accented Latin letter, written as one character or as two, is a question mark. */
static uint8_t take_folded(const uint8_t **text) {
    const uint8_t *at = *text;
    bool is_full_width = at[0] == 0xef && (at[1] == 0xbc || at[1] == 0xbd) && at[2];
    bool is_no_break_space = at[0] == 0xc2 && at[1] == 0xa0;
    bool is_accented = at[0] >= 0xc3 && at[0] <= 0xc5 && at[1];
    bool precedes_accent = at[1] == 0xcc && at[2];
    *text += is_full_width || precedes_accent ? 3 : is_no_break_space || is_accented ? 2 : 1;
    if (is_full_width)
        return (at[1] == 0xbc ? ' ' : '`') + (at[2] & 0x3f);
    return is_no_break_space ? ' ' : is_accented || precedes_accent ? '?' : at[0];
}

/* What is left of a name without case, spaces, full stops and underscores. */
static void fold_name(const uint8_t *name, Buffer *folded) {
    folded->size = 0;
    while (*name) {
        uint8_t byte = take_folded(&name);
        if (!strchr(" ._", byte))
            *(uint8_t *)buffer_extend(folded, 1) = (uint8_t)tolower(byte);
    }
}

/* Single letters are classes in both cases, where characters are recognised. */
void doubt_twins(const NameTable *names, Buffer *note) {
    NameTable seen = {0};
    Buffer folded = {0};
    for (size_t i = 0; i < names->count && seen.count == i && note->size == 0; i++) {
        fold_name((const uint8_t *)name_table_get(names, i), &folded);
        size_t twin = name_table_add(&seen, buffer_bytes(&folded));
        if (twin != i && folded.size > 1)
            buffer_format(note,
                          "'%.60s' and '%.60s' are taken for two classes; if they are one, spell "
                          "them alike",
                          name_table_get(names, twin), name_table_get(names, i));
    }
    buffer_free(&folded);
    name_table_free(&seen);
}

static bool take_word(const char **rest, Bytes *word) {
    *rest += strspn(*rest, TAG_MARKS " ");
    *word = (Bytes){(const uint8_t *)*rest, strcspn(*rest, TAG_MARKS " ")};
    *rest += word->size;
    return word->size > 0;
}

/* Names of several words, such as those of birds or cars, bring more words than there are names.
 * Sets of tags combine few. */
static const char *find_combination(const NameTable *names) {
    const char *example = NULL;
    size_t compounds = 0;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = name_table_get(names, i);
        if (!strpbrk(name, TAG_MARKS " "))
            continue;
        if (strchr(name, '|'))
            return name;
        example = compounds++ ? example : name;
    }
    NameTable words = {0};
    for (size_t i = 0; compounds > 1 && i < names->count && words.count <= names->count; i++) {
        Bytes word;
        for (const char *rest = name_table_get(names, i); take_word(&rest, &word);)
            name_table_add(&words, word);
    }
    bool are_few = compounds > 1 && words.count <= names->count;
    name_table_free(&words);
    return are_few ? example : NULL;
}

void doubt_classes(const NameTable *names, Buffer *note) {
    const char *example = note->size ? NULL : find_combination(names);
    if (example)
        buffer_format(note, "'%.60s' is taken for one class; " TAGS_ADVICE, example);
}

static bool is_made_of_others(const NameTable *names, const char *name) {
    size_t words = 0;
    for (Bytes word; take_word(&name, &word); words++) {
        if (name_table_find(names, word) == NAME_ABSENT)
            return false;
    }
    return words > 1;
}

void doubt_tags(const NameTable *names, Buffer *note) {
    const char *example = find_combination(names);
    for (size_t i = 0; !example && i < names->count; i++) {
        if (is_made_of_others(names, name_table_get(names, i)))
            example = name_table_get(names, i);
    }
    if (example && note->size == 0)
        buffer_format(
            note, "'%.60s' is taken for one tag; if it is several, part all tags by the same mark",
            example);
}

void doubt_vectors(const float *values, size_t count, size_t width, Buffer *note) {
    float largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0 || (i % width && values[i] <= values[i - 1]))
            return;
        largest = MAX(largest, values[i]);
    }
    if (largest > 1 && note->size == 0)
        buffer_format(note, "each label is taken for %zu plain numbers; " TAGS_ADVICE, width);
}
