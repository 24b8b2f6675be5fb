#include "source/class_file.h"

#include "base/text.h"

bool class_file_read(const char *path, const NameTable *wanted, Arena *arena, ClassMap *map,
                     Error *error) {
    Buffer text = {0};
    if (!text_read_file(path, &text, error))
        return FAIL_IN(error, "--classes");
    NameTable names = {0};
    Lines lines = {.rest = buffer_bytes(&text)};
    for (Bytes line; lines_next(&lines, &line);) {
        if (text_trim(line).size)
            name_table_add(&names, text_trim(line));
    }
    int64_t *numbers = arena_calloc(arena, wanted->count, sizeof *numbers);
    *map = (ClassMap){names.count, arena_calloc(arena, names.count, sizeof(char *)), numbers};
    for (size_t i = 0; i < names.count; i++)
        map->names[i] = arena_text(arena, bytes_of_text(name_table_get(&names, i)));
    bool ok = names.count || FAIL(error, ERROR_DATA, "%s: names no class", path);
    for (size_t i = 0; ok && i < wanted->count; i++) {
        size_t number = name_table_find(&names, bytes_of_text(name_table_get(wanted, i)));
        numbers[i] = (int64_t)number;
        if (number == NAME_ABSENT)
            ok = FAIL(error, ERROR_DATA, "%s: lacks the class '%s'; add it", path,
                      name_table_get(wanted, i));
    }
    name_table_free(&names);
    buffer_free(&text);
    return ok;
}
