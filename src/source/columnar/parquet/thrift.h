/* Thrift's compact protocol, as far as Parquet's metadata needs it. */
#pragma once

#include "base/varint.h"

enum { THRIFT_FIELDS = 20 };

/* Zeroed where it is absent. A boolean is 0 or 1. `bytes` are a string's, or all of a struct or a
 * list, which is known to be well-formed. */
typedef struct {
    int type;
    int64_t number;
    Bytes bytes;
} ThriftValue;

/* By their ids. Those with higher ones are passed over. */
typedef struct {
    ThriftValue fields[THRIFT_FIELDS];
} ThriftStruct;

/* False if it is malformed, nested too deeply, or cut short. */
bool thrift_take_struct(Bytes *rest, ThriftStruct *taken);
/* It has no fields if `value` is no struct. */
ThriftStruct thrift_struct(const ThriftValue *value);

typedef struct {
    Bytes rest;
    uint64_t left;
} ThriftList;

/* It is empty unless `value` is a list of structs. */
ThriftList thrift_list(const ThriftValue *value);
bool thrift_next(ThriftList *list, ThriftStruct *item);

/* The varints that Parquet's encodings share with Thrift. */
bool take_signed_varint(Bytes *rest, int64_t *number);
bool take_bytes(Bytes *rest, uint64_t size, Bytes *taken);
