/* Text as a part of a URL. */
#pragma once

#include "base/arena.h"

/* With %XX for all but letters, digits, "-._~" and `kept`. */
const char *url_encoded(Bytes text, const char *kept, Arena *arena);
