#include "source/folder/field_files.h"

#include "base/name_table.h"
#include "io/path.h"

static bool is_folder(Bytes folder, const char *path, Arena *arena) {
    return folder.size && paths_are_one(arena_text(arena, folder), path);
}

void field_files_drop_folders(Scan *top, const char *root, const SourceSettings *settings) {
    Listing *listing = scan_listing(top, 0);
    for (int i = 0; i < settings->field_count; i++) {
        Bytes start = path_folder(settings->fields[i].path.pieces->text);
        Bytes from_root = bytes_of_text(path_join(&top->arena, bytes_of_text(root), start));
        size_t kept = 0;
        for (size_t j = 0; start.size && j < listing->folder_count; j++) {
            char *path =
                path_join(&top->arena, bytes_of_text(root), bytes_of_text(listing->folders[j]));
            if (!is_folder(start, path, &top->arena) && !is_folder(from_root, path, &top->arena))
                listing->folders[kept++] = listing->folders[j];
        }
        listing->folder_count = start.size ? kept : listing->folder_count;
    }
}

static Bytes key_of(const Listing *listing, size_t file, Arena *arena) {
    arena_reset(arena);
    return bytes_of_text(arena_format(arena, "%s%s", listing->path, listing->files[file]));
}

/* Paths below the root; the first `skipped` bytes of the template lead there. */
static void add_named(const Scan *scan, const Template *template, size_t skipped,
                      NameTable *named) {
    Arena arena = {0};
    for (size_t i = 0; i < scan_listing_count(scan); i++) {
        for (size_t form = 0; form < 2 * scan_listing(scan, i)->file_count; form++) {
            Bytes key = key_of(scan_listing(scan, i), form / 2, &arena);
            Bytes path =
                template_fill(template, form % 2 ? key : path_stem(key), NULL, &arena, NULL);
            path = bytes_after(path, skipped);
            if (path.size && !bytes_equal(path, key))
                name_table_add(named, path);
        }
    }
    arena_free(&arena);
}

/* Returns whether it lost files, and has no image left. */
static bool drop_named(Scan *scan, const NameTable *named) {
    Arena arena = {0};
    uint64_t before = scan->image_count + scan->passed_over_count;
    for (size_t i = 0; i < scan_listing_count(scan); i++) {
        Listing *listing = scan_listing(scan, i);
        size_t kept = 0;
        for (size_t file = 0; file < listing->file_count; file++)
            if (name_table_find(named, key_of(listing, file, &arena)) == NAME_ABSENT)
                listing->files[kept++] = listing->files[file];
        scan->image_count -= MIN(listing->file_count - kept, scan->image_count);
        listing->file_count = kept;
    }
    Buffer others = scan->passed_over;
    scan->passed_over = (Buffer){0};
    for (size_t at = 0, size; at < others.size; at += size + 1) {
        size = strlen((const char *)others.data + at);
        if (name_table_find(named, (Bytes){others.data + at, size}) == NAME_ABSENT)
            buffer_append(&scan->passed_over, others.data + at, size + 1);
        else
            scan->passed_over_count--;
    }
    buffer_free(&others);
    arena_free(&arena);
    return !scan->image_count && scan->passed_over_count < before;
}

static bool uses_columns(const Template *template) {
    for (size_t i = 0; i < (size_t) template->count; i++) {
        if (template->pieces[i].name && template->pieces[i].column != TEMPLATE_KEY)
            return true;
    }
    return false;
}

void field_files_drop(Scan *top, Scan *classes, size_t *class_count, const char *root,
                      const SourceSettings *settings) {
    NameTable named = {0};
    for (int i = 0; i < settings->field_count; i++) {
        const Template *template = &settings->fields[i].path;
        Bytes start = path_folder(template->pieces->text);
        size_t skipped = is_folder(start, *root ? root : ".", &top->arena) ? start.size : 0;
        for (size_t j = 0; j <= *class_count && !uses_columns(template); j++)
            add_named(j ? &classes[j - 1] : top, template, skipped, &named);
    }
    if (!named.count)
        return;
    drop_named(top, &named);
    const char **names = scan_listing(top, 0)->folders;
    size_t kept = 0;
    for (size_t i = 0; i < *class_count; i++) {
        if (drop_named(&classes[i], &named)) {
            scan_free(&classes[i]);
            continue;
        }
        names[kept] = names[i];
        classes[kept++] = classes[i];
    }
    *class_count = scan_listing(top, 0)->folder_count = kept;
    name_table_free(&named);
}
