/* The table of operators. Only this file's functions reach it, under its lock, so any thread may
 * call them at any time. */
#pragma once

#include "transform/operator.h"

typedef struct Registry Registry;

Registry *registry_create_empty(void);
void registry_destroy(Registry *registry);

/* Adds `op`, unless its name is taken. `release`, if not NULL, is called with `owner` once neither
 * the registry nor any table holds the operator: after a failure, at once. */
bool registry_register(Registry *registry, const Operator *op, void (*release)(void *owner),
                       void *owner, Error *error);
/* False if there is none of that name. Plans that were made with it go on working. */
bool registry_deregister(Registry *registry, const char *name);

/* The operators of one moment, sorted by name, and kept alive until it is released. */
typedef struct {
    struct HeldOperator **entries;
    size_t count;
} OperatorTable;

OperatorTable registry_operators(Registry *registry);
void operator_table_release(OperatorTable *operators);
const Operator *operator_table_at(const OperatorTable *operators, size_t position);
/* NULL if there is none of that name. */
const Operator *operator_table_find(const OperatorTable *operators, const char *name);
