/* Where the workers' time goes. */
#pragma once

#include <stdint.h>

typedef enum {
    STAGE_IDLE,
    STAGE_CLAIM,
    STAGE_READ,
    STAGE_DECODE,
    STAGE_TRANSFORM,
    STAGE_GATHER,
    STAGE_CORE,
    STAGE_COUNT,
} Stage;

static inline const char *stage_name(Stage stage) {
    static const char *const NAMES[STAGE_COUNT] = {"idle",      "claim",  "read", "decode",
                                                   "transform", "gather", "core"};
    return NAMES[stage];
}

/* How often a file was decoded with what an earlier decoding had kept. */
typedef struct {
    uint64_t points, baselines;
} ShortcutUses;

/* Since the engine opened, over all workers. */
typedef struct {
    uint64_t nanoseconds[STAGE_COUNT];
    uint64_t serial_nanoseconds; /* the engine's own, which no worker can take over */
    int threads;
    ShortcutUses shortcut_uses;
    uint64_t cache_bytes; /* of --cache-size, and the table of --cache decoded */
} StageTotals;
