#include "transform/other_keywords.h"

#include <string.h>

#include "base/macros.h"

static const struct {
    const char *owner, *keyword, *advice;
} OTHER_KEYWORDS[] = {
    {"Resize", "keep_ratio",
     "leave it out: Resize(256) keeps the ratio, and Resize((256, 256)) doesn't"},
    {"RandomCrop", "pad", "write padding"},
    {"RandomCrop", "pad_value", "write fill"},
    {"RandomAffine", "resample", "write interpolation"},
    {"RandomAffine", "fillcolor", "write fill"},
    {"RandomRotation", "resample", "write interpolation"},
};

const char *advice_for_keyword(const char *owner, const char *keyword) {
    for (size_t i = 0; i < COUNT_OF(OTHER_KEYWORDS); i++)
        if (strcmp(owner, OTHER_KEYWORDS[i].owner) == 0 &&
            strcmp(keyword, OTHER_KEYWORDS[i].keyword) == 0)
            return OTHER_KEYWORDS[i].advice;
    return NULL;
}
