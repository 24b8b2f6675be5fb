#include "source/index_store.h"

#include <criterion/criterion.h>

#include "support/scratch.h"

static const char *const PATHS[] = {"/data/a.tar", "/data/b.tar"};
static const char *const ENTRIES[] = {"the first entry", "second"};

static IndexStore *open_at(const char *path) {
    Error error;
    IndexStore *store = index_store_open(&(SourceSettings){.index = path}, &error);
    cr_assert_not_null(store, "%s", error.message);
    return store;
}

static void add(IndexStore *store, const char *path, uint64_t stamp, const char *text) {
    Buffer entry = {0};
    buffer_append(&entry, text, strlen(text));
    cr_assert(bytes_equal(index_store_add(store, path, stamp, &entry), bytes_of_text(text)));
}

static void save_and_close(IndexStore *store) {
    Error error;
    cr_assert(index_store_save(store, &error), "%s", error.message);
    index_store_close(store);
}

static Buffer write_both_entries(const char *path) {
    IndexStore *store = open_at(path);
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        add(store, PATHS[i], 1, ENTRIES[i]);
    save_and_close(store);
    Buffer file = {0};
    cr_assert(file_read_whole(path, (Timeout){0}, UINT16_MAX, &file, &(Error){0}));
    return file;
}

/* Whatever is found must be right. */
static size_t count_found(const char *path, uint64_t stamp) {
    IndexStore *store = open_at(path);
    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        Bytes entry;
        if (!index_store_find(store, PATHS[i], stamp, &entry))
            continue;
        cr_assert(bytes_equal(entry, bytes_of_text(ENTRIES[i])));
        cr_assert_eq((uintptr_t)entry.data % 8, 0);
        found++;
    }
    index_store_close(store);
    return found;
}

Test(index_store, finds_entries_only_by_their_stamp) {
    const char *path = scratch_path("index");
    Buffer file = write_both_entries(path);
    cr_assert_eq(count_found(path, 1), 2);
    cr_assert_eq(count_found(path, 2), 0);
    buffer_free(&file);
}

Test(index_store, keeps_entries_in_use_when_another_changes) {
    const char *path = scratch_path("index");
    Buffer file = write_both_entries(path);
    IndexStore *store = open_at(path);
    cr_assert(index_store_find(store, PATHS[0], 1, &(Bytes){0}));
    add(store, PATHS[1], 2, ENTRIES[1]);
    save_and_close(store);
    cr_assert_eq(count_found(path, 1), 1);
    cr_assert_eq(count_found(path, 2), 1);
    buffer_free(&file);
}

Test(index_store, no_damage_gives_a_wrong_entry) {
    Buffer file = write_both_entries(scratch_path("index"));
    size_t harmless = 0;
    for (size_t at = 0; at < file.size; at++) {
        count_found(scratch_write("cut", file.data, at), 1);
        file.data[at] ^= 0x10;
        harmless += count_found(scratch_write("changed", file.data, file.size), 1) == 2;
        file.data[at] ^= 0x10;
    }
    cr_assert_eq(harmless, 1 + 2 + 8, "only the padding and the last magic may change unseen");
    buffer_free(&file);
}

static uint64_t stamp_of(IndexStore *store, const char *name, const char *content) {
    const char *path = scratch_write_text(name, content);
    FileFacts facts;
    cr_assert(file_facts(path, (Timeout){0}, &facts, &(Error){0}));
    return index_store_stamp(store, path, &facts, STAMP_ALL_BYTES);
}

Test(index_store, a_named_index_serves_a_copy_of_its_data) {
    IndexStore *store = open_at(scratch_path("index"));
    add(store, scratch_path("here/list"), stamp_of(store, "here/list", "a.jpg 1"), "entry");
    save_and_close(store);

    store = open_at(scratch_path("index"));
    Bytes entry;
    cr_assert(index_store_find(store, scratch_path("copy/list"),
                               stamp_of(store, "copy/list", "a.jpg 1"), &entry));
    cr_assert_not(index_store_find(store, scratch_path("changed/list"),
                                   stamp_of(store, "changed/list", "a.jpg 2"), &entry));
    index_store_close(store);
}

Test(index_store, a_named_index_that_cannot_be_written_is_an_error) {
    IndexStore *store = open_at(scratch_path("index"));
    scratch_write_text("index/in the way", "");
    add(store, PATHS[0], 1, ENTRIES[0]);
    Error error;
    cr_assert_not(index_store_save(store, &error));
    cr_assert_not_null(strstr(error.message, scratch_path("index")));
    index_store_close(store);
}
