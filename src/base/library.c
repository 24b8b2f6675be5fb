#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/installed.h"
#include "base/machine.h"

static void *fail_to_load(const Library *library, Error *error) {
    /* dlopen keeps its errno to itself, so every limit that is set may be the cause. */
    error_set(error, ERROR_SYSTEM,
              "%s can't be loaded (%s)%s; install Stoker again, or on Debian or Ubuntu: apt-get "
              "install %s",
              library->title, dlerror(), machine_limit_advice(), library->package);
    return NULL;
}

void *library_load(const Library *library, void *pointers, Error *error) {
    char module[NAME_MAX], path[PATH_MAX];
    snprintf(module, sizeof module, "lib/stoker/%s.so", library->module);
    void *handle = dlopen(installed_path(path, module), RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return fail_to_load(library, error);
    for (size_t i = 0; i < library->function_count; i++) {
        void *function = dlsym(handle, library->functions[i].name);
        if (!function)
            return fail_to_load(library, error);
        memcpy((char *)pointers + library->functions[i].offset, &function, sizeof function);
    }
    return handle;
}
