#include "io/remote/listing.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/url.h"
#include "io/remote/hub_listing.h"
#include "io/remote/s3_listing.h"

static bool list(Client *client, const char *prefix, ListingDepth depth, Buffer *names,
                 Error *error) {
    return (url_is_hub(bytes_of_text(prefix)) ? hub_list : s3_list)(client, prefix, depth, names,
                                                                    error);
}

bool store_list(const char *prefix, ListingDepth depth, Timeout timeout, Buffer *names,
                Error *error) {
    Client *client = client_create(timeout, error);
    bool ok = client && list(client, prefix, depth, names, error);
    client_destroy(client);
    return ok || FAIL_IN(error, "%s", prefix);
}

bool store_has_folder(Client *client, const char *url) {
    char *prefix = must_format("%s/", url);
    Buffer names = {0};
    bool found = list(client, prefix, LIST_FIRST_NAMES, &names, &(Error){0}) && names.size;
    buffer_free(&names);
    free(prefix);
    return found;
}
