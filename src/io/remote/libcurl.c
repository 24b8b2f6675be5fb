#include "io/remote/libcurl.h"

#include "base/library.h"

#define FUNCTION(name) {"curl_" #name, offsetof(Libcurl, name)},
static const LibraryFunction FUNCTIONS[] = {LIBCURL_FUNCTIONS(FUNCTION)};
static const Library LIBCURL = {"curl", "libcurl", "libcurl4", FUNCTIONS, COUNT_OF(FUNCTIONS)};

bool libcurl_load(Libcurl *curl, Error *error) {
    if (!library_load(&LIBCURL, curl, error))
        return false;
    CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK ||
           FAIL(error, ERROR_SYSTEM, "libcurl can't start: %s", curl->easy_strerror(code));
}
