/* Numbers as spreadsheets write them. */
#pragma once

#include "source/list/reader.h"

typedef enum { MARK_NONE, MARK_POINT, MARK_COMMA, MARK_COUNT } DecimalMark;

typedef struct {
    bool is_valid, is_whole;
    bool is_ambiguous; /* its mark could also separate thousands, as in 1,234 */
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
    const char *sure[MARK_COUNT], *ambiguous[MARK_COUNT];
    bool has_fraction;
} NumberForms;

static inline void number_forms_add(NumberForms *forms, const ListReader *list, Number number) {
    const char **first = &(number.is_ambiguous ? forms->ambiguous : forms->sure)[number.mark];
    *first = *first ? *first : list->row;
    forms->has_fraction |= !number.is_whole;
}

/* Fails unless the column as a whole shows what its marks mean. */
bool number_forms_check(const NumberForms *forms, ListReader *list);
