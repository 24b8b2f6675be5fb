/* The operators that a transform list may name. */
#pragma once

#include "config/settings.h"
#include "transform/registry.h"

/* The built-in operators, and those of `plugins`. */
Registry *registry_create(TextList plugins, Error *error);
