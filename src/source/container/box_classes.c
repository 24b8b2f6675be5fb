#include "source/container/box_classes.h"

#include <stdlib.h>

#include "base/bounds.h"

enum { UNUSED, UNNAMED, FIRST_NAME };

void box_classes_add(BoxClasses *classes, int64_t number, Bytes name) {
    size_t mark = name.size ? FIRST_NAME + name_table_add(&classes->names, name) : UNNAMED;
    if (number < 0)
        return;
    classes->count = MAX(classes->count, (uint64_t)number + 1);
    if (classes->count > LIMIT_EXPANDED_NAMES)
        return;
    size_t more = classes->count * sizeof mark - classes->named.size;
    memset(buffer_extend(&classes->named, more), 0, more);
    size_t *known = (size_t *)classes->named.data + number;
    *known = *known < FIRST_NAME ? mark : *known;
}

size_t box_classes_name(BoxClasses *classes, Buffer *names) {
    if (!classes->names.count || classes->count > LIMIT_EXPANDED_NAMES)
        return 0;
    if (box_classes_are_by_name(classes)) {
        free(name_table_sort(&classes->names));
        buffer_append(names, classes->names.text.data, classes->names.text.size);
        return classes->names.count;
    }
    for (size_t i = 0; i < classes->count; i++) {
        size_t mark = ((const size_t *)classes->named.data)[i];
        if (mark == UNNAMED)
            buffer_format(names, "%zu", i);
        buffer_format(names, "%s%c",
                      mark < FIRST_NAME ? "" : name_table_get(&classes->names, mark - FIRST_NAME),
                      '\0');
    }
    return classes->count;
}

void box_classes_free(BoxClasses *classes) {
    name_table_free(&classes->names);
    buffer_free(&classes->named);
}
