/* The little of Python's meaning that pasted recipes lean on. Each function replaces its first
 * value with the result. */
#pragma once

#include "transform/syntax/value.h"

typedef enum {
    FOLD_ADD,
    FOLD_SUBTRACT,
    FOLD_MULTIPLY,
    FOLD_DIVIDE,
    FOLD_FLOOR_DIVIDE,
    FOLD_POWER,
} Arithmetic;

/* On numbers; lists can also be joined and repeated. */
bool fold_arithmetic(Value *left, Arithmetic operation, const Value *right, Arena *arena,
                     Error *error);

/* An item of a list, or of a dict. */
bool fold_subscript(Value *container, const Value *index, Error *error);

/* Turns calls such as int(...), range(...) and torch.tensor(...) into what they stand for, and
 * leaves other calls alone. */
bool fold_call(Value *call, Arena *arena, Error *error);

/* The same for None, True, False and timm's constants. */
void fold_name(Value *name, Arena *arena);
