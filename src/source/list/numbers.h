/* Numbers as spreadsheets write them. */
#pragma once

#include "source/list/rows.h"

typedef enum {
    NUMBER_NONE,
    NUMBER_WHOLE,
    NUMBER_POINT,    /* 0.5 */
    NUMBER_COMMA,    /* 0,5 */
    NUMBER_DOUBTFUL, /* 1,234: a decimal comma, or thousands */
    NUMBER_FORM_COUNT,
} NumberForm;

typedef struct {
    NumberForm form;
    double real;
    int64_t whole; /* for NUMBER_WHOLE */
} Number;

Number number_parse(Bytes text);

/* The first row with each form of number in a column. Empty when zeroed. */
typedef struct {
    const char *rows[NUMBER_FORM_COUNT];
} NumberForms;

static inline void number_forms_add(NumberForms *forms, const Rows *rows, NumberForm form) {
    if (!forms->rows[form])
        forms->rows[form] = rows->row;
}

/* Fails unless the column as a whole shows what its commas mean. */
bool number_forms_check(const NumberForms *forms, Rows *rows);
