/* From the text of a cell or a file to a field's value. Errors give the cause alone. */
#pragma once

#include "base/error.h"
#include "base/sample.h"

/* A number, or several with spaces or commas between them, perhaps in brackets. */
typedef struct {
    Bytes values; /* I64 or F32 */
    int64_t count;
    bool is_list; /* there are brackets, or not exactly one number */
} NumberList;

bool numbers_parse(Bytes text, DType dtype, Arena *arena, NumberList *numbers, Error *error);

/* Turns the stored bytes of any field but pixels and boxes into its value. A text file that is
 * neither UTF-8 nor UTF-16 needs a `code_page`, and its final line end is no part of the text. */
bool value_parse_field(const FieldSpec *field, const char *code_page, Arena *arena, Datum *datum,
                       Error *error);
