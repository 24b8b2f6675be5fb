/* One of Pascal VOC's annotation files. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "base/name_table.h"

typedef struct {
    Box box; /* as written; its class is a number in the table of names */
    bool is_difficult;
} VocObject;

/* Appends a VocObject for each object, but none for an object's parts, and adds their names.
 * Sets the sides of `stated` that <size> gives. Errors give the line and the cause, and may leave
 * some appended. */
bool voc_xml_parse(Bytes file, NameTable *names, Buffer *objects, Size *stated, Error *error);
