/* Class files in JSON. */
#include "base/json.h"

#include <inttypes.h>

#include "base/text.h"
#include "config/classes/entries.h"

/* Of several texts, the one that the source uses; or else the first, or the member "name". */
static Bytes name_in_json(const ClassFile *file, Bytes value) {
    Bytes name = value, member;
    JsonItems texts = json_items(value);
    if (json_is_array(value) ? json_next(&texts, NULL, &member) : json_find(value, "name", &member))
        name = member;
    for (texts = json_items(value); json_next(&texts, NULL, &member);) {
        if (is_wanted(file, json_text(member, file->arena)))
            name = member;
    }
    return json_text(name, file->arena);
}

/* Either the key or the value is the number. Hugging Face's label2id has it in quotes. */
static bool number_by_key(Bytes key, Bytes value, ClassEntry *entry) {
    if (!text_to_integer(value, &entry->number)) {
        if (text_to_integer(key, &entry->number))
            return true;
        if (json_is_array(value) || !text_to_integer(entry->name, &entry->number))
            return false;
    }
    entry->name = key;
    return true;
}

/* An array of names, or an object that maps names to numbers or numbers to names. ImageNet's maps
 * each number to an id and a name. */
static bool read_items(ClassFile *file, Bytes text, Buffer *entries) {
    JsonItems items = json_items(text);
    for (Bytes key, value; json_next(&items, &key, &value);) {
        ClassEntry entry = {.name = name_in_json(file, value),
                            .number = (int64_t)(entries->size / sizeof entry),
                            .line = 1};
        if (key.size && !number_by_key(json_text(key, file->arena), value, &entry))
            return FAIL(file->error, ERROR_DATA, "%s: '%.*s' has no whole number", file->path,
                        BYTES_ARG(json_text(key, file->arena)));
        buffer_append(entries, &entry, sizeof entry);
    }
    return json_end(&items) || json_fail(&items, file->error) ||
           FAIL_IN(file->error, "%s: line %" PRIu64, file->path,
                   text_line_number(text, items.rest.data - text.data));
}

/* What `stoker info --json` prints. Its "classes" are null where they are bare numbers. */
static bool read_report(ClassFile *file, Bytes names, Bytes count, Buffer *entries) {
    if (json_is_array(names))
        return read_items(file, names, entries);
    ClassEntry last = {.name = bytes_of_text(""), .line = 1};
    if (text_to_integer(count, &last.number) && last.number > 0) {
        last.number--;
        buffer_append(entries, &last, sizeof last);
    }
    return true;
}

bool class_json_read(ClassFile *file, Bytes text, Buffer *entries) {
    Bytes names, count, rest = text, first;
    bool is_report = json_find(text, "classes", &names) && json_find(text, "class_count", &count) &&
                     (json_is_array(names) || bytes_are(names, "null"));
    file->may_be_list = json_take_value(&rest, &first) && json_take_mark(&rest, '{');
    bool ok =
        is_report ? read_report(file, names, count, entries) : read_items(file, text, entries);
    use_entries(file, entries);
    return ok;
}

bool class_json_fits(Bytes text) {
    if (json_take_mark(&text, '{'))
        return true;
    if (!json_take_mark(&text, '['))
        return false;
    Bytes first;
    return json_take_mark(&text, ']') || json_take_mark(&text, '"') ||
           json_take_mark(&text, '\'') || json_take_mark(&text, '{') ||
           json_take_mark(&text, '[') ||
           (json_take_value(&text, &first) && json_take_mark(&text, ','));
}
