/* oneDNN 2 or 3, loaded on demand, held to the calling thread, with a bounded cache of primitives.
 * Only operations for which it has vector code are offered. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    ONEDNN_ADD,       /* F32 + F32 */
    ONEDNN_MULTIPLY,  /* F32 * F32 */
    ONEDNN_SUM_ROWS,  /* F32 to F32 [rows] */
    ONEDNN_TO_PLANES, /* U8 [columns, rows] to F32 [rows, columns] */
} OnednnOperation;

/* Operands are [rows, columns] unless said otherwise. */
typedef struct {
    OnednnOperation operation;
    int64_t rows, columns;
} OnednnStep;

/* For one thread at a time. */
typedef struct Onednn Onednn;

Onednn *onednn_create(void) __attribute__((returns_nonnull));
void onednn_destroy(Onednn *onednn);

/* `second` is NULL for an operation with one operand. */
bool onednn_run(Onednn *onednn, OnednnStep step, const void *first, const void *second,
                float *result, Error *error);

/* oneDNN's name for the code that it picks, valid until the next call; "ref..." is the slow one. */
const char *onednn_implementation(Onednn *onednn, OnednnStep step, Error *error);
