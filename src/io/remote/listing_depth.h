/* How much of a store is listed. */
#pragma once

typedef enum {
    LIST_ONE_LEVEL, /* what follows a further slash shows as one name, which ends in it */
    LIST_ALL_LEVELS,
    LIST_FIRST_NAMES, /* of one level, up to the first page that has any */
} ListingDepth;
