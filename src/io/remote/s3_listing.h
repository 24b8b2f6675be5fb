/* The objects of an S3 bucket, over as many pages as there are. */
#pragma once

#include "io/remote/client.h"
#include "io/remote/listing_depth.h"

/* As store_list, for an s3:// URL. Errors give the cause alone. */
bool s3_list(Client *client, const char *prefix, ListingDepth depth, Buffer *names, Error *error);
