/* The names and numbers in the text of a class file. */
#pragma once

#include "base/error.h"
#include "base/name_table.h"

typedef struct {
    Bytes name;
    int64_t number;
    uint64_t line;
    bool before_gap; /* an empty line follows */
} ClassEntry;

typedef struct {
    const char *path;
    const NameTable *wanted;
    ClassEntry *entries;
    size_t count;
    bool has_more_columns; /* than a number and a name, by its header */
    bool may_be_list;      /* its rows have several cells */
    Arena *arena;
    Error *error;
} ClassFile;

static inline bool is_wanted(const ClassFile *file, Bytes name) {
    return name_table_find(file->wanted, name) != NAME_ABSENT;
}

/* Also where it is faulty, since its brackets would pass for classes. "[none]" is a name. */
bool class_json_fits(Bytes text);

/* Each appends to `entries`, and points `file` to those that are classes. They borrow from `text`.
 */
bool class_json_read(ClassFile *file, Bytes text, Buffer *entries);
bool class_lines_read(ClassFile *file, Bytes text, Buffer *entries);

static inline void use_entries(ClassFile *file, const Buffer *entries) {
    file->entries = (ClassEntry *)entries->data;
    file->count = entries->size / sizeof(ClassEntry);
}
