#include "source/list/object_cells.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/url.h"
#include "io/path.h"

static ObjectLists lists_of_row(const ObjectCells *objects, ListReader *list) {
    return object_lists_of_json(list_cell(list, objects->column), &list->row_arena);
}

/* Boxes of some other shape are no fault of each row, so one sound box must show that they fit. */
void object_cells_survey(ObjectCells *objects, ListReader *list, const SourceSettings *settings) {
    *objects =
        (ObjectCells){.column = name_table_find(&list->members, bytes_of_text(OBJECTS_COLUMN)),
                      .format = settings->bbox_format};
    if (!list_is_json(list) || objects->column == NAME_ABSENT)
        return;
    bool has_member = false;
    while (list_next_row(list)) {
        ObjectLists lists = lists_of_row(objects, list);
        object_classes_add_all(&objects->classes, &lists, &list->row_arena);
        for (ObjectMember member = 0; member < MEMBER_COUNT; member++)
            objects->details |= lists.members[member].size ? object_member_detail(member) : 0;
        has_member |= lists.members[MEMBER_BOX].size > 0;
        if (objects->has_boxes)
            continue;
        StoredSample sample = {0};
        object_lists_read(&(ObjectLists){{lists.members[MEMBER_BOX]}}, &objects->classes,
                          objects->format, &list->row_arena, &sample);
        objects->has_boxes = sample.box_count > 0;
        if (sample.box_fault && !objects->left_out)
            objects->left_out =
                arena_format(&list->arena, "there are no boxes: line %" PRIu64 ": %s",
                             list_line(list, list->row), sample.box_fault);
    }
    objects->has_boxes |= has_member && !objects->left_out;
    object_classes_settle(&objects->classes);
    list_rewind(list);
}

void object_cells_start(ObjectCells *objects, const ListReader *list, TableBuilder *table) {
    objects->counted = list->text;
    objects->line = 1;
    table->has_boxes = table->boxes_are_optional = true;
    table->objects.details = objects->details;
}

/* Counted on from the last fault, since every row may have one. */
static uint64_t line_of_row(ObjectCells *objects, const ListReader *list) {
    Bytes passed = bytes_between(objects->counted, list->row + 1);
    objects->counted = list->row;
    return objects->line += text_line_number(passed, passed.size - 1) - 1;
}

void object_cells_add(ObjectCells *objects, ListReader *list, TableBuilder *table) {
    ObjectLists lists = lists_of_row(objects, list);
    StoredSample sample = {0};
    Arena *arena = &list->row_arena;
    object_lists_read(&lists, &objects->classes, objects->format, arena, &sample);
    if (sample.box_fault) {
        table_add_box_fault(
            table, arena_format(arena, "line %" PRIu64 " of %.*s: %s", line_of_row(objects, list),
                                BYTES_ARG(path_name(url_before_query(bytes_of_text(list->path)))),
                                sample.box_fault));
        return;
    }
    table_add_boxes(table, sample.boxes, sample.box_count, sample.boxes_are_fractions);
    Buffer details = {0};
    for (size_t i = 0; objects->details && i < sample.box_count; i++)
        details_pack(&details, &sample.details[i]);
    if (objects->details)
        table_add_details(table, buffer_bytes(&details));
    buffer_free(&details);
}

void object_cells_name_classes(const ObjectCells *objects, TableBuilder *table) {
    const Buffer *names = &objects->classes.names.text;
    buffer_append(&table->class_names, names->data, names->size);
}

void object_cells_free(ObjectCells *objects) {
    name_table_free(&objects->classes.names);
}
