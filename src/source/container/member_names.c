#include "source/container/member_names.h"

#include "io/path.h"

Bytes folders_path(Bytes name) {
    while (bytes_start_with(name, "./", 2) || bytes_start_with(name, "/", 1))
        name = bytes_after(name, 1);
    return name;
}

Bytes folders_given_root(const SourceSettings *settings, Arena *arena) {
    Bytes root = bytes_of_text(settings->root ? settings->root : "");
    return folders_path(bytes_of_text(path_join(arena, root, bytes_of_text(""))));
}

bool folders_hide(Bytes path) {
    while (path.size) {
        Bytes part = path_top(path);
        if (path_is_hidden(part) && !bytes_start_with(bytes_of_text(".."), part.data, part.size))
            return true;
        path = bytes_after(path, part.size + 1);
    }
    return false;
}

Bytes folders_last_name(Bytes folder) {
    return path_name((Bytes){folder.data, folder.size - 1});
}

bool folders_name_is_generic(Bytes name) {
    static const char *const NAMES[] = {"train", "val",    "valid", "validation",
                                        "test",  "images", "data"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (bytes_are(name, NAMES[i]))
            return true;
    return false;
}

Bytes folders_join(Bytes folder, Bytes path, Arena *arena) {
    if (!folder.size)
        return path;
    return bytes_of_text(arena_format(arena, "%.*s%.*s", BYTES_ARG(folder), BYTES_ARG(path)));
}

bool field_is_within(Bytes wanted, Bytes key) {
    return bytes_start_with(wanted, key.data, key.size) &&
           (wanted.size == key.size || wanted.data[key.size] == '.');
}

bool column_holds(Bytes column, Bytes wanted) {
    size_t prefix = strlen(JSON_COLUMN_PREFIX);
    if (!bytes_start_with(column, JSON_COLUMN_PREFIX, prefix))
        return bytes_equal(column, wanted) || bytes_equal(path_stem(column), wanted);
    return field_is_within(wanted, column) || field_is_within(wanted, bytes_after(column, prefix));
}
