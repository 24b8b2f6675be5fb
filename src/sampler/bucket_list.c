#include "sampler/bucket_list.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/bounds.h"

enum { STEP = 64, LEAST_SIDE = 256, LARGEST_RESOLUTION = 8192, LONGEST_SIDE = 1 << 16 };

#define FORMS "give one resolution, such as 1024, or heights and widths: 1024x1024,832x1216"

static int compare_sizes(const void *left, const void *right) {
    const Size *a = left, *b = right;
    return a->width != b->width ? a->width - b->width : a->height - b->height;
}

static bool list_for_resolution(long resolution, Size *items, int *count, Error *error) {
    if (resolution < LEAST_SIDE || resolution > LARGEST_RESOLUTION)
        return FAIL(error, ERROR_USAGE,
                    "a resolution is from %d to %d; for others, list heights and widths: "
                    "128x128,96x160",
                    LEAST_SIDE, LARGEST_RESOLUTION);
    int side = (int)resolution, made = 0;
    items[made++] = (Size){side / STEP * STEP, side / STEP * STEP};
    for (int width = LEAST_SIDE; width <= 2 * side; width += STEP) {
        int height = MIN(side * side / width / STEP * STEP, 2 * side);
        if (height < LEAST_SIDE)
            break;
        items[made++] = (Size){width, height};
        items[made++] = (Size){height, width};
    }
    qsort(items, made, sizeof *items, compare_sizes);
    for (int i = 0; i < made; i++) {
        if (*count == 0 || compare_sizes(&items[*count - 1], &items[i]) != 0)
            items[(*count)++] = items[i];
    }
    return true;
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* With the spaces around it; -1 where there is none. */
static long take_number(const char **at) {
    const char *start = skip_spaces(*at);
    char *end;
    if (!isdigit((unsigned char)*start))
        return -1;
    long number = strtol(start, &end, 10);
    *at = skip_spaces(end);
    return number;
}

static bool take_sign(const char **at, const char *sign) {
    bool is_there = strncasecmp(*at, sign, strlen(sign)) == 0;
    *at += is_there ? strlen(sign) : 0;
    return is_there;
}

static bool take_pair(const char **at, Size *bucket, Error *error) {
    const char *start = skip_spaces(*at);
    long height = take_number(at);
    long width = take_sign(at, "x") || take_sign(at, "×") ? take_number(at) : -1;
    int length = (int)strcspn(start, ",");
    if (height < 0 || width < 0 || (**at && **at != ','))
        return FAIL(error, ERROR_USAGE, "'%.*s' is not HEIGHTxWIDTH; " FORMS, length, start);
    if (MIN(height, width) < 1 || MAX(height, width) > LONGEST_SIDE ||
        (uint64_t)(height * width) > LIMIT_IMAGE_PIXELS)
        return FAIL(error, ERROR_USAGE,
                    "'%.*s' is out of range; give sides from 1 to %d, and at most %d pixels",
                    length, start, LONGEST_SIDE, (int)LIMIT_IMAGE_PIXELS);
    *bucket = (Size){(int)width, (int)height};
    return true;
}

static bool list_pairs(const char *at, Size *items, int *count, Error *error) {
    do {
        if (*count == LIMIT_BUCKETS)
            return FAIL(error, ERROR_USAGE, "more than %d buckets; list fewer", LIMIT_BUCKETS);
        if (!take_pair(&at, &items[(*count)++], error))
            return false;
    } while (take_sign(&at, ",") && *skip_spaces(at));
    return true;
}

static void note_unreachable(BucketList list) {
    for (const Size *bucket = list.items; bucket < list.items + list.count; bucket++) {
        const Size *first = &list.items[bucket_nearest(list, *bucket)];
        if (first != bucket) {
            notice("--buckets: %dx%d stays empty, since %dx%d has the same ratio and comes first",
                   bucket->height, bucket->width, first->height, first->width);
            return;
        }
    }
}

bool bucket_list_parse(const char *text, Arena *arena, BucketList *list, Error *error) {
    Size *items = arena_calloc(arena, LIMIT_BUCKETS, sizeof *items);
    *list = (BucketList){items, 0};
    const char *end = text;
    long resolution = take_number(&end);
    if (resolution >= 0 && !*end)
        return list_for_resolution(resolution, items, &list->count, error) ||
               FAIL_IN(error, "--buckets %s", text);
    if (!list_pairs(text, items, &list->count, error))
        return FAIL_IN(error, "--buckets");
    note_unreachable(*list);
    return true;
}

/* How far the ratios are apart, times both heights: whole numbers, so that a tie is one. */
static int64_t distance(Size bucket, Size image) {
    return llabs((int64_t)bucket.width * image.height - (int64_t)image.width * bucket.height);
}

int bucket_nearest(BucketList list, Size image) {
    int best = 0;
    for (int i = 1; i < list.count; i++) {
        if (distance(list.items[i], image) * list.items[best].height <
            distance(list.items[best], image) * list.items[i].height)
            best = i;
    }
    return best;
}

static double scale_side(int64_t side, int64_t to, int64_t from) {
    int64_t rounded = (2 * side * to + from) / (2 * from);
    return (double)rounded;
}

void bucket_cover(Size bucket, Size image, double *width, double *height) {
    bool is_wider = (int64_t)image.width * bucket.height > (int64_t)bucket.width * image.height;
    *width = is_wider ? scale_side(image.width, bucket.height, image.height) : bucket.width;
    *height = is_wider ? bucket.height : scale_side(image.height, bucket.width, image.width);
}
