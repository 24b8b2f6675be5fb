/* The shapes of --buckets, and which of them suits an image. */
#pragma once

#include "base/error.h"
#include "base/image.h"

enum { LIMIT_BUCKETS = 1024 };

/* Empty when zeroed. */
typedef struct {
    const Size *items;
    int count;
} BucketList;

/* One resolution, which stands for kohya's list, or HEIGHTxWIDTH pairs. It lives in `arena`. */
bool bucket_list_parse(const char *text, Arena *arena, BucketList *list, Error *error);

/* The number of the bucket that is nearest in width over height; the first on a tie. */
int bucket_nearest(BucketList list, Size image);

/* The image's sides once it is scaled to just cover `bucket`, rounded half up. They may be past
 * what an int holds. */
void bucket_cover(Size bucket, Size image, double *width, double *height);
