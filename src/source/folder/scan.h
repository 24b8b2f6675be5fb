/* Listing the images in a tree of folders, on a disk or in S3. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "io/timeout.h"
#include "source/image_file.h"

/* One folder's entries, less hidden ones. */
typedef struct {
    const char *path;   /* below the root, with a final slash unless it is empty */
    const char **files; /* the names that were taken, sorted */
    size_t file_count;
    const char **folders; /* likewise */
    size_t folder_count;
} Listing;

/* What was found in one or more folders. Empty when zeroed. */
typedef struct {
    Buffer listings; /* Listing */
    uint64_t image_count;
    Buffer
        passed_over; /* files that are not named as images: each path below the root, and a NUL */
    uint64_t passed_over_count;
    uint64_t rare_images; /* those of them that a lower `least` would take */
    Arena arena;
    bool takes_npy; /* set beforehand, to take .npy files too */
} Scan;

/* Lists `root` itself, taking the names that are at least as usual as `least`. */
bool scan_root(Scan *scan, const char *root, ImageName least, Timeout timeout, Error *error);
/* Lists the folder `name` of `root` and all below it, in ImageFolder's order. Links are followed,
 * except back into a folder on the way to them. */
bool scan_tree(Scan *scan, const char *root, const char *name, ImageName least, Timeout timeout,
               Error *error);
void scan_free(Scan *scan);

static inline size_t scan_listing_count(const Scan *scan) {
    return scan->listings.size / sizeof(Listing);
}

static inline Listing *scan_listing(const Scan *scan, size_t number) {
    return (Listing *)scan->listings.data + number;
}
