#include "source/object_lists.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"

const char *const OBJECT_MEMBER_NAMES[MEMBER_COUNT][8] = {
    [MEMBER_BOX] = {"bbox", "bboxes"},
    [MEMBER_CLASS] = {"category", "categories", "label", "labels", "category_id", "category_ids",
                      "class_id"},
    [MEMBER_AREA] = {"area", "areas"},
    [MEMBER_CROWD] = {"iscrowd", "is_crowd"},
    [MEMBER_DIFFICULT] = {"difficult", "is_difficult"},
};

unsigned object_member_detail(ObjectMember member) {
    static const unsigned BITS[MEMBER_COUNT] = {[MEMBER_AREA] = DETAIL_BIT(DETAIL_AREA),
                                                [MEMBER_CROWD] = DETAIL_BIT(DETAIL_CROWD),
                                                [MEMBER_DIFFICULT] = DETAIL_BIT(DETAIL_DIFFICULT)};
    return BITS[member];
}

static ObjectLists members_of(Bytes object) {
    ObjectLists found = {0};
    size_t ranks[MEMBER_COUNT] = {0};
    JsonItems items = json_items(object);
    for (Bytes name, value; json_is_object(object) && json_next(&items, &name, &value);) {
        for (ObjectMember member = 0; member < MEMBER_COUNT; member++) {
            const char *const *names = OBJECT_MEMBER_NAMES[member];
            size_t rank = 0;
            while (names[rank] && !json_string_is(name, names[rank]))
                rank++;
            if (!names[rank] || bytes_are(value, "null") ||
                (found.members[member].size && ranks[member] < rank))
                continue;
            found.members[member] = value;
            ranks[member] = rank;
        }
    }
    return found;
}

ObjectLists object_lists_of_json(Bytes json, Arena *arena) {
    if (!json_is_array(json))
        return members_of(json);
    Buffer texts[MEMBER_COUNT] = {0};
    bool has[MEMBER_COUNT] = {0};
    JsonItems items = json_items(json);
    for (Bytes object; json_next(&items, NULL, &object);) {
        ObjectLists own = members_of(object);
        for (ObjectMember member = 0; member < MEMBER_COUNT; member++) {
            Bytes value = own.members[member].size ? own.members[member] : bytes_of_text("null");
            has[member] |= own.members[member].size > 0;
            buffer_append(&texts[member], texts[member].size ? "," : "[", 1);
            buffer_append(&texts[member], value.data, value.size);
        }
    }
    ObjectLists lists = {0};
    for (ObjectMember member = 0; member < MEMBER_COUNT; member++) {
        buffer_append(&texts[member], "]", 1);
        if (has[member])
            lists.members[member] = arena_copy(arena, buffer_bytes(&texts[member]));
        buffer_free(&texts[member]);
    }
    return lists;
}

/* A lone object's value becomes a list of it. */
static JsonItems items_of(const ObjectLists *lists, ObjectMember member, Arena *arena) {
    Bytes list = lists->members[member], first;
    JsonItems items = json_items(list), ahead = items;
    double number;
    bool is_lone =
        !json_is_array(list) ||
        (member == MEMBER_BOX && json_next(&ahead, NULL, &first) && text_to_real(first, &number));
    if (!list.size)
        return json_items(bytes_of_text("[]"));
    return is_lone ? json_items(bytes_of_text(arena_format(arena, "[%.*s]", BYTES_ARG(list))))
                   : items;
}

void object_classes_add(ObjectClasses *classes, Bytes text) {
    int64_t number;
    if (!text.size || memchr(text.data, '\0', text.size))
        return;
    classes->has_name |= !text_to_integer(text, &number);
    name_table_add(&classes->names, text);
}

void object_classes_add_all(ObjectClasses *classes, const ObjectLists *lists, Arena *arena) {
    JsonItems items = items_of(lists, MEMBER_CLASS, arena);
    int64_t number;
    for (Bytes value; json_next(&items, NULL, &value);) {
        if (*value.data == '"' || text_to_integer(value, &number))
            object_classes_add(classes, json_text(value, arena));
    }
}

void object_classes_settle(ObjectClasses *classes) {
    if (!classes->has_name)
        name_table_free(&classes->names);
    free(name_table_sort(&classes->names));
}

