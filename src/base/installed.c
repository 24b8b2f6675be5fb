#include "base/installed.h"

#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

const char *installed_path(char path[PATH_MAX], const char *inside) {
    char executable[PATH_MAX] = "";
    bool is_known = readlink("/proc/self/exe", executable, sizeof executable - 1) > 0;
    snprintf(path, PATH_MAX, "%s/%s", is_known ? dirname(dirname(executable)) : ".", inside);
    return path;
}
