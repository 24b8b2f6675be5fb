#include "cli/check/label_advice.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/name_table.h"
#include "base/text_fold.h"
#include "source/list/label_cells.h"

/* Single letters are classes in both cases, where characters are recognised. */
static void advise_on_spelling(const NameTable *names) {
    NameTable seen = {0};
    Buffer folded = {0};
    size_t *first_spellings = must_calloc(names->count, sizeof *first_spellings);
    for (size_t i = 0; i < names->count; i++) {
        text_fold(bytes_of_text(name_table_get(names, i)), " ._", &folded);
        size_t known = seen.count, twin = name_table_add(&seen, buffer_bytes(&folded));
        if (twin == known) {
            first_spellings[twin] = i;
        } else if (folded.size > 1) {
            notice("'%.60s' and '%.60s' are read as two classes; if they are one, spell them alike",
                   name_table_get(names, first_spellings[twin]), name_table_get(names, i));
            break;
        }
    }
    free(first_spellings);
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

static bool is_made_of_others(const NameTable *names, const char *name) {
    size_t words = 0;
    for (Bytes word; take_word(&name, &word); words++) {
        if (name_table_find(names, word) == NAME_ABSENT)
            return false;
    }
    return words > 1;
}

static void advise_on_tags(const NameTable *names, bool are_tags) {
    const char *example = find_combination(names);
    for (size_t i = 0; are_tags && !example && i < names->count; i++) {
        if (is_made_of_others(names, name_table_get(names, i)))
            example = name_table_get(names, i);
    }
    if (example && are_tags)
        notice("'%.60s' is read as one tag; if it is several, separate all tags by the same mark",
               example);
    else if (example)
        notice("'%.60s' is read as one class; " TAGS_ADVICE, example);
}

void advise_on_labels(const SourceInfo *source) {
    enum { FEWEST_IDS = 10 };
    NameTable names = {0};
    for (size_t i = 0; source->class_names && i < source->class_count; i++) {
        if (*source->class_names[i])
            name_table_add(&names, bytes_of_text(source->class_names[i]));
    }
    advise_on_spelling(&names);
    const char *label = source->list.label;
    if (label)
        advise_on_tags(&names, source->is_multi_hot);
    if (label && source->label_kind == LABEL_CLASS && source->count >= FEWEST_IDS &&
        source->class_count >= source->count)
        notice("column %s has as many classes as rows; if it holds ids or captions, choose another "
               "with --label",
               label);
    name_table_free(&names);
}
