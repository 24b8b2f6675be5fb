/* What the modules avif.so and heic.so export. Each is built only where its library is, and is
 * private to one version of Stoker. A failure returns its cause, which lasts until the next call
 * or the close; success returns NULL. */
#pragma once

#include "base/bytes.h"
#include "base/image.h"

typedef struct HeifFile HeifFile;

typedef struct {
    int64_t width, height;
    int bits;
    bool has_alpha;
    int orientation; /* as EXIF numbers them; 0 for none */
    Bytes xmp;       /* where it may give the orientation */
} HeifHeader;

#define HEIF_EXPORT __attribute__((visibility("default")))

/* Borrows `encoded`. Close `*file` after a failure too. */
HEIF_EXPORT const char *stoker_heif_open(Bytes encoded, HeifFile **file, HeifHeader *header);
/* Fills `target`, of the header's size, with RGB and any alpha: as U8, or unscaled as U16. */
HEIF_EXPORT const char *stoker_heif_read(HeifFile *file, const Image *target);
/* Takes NULL. */
HEIF_EXPORT void stoker_heif_close(HeifFile *file);
