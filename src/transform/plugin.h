/* Loads operators that were written against stoker/plugin.h. */
#pragma once

#include "transform/registry.h"

/* Registers the file's operators. It stays loaded while the registry or a plan holds any of them.
 * Errors are ERROR_USAGE, and name the file. */
bool plugin_load(Registry *registry, const char *path, Error *error);
