#include "io/remote/redirects.h"

#include <stdlib.h>

#include "base/memory.h"

/* A target that is good for one request, or needs the URL's password, isn't worth remembering. */
enum { MOST_UNUSED_TARGETS = 2 };

Redirect *redirects_find(Redirects *redirects, const char *url) {
    size_t count = redirects->urls.count;
    size_t number = name_table_add(&redirects->urls, bytes_of_text(url));
    if (number == count)
        buffer_append(&redirects->items, &(Redirect){0}, sizeof(Redirect));
    return (Redirect *)redirects->items.data + number;
}

void redirects_free(Redirects *redirects) {
    for (size_t i = 0; i < redirects->urls.count; i++)
        free(((Redirect *)redirects->items.data)[i].target);
    buffer_free(&redirects->items);
    name_table_free(&redirects->urls);
}

void redirect_learn(Redirect *redirect, const char *target) {
    redirect->is_known = true;
    if (!target || redirect->target || redirect->unused_targets >= MOST_UNUSED_TARGETS)
        return;
    redirect->target = must_strdup(target);
    redirect->serial++;
    redirect->unused_targets++;
}

void redirect_report(Redirect *redirect, uint32_t serial, bool has_served) {
    if (has_served) {
        redirect->unused_targets = 0;
    } else if (redirect->target && serial == redirect->serial) {
        free(redirect->target);
        *redirect = (Redirect){.serial = serial, .unused_targets = redirect->unused_targets};
    }
}
