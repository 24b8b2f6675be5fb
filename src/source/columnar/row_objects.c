#include "source/columnar/row_objects.h"

#include "base/json.h"
#include "source/columnar/row_labels.h"

/* 0 where it has none of these names with values that can be read, or strings unless `takes_text`.
 */
static int find_member(const Table *table, int parent, const char *const *names, bool takes_text) {
    for (; *names; names++) {
        int node = column_member(table, parent, *names);
        int leaf = node == NO_NODE ? NO_NODE : column_only_leaf(table, node);
        const Node *values = leaf == NO_NODE ? NULL : table_node(table, leaf);
        if (values && !values->unread && !table_node(table, node)->unread &&
            (leaf_is_number(values) || (takes_text && values->value == VALUE_TEXT)))
            return node;
    }
    return 0;
}

bool row_objects_want(RowObjects *objects, const SourceSettings *settings, Cells *cells,
                      SourceInfo *info, Error *error) {
    const Table *table = cells->table;
    int parent = column_member(table, TABLE_ROOT, OBJECTS_COLUMN);
    if (parent == NO_NODE || table_node(table, parent)->unread)
        return true;
    parent += table_node(table, parent)->kind == NODE_LIST;
    objects->format = settings->bbox_format;
    for (ObjectMember member = 0; member < MEMBER_COUNT; member++) {
        int node = objects->nodes[member] =
            find_member(table, parent, OBJECT_MEMBER_NAMES[member], member == MEMBER_CLASS);
        if (!row_objects_exist(objects))
            return true;
        if (node && !cells_want(cells, node, WANT_ENTRIES, error))
            return false;
        info->objects.details |= node ? object_member_detail(member) : 0;
    }
    info->has_boxes = info->boxes_are_optional = true;
    return true;
}

/* The feature of a list's items, in any of the ways that `datasets` has written one. */
static Bytes feature_of_items(Bytes feature) {
    for (Bytes inner;; feature = inner) {
        JsonItems items = json_items(feature);
        if (json_is_array(feature) ? !json_next(&items, NULL, &inner)
                                   : !json_find(feature, "feature", &inner))
            return feature;
    }
}

static Bytes stated_names(const Table *table, const Node *member) {
    const char *const path[] = {"info", "features", OBJECTS_COLUMN, member->name, "names"};
    Bytes found = table->features;
    for (size_t i = 0; i < COUNT_OF(path); i++) {
        if (!json_find(i > 2 ? feature_of_items(found) : found, path[i], &found))
            return (Bytes){0};
    }
    return found;
}

static bool count_classes(ObjectClasses *classes, const Cells *cells, TableAccess *access, int leaf,
                          int64_t *largest) {
    const Table *table = cells->table;
    if (table->is_remote && !cells_load_leaf(cells, access, leaf))
        return false;
    for (size_t group = 0; group < table_group_count(table); group++) {
        Entries entries;
        arena_reset(access->arena);
        if (!cells_entries(cells, access, (ChunkName){group, leaf}, &entries))
            return false;
        for (uint32_t at = 0; at < entries.count; at++) {
            if (!entries_have_value(&entries, at))
                continue;
            Bytes value = entries_value(&entries, at);
            double number = leaf_is_number(entries.leaf) ? value_as_real(entries.leaf, value) : -1;
            if (!leaf_is_number(entries.leaf))
                object_classes_add(classes, value);
            else if (number > (double)*largest && number < 0x1p62)
                *largest = (int64_t)number;
        }
    }
    object_classes_settle(classes);
    return true;
}

bool row_objects_settle(RowObjects *objects, IndexStore *indexes, const Cells *cells,
                        TableAccess *access, SourceInfo *info) {
    Table *table = cells->table;
    ObjectClasses *classes = &objects->classes;
    int node = objects->nodes[MEMBER_CLASS];
    SourceInfo own = {0};
    if (!node)
        return true;
    int leaf = column_only_leaf(table, node);
    bool is_whole = leaf_is_whole(table_node(table, leaf));
    if (is_whole)
        classes->stated_count = row_labels_take_names(stated_names(table, table_node(table, node)),
                                                      indexes, access->arena, &own);
    if (!classes->stated_count &&
        !(is_whole && table->is_remote && row_labels_take_largest(table, leaf, &own))) {
        int64_t largest = -1;
        if (!count_classes(classes, cells, access, leaf, &largest))
            return false;
        const char *packed = (const char *)classes->names.text.data;
        own.class_names = names_unpack(&packed, classes->names.count, &table->arena);
        own.class_count = classes->names.count ?: (uint64_t)(largest + 1);
    }
    if (classes_are_of_boxes(info)) {
        info->class_count = own.class_count;
        info->class_names = own.class_names;
    }
    return true;
}

bool row_objects_read(const RowObjects *objects, const Cells *cells, TableAccess *access,
                      RowName name, StoredSample *sample) {
    ObjectLists lists = {0};
    bool ok = true;
    for (ObjectMember member = 0; member < MEMBER_COUNT && (ok || access->is_ahead); member++) {
        if (objects->nodes[member])
            ok &= cells_text(cells, access, name, objects->nodes[member], &lists.members[member]);
    }
    if (ok && row_objects_exist(objects))
        object_lists_read(&lists, &objects->classes, objects->format, access->arena, sample);
    return ok;
}

void row_objects_free(RowObjects *objects) {
    name_table_free(&objects->classes.names);
}
