#include "source/columnar/parquet/thrift.h"

#include "base/bounds.h"

enum { STOP, YES, NO, BYTE, I16, I32, I64, DOUBLE, STRING, LIST, SET, MAP, STRUCT, UUID };
enum { LONG_LIST = 15, UUID_SIZE = 16 };

bool take_signed_varint(Bytes *rest, int64_t *number) {
    uint64_t zigzag;
    bool ok = varint_take(rest, &zigzag);
    *number = zigzag_unfold(zigzag);
    return ok;
}

bool take_bytes(Bytes *rest, uint64_t size, Bytes *taken) {
    if (size > rest->size)
        return false;
    *taken = (Bytes){rest->data, size};
    *rest = bytes_after(*rest, size);
    return true;
}

static bool take_byte(Bytes *rest, uint8_t *byte) {
    Bytes taken;
    bool ok = take_bytes(rest, 1, &taken);
    *byte = ok ? *taken.data : 0;
    return ok;
}

static bool take_list_header(Bytes *rest, int *type, uint64_t *count) {
    uint8_t byte;
    if (!take_byte(rest, &byte))
        return false;
    *type = byte & 15;
    *count = byte >> 4;
    return *count != LONG_LIST || varint_take(rest, count);
}

static bool take_value(Bytes *rest, int type, int depth, ThriftValue *value);

/* In a container, a boolean takes a byte. So every item does, and a false count ends soon. */
static bool skip_item(Bytes *rest, int type, int depth) {
    return take_value(rest, type == YES || type == NO ? BYTE : type, depth, &(ThriftValue){0});
}

static bool skip_container(Bytes *rest, bool is_map, int depth) {
    uint64_t count;
    uint8_t types = 0;
    int type = STOP;
    if (is_map ? !varint_take(rest, &count) || (count && !take_byte(rest, &types))
               : !take_list_header(rest, &type, &count))
        return false;
    for (; count; count--) {
        if (is_map ? !skip_item(rest, types >> 4, depth) || !skip_item(rest, types & 15, depth)
                   : !skip_item(rest, type, depth))
            return false;
    }
    return true;
}

static bool take_fields(Bytes *rest, int depth, ThriftStruct *taken) {
    uint64_t id = 0;
    for (uint8_t byte; take_byte(rest, &byte);) {
        if (byte == STOP)
            return true;
        int64_t stated = 0;
        if (!(byte >> 4) && !take_signed_varint(rest, &stated))
            return false;
        id = byte >> 4 ? id + (byte >> 4) : (uint64_t)stated;
        ThriftValue unwanted;
        if (!take_value(rest, byte & 15, depth,
                        taken && id < THRIFT_FIELDS ? &taken->fields[id] : &unwanted))
            return false;
    }
    return false;
}

static bool take_value(Bytes *rest, int type, int depth, ThriftValue *value) {
    *value = (ThriftValue){type, .number = type == YES};
    const uint8_t *start = rest->data;
    uint8_t byte;
    uint64_t size;
    switch (type) {
    case YES:
    case NO:
        return true;
    case BYTE:
        return take_byte(rest, &byte) && (value->number = byte, true);
    case I16:
    case I32:
    case I64:
        return take_signed_varint(rest, &value->number);
    case DOUBLE:
    case UUID:
        return take_bytes(rest, type == UUID ? UUID_SIZE : sizeof(double), &value->bytes);
    case STRING:
        return varint_take(rest, &size) && take_bytes(rest, size, &value->bytes);
    default:
        if (type < LIST || type > STRUCT || depth >= LIMIT_NESTING ||
            !(type == STRUCT ? take_fields(rest, depth + 1, NULL)
                             : skip_container(rest, type == MAP, depth + 1)))
            return false;
        value->bytes = bytes_between(start, rest->data);
        return true;
    }
}

bool thrift_take_struct(Bytes *rest, ThriftStruct *taken) {
    *taken = (ThriftStruct){0};
    return take_fields(rest, 0, taken);
}

ThriftStruct thrift_struct(const ThriftValue *value) {
    ThriftStruct taken = {0};
    Bytes rest = value->bytes;
    if (value->type == STRUCT)
        take_fields(&rest, 0, &taken);
    return taken;
}

ThriftList thrift_list(const ThriftValue *value) {
    ThriftList list = {.rest = value->bytes};
    int type = STOP;
    if (value->type != LIST || !take_list_header(&list.rest, &type, &list.left) || type != STRUCT)
        list.left = 0;
    return list;
}

bool thrift_next(ThriftList *list, ThriftStruct *item) {
    if (!list->left)
        return false;
    list->left--;
    return thrift_take_struct(&list->rest, item);
}
