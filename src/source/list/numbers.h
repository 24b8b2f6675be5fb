/* Numbers as spreadsheets write them. */
#pragma once

#include "source/list/rows.h"

typedef enum { MARK_NONE, MARK_POINT, MARK_COMMA, MARK_COUNT } DecimalMark;

typedef struct {
    bool is_valid, is_whole;
    bool is_doubtful; /* its mark could also separate thousands, as in 1,234 */
    DecimalMark mark;
    double real;
    int64_t whole;
} Number;

Number number_parse(Bytes text);
/* The same, where true and false are numbers too. */
Number number_parse_flag(Bytes text);

static inline bool number_is_flag(Number number) {
    return number.is_whole && (number.whole == 0 || number.whole == 1);
}

/* How a column writes its numbers: the first row with each mark. Empty when zeroed. */
typedef struct {
    const char *sure[MARK_COUNT], *doubtful[MARK_COUNT];
    bool has_fraction;
} NumberForms;

static inline void number_forms_add(NumberForms *forms, const Rows *rows, Number number) {
    const char **first = &(number.is_doubtful ? forms->doubtful : forms->sure)[number.mark];
    *first = *first ? *first : rows->row;
    forms->has_fraction |= !number.is_whole;
}

/* Fails unless the column as a whole shows what its marks mean. */
bool number_forms_check(const NumberForms *forms, Rows *rows);
