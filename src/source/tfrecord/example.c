#include "source/tfrecord/example.h"

#include <stdio.h>

enum { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5 };
enum { FIRST_NUMBER = 1, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { LIST_OF_BYTES = 1, LIST_OF_FLOATS = 2, LIST_OF_INTEGERS = 3 };
enum { LONGEST_VARINT = 10, TEXT_PER_BYTE = 5, LONGEST_NUMBER = 32 };

/* One field of a message. The value of a varint is its own bytes. */
typedef struct {
    uint64_t number;
    int wire;
    Span value;
} Item;

static bool fail_malformed(Error *error) {
    return FAIL(error, ERROR_DATA, "is not a well-formed tf.train.Example");
}

static bool take_varint(Bytes *rest, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < MIN(rest->size, LONGEST_VARINT); i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7f) << 7 * i;
        if (rest->data[i] < 0x80) {
            *rest = (Bytes){rest->data + i + 1, rest->size - i - 1};
            return true;
        }
    }
    return false;
}

static bool take_item(Window *window, Span *message, Item *item, Error *error) {
    Bytes head;
    if (!window_view(window, (Span){message->offset, MIN(message->size, 2 * LONGEST_VARINT)}, &head,
                     error))
        return false;
    Bytes rest = head;
    uint64_t tag, size;
    if (!take_varint(&rest, &tag))
        return fail_malformed(error);
    *item = (Item){.number = tag >> 3, .wire = tag & 7};
    Bytes after = rest;
    if (item->wire == WIRE_32 || item->wire == WIRE_64)
        size = item->wire == WIRE_32 ? 4 : 8;
    else if (item->wire == WIRE_VARINT && take_varint(&after, &size))
        size = rest.size - after.size;
    else if (item->wire != WIRE_BYTES || !take_varint(&rest, &size))
        return fail_malformed(error);
    size_t used = head.size - rest.size;
    if (size > message->size - used)
        return fail_malformed(error);
    item->value = (Span){message->offset + used, size};
    *message = (Span){span_end(item->value), message->size - used - size};
    return true;
}

static bool add_entry(Members *members, Span entry, Error *error) {
    Member field = {0};
    for (Item item; entry.size;) {
        if (!take_item(members->window, &entry, &item, error))
            return false;
        if (item.number == ENTRY_KEY && !members_view(members, item.value, &field.name, error))
            return false;
        if (item.number == ENTRY_VALUE)
            field.span = item.value;
    }
    members_add(members, field);
    return true;
}

/* Calls `visit` for each message that is field 1 of `message`. */
static bool for_each_first(Members *members, Span message, bool (*visit)(Members *, Span, Error *),
                           Error *error) {
    for (Item item; message.size;) {
        if (!take_item(members->window, &message, &item, error))
            return false;
        if (item.number == FIRST_NUMBER && item.wire == WIRE_BYTES &&
            !visit(members, item.value, error))
            return false;
    }
    return true;
}

static bool add_entries(Members *members, Span features, Error *error) {
    return for_each_first(members, features, add_entry, error);
}

bool example_list_features(Members *members, Span span, Error *error) {
    return for_each_first(members, span, add_entries, error);
}

/* `list` is zeroed for a feature that holds none. */
static bool find_list(Window *window, Span feature, Item *list, Error *error) {
    *list = (Item){0};
    for (Item item; feature.size;) {
        if (!take_item(window, &feature, &item, error))
            return false;
        if (item.wire == WIRE_BYTES && item.number >= LIST_OF_BYTES &&
            item.number <= LIST_OF_INTEGERS)
            *list = item;
    }
    return true;
}

bool example_find_bytes(const Members *members, const Member *feature, Span *bytes, Error *error) {
    Item list, first = {0};
    if (!find_list(members->window, feature->span, &list, error))
        return false;
    if (list.number == LIST_OF_BYTES && list.value.size &&
        !take_item(members->window, &list.value, &first, error))
        return false;
    *bytes = first.value;
    return true;
}

