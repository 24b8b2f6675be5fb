/* The files of a repository on Hugging Face's hub, over as many pages as there are. */
#pragma once

#include "io/remote/client.h"
#include "io/remote/listing_depth.h"

/* As store_list, for an hf:// URL. Errors give the cause alone. */
bool hub_list(Client *client, const char *prefix, ListingDepth depth, Buffer *names, Error *error);