static bool read_box(Bytes value, BoxOrder order, Box *box) {
    double numbers[4];
    JsonItems items = json_items(value);
    Bytes item;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!json_is_array(value) || !json_next(&items, NULL, &item) ||
            !text_to_real(item, &numbers[i]) || fabs(numbers[i]) > FLT_MAX / 2)
            return false;
    }
    double a = numbers[0], b = numbers[1], c = numbers[2], d = numbers[3];
    double corners[BOX_ORDER_COUNT][4] = {
        [BOX_XYWH] = {a, b, a + c, b + d},
        [BOX_XYXY] = {a, b, c, d},
        [BOX_CXCYWH] = {a - c / 2, b - d / 2, a + c / 2, b + d / 2},
        [BOX_YXYX] = {b, a, d, c},
    };
    const double *own = corners[order];
    *box = (Box){(float)own[0], (float)own[1], (float)own[2], (float)own[3], .label = 0};
    return !json_next(&items, NULL, &item);
}

static bool read_class(Bytes text, const ObjectClasses *classes, int64_t *label) {
    if (!classes->names.count)
        return text_to_integer(text, label) && *label >= 0 &&
               (!classes->stated_count || (uint64_t)*label < classes->stated_count);
    size_t found = text.size ? name_table_find(&classes->names, text) : NAME_ABSENT;
    *label = (int64_t)found;
    return found != NAME_ABSENT;
}

/* A null is as if it weren't there. */
static bool read_detail(ObjectMember member, Bytes value, ObjectDetails *details) {
    double number = bytes_are(value, "true");
    if (bytes_are(value, "null"))
        return true;
    if (!number && !bytes_are(value, "false") && !text_to_real(value, &number))
        return false;
    details->has_area |= member == MEMBER_AREA;
    details->area = member == MEMBER_AREA ? (float)CLAMP(number, 0, FLT_MAX) : details->area;
    details->is_crowd |= member == MEMBER_CROWD && number;
    details->is_difficult |= member == MEMBER_DIFFICULT && number;
    return true;
}

static size_t count_items(JsonItems items) {
    size_t count = 0;
    for (Bytes value; json_next(&items, NULL, &value);)
        count++;
    return count;
}

/* Returns NULL, or the fault. */
static const char *read_member(const ObjectLists *lists, ObjectMember member,
                               const ObjectClasses *classes, int format, Arena *arena,
                               StoredSample *sample, ObjectDetails *details) {
    static const char *const WANTED[MEMBER_COUNT] = {"four numbers", "a known class", "a number",
                                                     "a flag", "a flag"};
    const char *name = OBJECT_MEMBER_NAMES[member][0];
    JsonItems items = items_of(lists, member, arena);
    size_t count = 0;
    for (Bytes value; json_next(&items, NULL, &value); count++) {
        if (count < sample->box_count &&
            !(member == MEMBER_BOX
                  ? read_box(value, format % BOX_ORDER_COUNT, &sample->boxes[count])
              : member == MEMBER_CLASS
                  ? read_class(json_text(value, arena), classes, &sample->boxes[count].label)
                  : read_detail(member, value, &details[count])))
            return arena_format(arena, "an object's %s is %.*s, which is not %s", name,
                                BYTES_ARG(text_prefix(value, 60)), WANTED[member]);
    }
    return count == sample->box_count
               ? NULL
               : arena_format(arena, "its objects have %zu of bbox, but %zu of %s",
                              sample->box_count, count, name);
}

void object_lists_read(const ObjectLists *lists, const ObjectClasses *classes, int format,
                       Arena *arena, StoredSample *sample) {
    size_t count = sample->box_count = count_items(items_of(lists, MEMBER_BOX, arena));
    ObjectDetails *details = arena_calloc(arena, count, sizeof *details);
    sample->boxes = arena_calloc(arena, count, sizeof *sample->boxes);
    sample->details = details;
    sample->boxes_are_fractions = format >= BOX_ORDER_COUNT;
    for (ObjectMember member = 0; member < MEMBER_COUNT && !sample->box_fault; member++) {
        const char *fault =
            lists->members[member].size
                ? read_member(lists, member, classes, format, arena, sample, details)
                : NULL;
        if (fault && !object_member_detail(member)) {
            sample->box_fault = fault;
            sample->box_count = 0;
        } else if (fault && count) {
            details->spoilt |= object_member_detail(member);
            details->fault = bytes_of_text(fault);
        }
    }
}