/* These write values, packed or not, each with a mark behind it. They return the new end, or NULL
 * for malformed values. */
static char *write_string(Bytes value, char *end, Arena *arena) {
    (void)arena;
    end = mempcpy(end, value.data, value.size);
    *end = '\n';
    return end + 1;
}

static char *write_floats(Bytes values, char *end, Arena *arena) {
    (void)arena;
    for (size_t at = 0; at + sizeof(float) <= values.size; at += sizeof(float)) {
        float value;
        memcpy(&value, values.data + at, sizeof value);
        end += snprintf(end, LONGEST_NUMBER, "%.9g ", value);
    }
    return values.size % sizeof(float) ? NULL : end;
}

static char *write_integers(Bytes values, char *end, Arena *arena) {
    for (uint64_t value; values.size;) {
        if (!take_varint(&values, &value))
            return NULL;
        if ((int64_t)value < 0)
            *end++ = '-';
        Bytes digits = key_of_number((int64_t)value < 0 ? -value : value, arena);
        end = mempcpy(end, digits.data, digits.size);
        *end++ = ' ';
    }
    return end;
}

bool example_read_text(const Members *members, Bytes column, Bytes *text, Error *error) {
    static char *(*const WRITERS[])(Bytes, char *, Arena *) = {
        [LIST_OF_BYTES] = write_string,
        [LIST_OF_FLOATS] = write_floats,
        [LIST_OF_INTEGERS] = write_integers,
    };
    *text = (Bytes){0};
    const Member *feature = members_find(members, column);
    Item list = {0};
    if (feature && !find_list(members->window, feature->span, &list, error))
        return false;
    if (!list.number)
        return true;
    size_t room = list.value.size * (list.number == LIST_OF_BYTES ? 1 : TEXT_PER_BYTE);
    char *start = arena_alloc(members->arena, room + LONGEST_NUMBER), *end = start;
    for (Item item; list.value.size;) {
        Bytes values;
        if (!take_item(members->window, &list.value, &item, error) ||
            !window_view(members->window, item.value, &values, error))
            return false;
        if (item.number == FIRST_NUMBER &&
            !(end = WRITERS[list.number](values, end, members->arena)))
            return fail_malformed(error);
    }
    *text = (Bytes){(const uint8_t *)start, end > start ? end - start - 1 : 0};
    return true;
}

static bool take_number(Bytes *rest, bool is_float, double *number) {
    uint64_t whole;
    float real;
    if (is_float ? rest->size < sizeof real : !take_varint(rest, &whole))
        return false;
    if (is_float) {
        memcpy(&real, rest->data, sizeof real);
        *rest = bytes_after(*rest, sizeof real);
    }
    *number = is_float ? real : (double)(int64_t)whole;
    return true;
}

bool example_read_numbers(const Members *members, const Member *feature, FeatureNumbers *numbers,
                          Error *error) {
    *numbers = (FeatureNumbers){0};
    Item list = {0};
    if (feature && !find_list(members->window, feature->span, &list, error))
        return false;
    if (!feature || !list.value.size)
        return true;
    if (list.number == LIST_OF_BYTES || list.value.size > LIMIT_LINE_BYTES)
        return FAIL(error, ERROR_DATA, "its %.*s is no short list of numbers",
                    BYTES_ARG(feature->name));
    double *values = arena_alloc(members->arena, list.value.size * sizeof *values);
    numbers->values = values;
    for (Item item; list.value.size;) {
        Bytes rest;
        if (!take_item(members->window, &list.value, &item, error) ||
            !window_view(members->window, item.value, &rest, error))
            return false;
        while (item.number == FIRST_NUMBER && rest.size) {
            if (!take_number(&rest, list.number == LIST_OF_FLOATS, &values[numbers->count++]))
                return fail_malformed(error);
        }
    }
    return true;
}
