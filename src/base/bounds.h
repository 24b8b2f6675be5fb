/* Limits on input, each checked before anything of that size is allocated. */
#pragma once

#include <stdint.h>

#define LIMIT_IMAGE_PIXELS (UINT64_C(1) << 28)
#define LIMIT_SAMPLE_BYTES (UINT64_C(1) << 30)
#define LIMIT_INFLATED_BYTES (UINT64_C(1) << 32) /* of a file that is inflated whole */
#define LIMIT_MASK_BYTES (UINT64_C(1) << 32)     /* of one sample's instance masks */
#define LIMIT_SETTINGS_BYTES (UINT64_C(1) << 26) /* of a file of settings or classes */
#define LIMIT_LINE_BYTES (UINT64_C(1) << 24)

enum {
    LIMIT_PROGRESSIVE_SCANS = 500,
    LIMIT_NESTING = 64, /* in JSON and in transforms */
    LIMIT_EXPANDED_NAMES = 1 << 20,
    LIMIT_BANDS = 64,
    LIMIT_VIEWS = 32,
    LIMIT_KEY_POINTS = 1024,   /* of one object */
    LIMIT_MASK_RUNS = 1 << 24, /* in the masks of one sample */
    LIMIT_PARTNERS = 31,       /* the further samples that a transform takes for one */
    LIMIT_FIELDS = 16, /* in --fields; and of a source's columns, in --fields and --emit together */
};
