#include "io/remote/libcurl.h"

#include <dlfcn.h>
#include <stddef.h>

#define SYMBOL(name) {"curl_" #name, offsetof(Libcurl, name)},
static const struct {
    const char *name;
    size_t offset;
} SYMBOLS[] = {LIBCURL_FUNCTIONS(SYMBOL)};

bool libcurl_load(Libcurl *curl, Error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        void *function = library ? dlsym(library, SYMBOLS[i].name) : NULL;
        if (!function)
            return FAIL(error, ERROR_SYSTEM,
                        "libcurl can't be loaded (%s); on Debian or Ubuntu: apt-get install "
                        "libcurl4",
                        dlerror());
        *(void **)((char *)curl + SYMBOLS[i].offset) = function;
    }
    CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK ||
           FAIL(error, ERROR_SYSTEM, "libcurl can't start: %s", curl->easy_strerror(code));
}
