#include "source/archive/folders.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/path.h"
#include "source/image_file.h"

bool folders_take(const Catalog *catalog, Bytes path) {
    return path_names_sample(path, catalog->settings->takes_npy) &&
           catalog_root_holds(catalog, path) && !folders_hide(catalog_key_of(catalog, path)) &&
           !memchr(path.data, '\0', path.size) &&
           (!catalog->header.scheme.is_by_name || catalog_class_of(catalog, path).size);
}

bool folders_miss(const Catalog *catalog, Bytes path) {
    bool is_archive = text_ends_with(path, ".zip") || text_ends_with(path, ".tgz") ||
                      text_ends_with(path, ".tar") || text_ends_with(path_stem(path), ".tar");
    return (is_archive || path_names_unread_image(path)) && catalog_root_holds(catalog, path) &&
           !folders_hide(catalog_key_of(catalog, path));
}

static Bytes common_folder(const NameTable *folders) {
    Bytes common = bytes_of_text(name_table_get(folders, 0));
    for (size_t i = 1; i < folders->count; i++) {
        const char *other = name_table_get(folders, i);
        size_t size = 0;
        while (size < common.size && (uint8_t)other[size] == common.data[size])
            size++;
        common = path_folder((Bytes){common.data, size});
    }
    return common;
}

/* One folder alone is flat, but among several shards it may be a class that has a shard to itself.
 */
static void find_root(Survey *survey) {
    const NameTable *folders = &survey->tally.names;
    if (survey->catalog.settings->root || !folders->count)
        return;
    Bytes root = common_folder(folders);
    bool is_class =
        survey->catalog.header.tar_variant != TAR_USUAL ||
        (!survey->is_alone && root.size && !folders_name_is_generic(folders_last_name(root)));
    if (folders->count == 1 && root.size && is_class)
        root = path_folder((Bytes){root.data, root.size - 1});
    survey->catalog.root = arena_copy(&survey->catalog.arena, root);
}

static void keep_rows_with_classes(Survey *survey, const int64_t *class_of_folder) {
    CatalogRow *rows = (CatalogRow *)survey->rows.data;
    uint64_t count = survey_count(survey), kept = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (rows[i].label >= 0 && class_of_folder[rows[i].label] >= 0) {
            rows[kept] = rows[i];
            rows[kept++].label = class_of_folder[rows[i].label];
        }
    }
    survey->rows.size = kept * sizeof *rows;
    if (kept < count)
        buffer_format(survey_left_out(survey),
                      "passed over %" PRIu64 " images that are in no class folder", count - kept);
}

static void warn_of_splits(Survey *survey, const NameTable *classes) {
    if (name_table_find(classes, bytes_of_text("train")) != NAME_ABSENT &&
        survey->tally.names.count > classes->count && classes->count <= 3)
        buffer_format(survey_notice(survey),
                      "its classes look like splits; --root %.*strain takes one of them",
                      BYTES_ARG(survey->catalog.root));
}

void folders_find_classes(Survey *survey) {
    find_root(survey);
    NameTable *folders = &survey->tally.names, classes = {0};
    int64_t *class_of_folder = must_calloc(folders->count, sizeof *class_of_folder);
    for (size_t i = 0; i < folders->count; i++) {
        Bytes name = catalog_class_of(&survey->catalog, bytes_of_text(name_table_get(folders, i)));
        class_of_folder[i] = name.size ? (int64_t)name_table_add(&classes, name) : -1;
    }
    if (classes.count)
        keep_rows_with_classes(survey, class_of_folder);
    else
        survey->tally.counts[STORED_NAME] = 0;
    warn_of_splits(survey, &classes);
    free(class_of_folder);
    name_table_free(folders);
    *folders = classes;
}
