/* Finds what was installed with the executable, wherever the prefix has been moved since. */
#pragma once

#include <limits.h>

/* Fills `path` with PREFIX/`inside`, where this process runs PREFIX/bin/stoker, and returns it. */
const char *installed_path(char path[PATH_MAX], const char *inside);
