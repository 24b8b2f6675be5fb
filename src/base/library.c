#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/installed.h"
#include "base/machine.h"

static const char *module_path(const Library *library, char path[PATH_MAX]) {
    char module[NAME_MAX];
    snprintf(module, sizeof module, "lib/stoker/%s.so", library->module);
    return installed_path(path, module);
}

/* After a failure, dlerror gives the cause. */
static void *open_module(const Library *library, void *pointers) {
    char path[PATH_MAX];
    void *handle = dlopen(module_path(library, path), RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; handle && i < library->function_count; i++) {
        void *function = dlsym(handle, library->functions[i].name);
        if (!function)
            return NULL;
        memcpy((char *)pointers + library->functions[i].offset, &function, sizeof function);
    }
    return handle;
}

void *library_load(const Library *library, void *pointers, Error *error) {
    void *handle = open_module(library, pointers);
    /* dlopen keeps its errno to itself, so every limit that is set may be the cause. */
    if (!handle)
        error_set(error, ERROR_SYSTEM,
                  "%s can't be loaded (%s)%s; install Stoker again, or on Debian or Ubuntu: "
                  "apt-get install %s",
                  library->title, dlerror(), machine_limit_advice(), library->package);
    return handle;
}

void *library_load_optional(const Library *library, void *pointers, Error *error) {
    char path[PATH_MAX];
    void *handle = open_module(library, pointers);
    if (handle)
        return handle;
    const char *cause = dlerror();
    if (access(module_path(library, path), F_OK) != 0)
        error_set(error, ERROR_DATA,
                  "this Stoker was built without %s; convert the file, or on Debian or Ubuntu: "
                  "apt-get install %s, and build Stoker again",
                  library->title, library->package);
    else
        error_set(
            error, ERROR_DATA,
            "the library for %s can't be loaded (%s)%s; on Debian or Ubuntu: apt-get install %s",
            library->title, cause, machine_limit_advice(), library->package);
    return NULL;
}
