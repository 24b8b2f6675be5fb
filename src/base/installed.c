#include "base/installed.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The executable, or the library that Python has loaded in its place. */
static bool find_own_file(char file[PATH_MAX]) {
    Dl_info info;
    struct link_map *object = NULL;
    if (dladdr1((void *)find_own_file, &info, (void **)&object, RTLD_DL_LINKMAP) &&
        object->l_name[0])
        return realpath(object->l_name, file) != NULL;
    return readlink("/proc/self/exe", file, PATH_MAX - 1) > 0;
}

const char *installed_path(char path[PATH_MAX], const char *inside) {
    char executable[PATH_MAX] = "";
    bool is_known = find_own_file(executable);
    snprintf(path, PATH_MAX, "%s/%s", is_known ? dirname(dirname(executable)) : ".", inside);
    return path;
}
