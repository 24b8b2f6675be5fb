#include "engine/buckets.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "sample/size_index.h"
#include "sample/sizes.h"
#include "source/stream.h"

bool buckets_assign(Buckets *buckets, const Schema *schema, Error *error) {
    const SourceInfo *source = source_info(schema->source);
    if (source->is_stream)
        return FAIL(
            error, ERROR_USAGE,
            "--buckets needs every image's size ahead, and %s is a stream, since %s; unpack "
            "it, or convert it with stoker pack",
            stream_source_name(schema->source), source->stream_cause);
    BucketList list = buckets->list;
    uint64_t count = buckets->sample_count = source->count;
    Size *sizes = buckets->sizes = must_calloc(count, sizeof *sizes);
    uint16_t *numbers = buckets->numbers = must_calloc(count, sizeof *numbers);
    if (!sizes_read(schema, sizes, error))
        return false;
    uint64_t counts[LIMIT_BUCKETS] = {0};
    uint16_t fullest = 0;
    for (uint64_t i = 0; i < count; i++) {
        numbers[i] = (uint16_t)bucket_nearest(list, sizes[i]);
        if (sizes[i].width && ++counts[numbers[i]] > counts[fullest])
            fullest = numbers[i];
    }
    for (uint64_t i = 0; i < count; i++)
        numbers[i] = sizes[i].width ? numbers[i] : fullest;
    buckets->fingerprint = hash_bytes(numbers, count * sizeof *numbers,
                                      hash_bytes(list.items, list.count * sizeof(Size), 0));
    return true;
}

void buckets_free(Buckets *buckets) {
    free(buckets->sizes);
    free(buckets->numbers);
}

bool buckets_check_size(const Buckets *buckets, const Schema *schema, int64_t index,
                        const ImageFacts *image, Error *error) {
    Size known = buckets->sizes ? buckets->sizes[index] : (Size){0};
    if (!known.width || (known.width == image->width && known.height == image->height))
        return true;
    char *path = size_index_path(schema->source, schema->decoding.apply_exif);
    error_set(error, ERROR_DATA,
              "it is %dx%d, but was %dx%d when it got its bucket; start again%s%s", image->width,
              image->height, known.width, known.height, path ? ", having removed " : "",
              path ?: "");
    free(path);
    return false;
}

typedef struct {
    uint64_t samples, enlarged, unmeasured;
    double cropped; /* the sum of the shares */
} BucketTally;

/* One for each bucket, and one for them all; to be freed. */
static BucketTally *tally(const Buckets *buckets) {
    BucketTally *tallies = must_calloc(buckets->list.count + 1, sizeof *tallies);
    for (uint64_t i = 0; i < buckets->sample_count; i++) {
        Size image = buckets->sizes[i], bucket = buckets->list.items[buckets->numbers[i]];
        double width = bucket.width, height = bucket.height;
        if (image.width)
            bucket_cover(bucket, image, &width, &height);
        BucketTally *both[] = {&tallies[buckets->numbers[i]], &tallies[buckets->list.count]};
        for (size_t j = 0; j < COUNT_OF(both); j++) {
            both[j]->samples++;
            both[j]->unmeasured += !image.width;
            both[j]->enlarged += image.width && (width > image.width || height > image.height);
            both[j]->cropped += 1 - bucket.width * (double)bucket.height / (width * height);
        }
    }
    return tallies;
}

static double mean_cropped(const BucketTally *tally) {
    return tally->cropped / (double)MAX(tally->samples - tally->unmeasured, 1);
}

Report *buckets_report(const Buckets *buckets) {
    if (!buckets->sizes)
        return NULL;
    BucketTally *tallies = tally(buckets);
    Report *all = report_new_array();
    for (int i = 0; i < buckets->list.count; i++) {
        Report *one = report_add(all, NULL, report_new_object());
        report_add_integer(one, "height", buckets->list.items[i].height);
        report_add_integer(one, "width", buckets->list.items[i].width);
        report_add_integer(one, "samples", (int64_t)tallies[i].samples);
        report_add_real(one, "cropped", mean_cropped(&tallies[i]), 4);
        report_add_integer(one, "enlarged", (int64_t)tallies[i].enlarged);
    }
    free(tallies);
    return all;
}

static void describe_tally(const char *name, const BucketTally *tally, Buffer *text) {
    buffer_format(text, "%9s %-14s %8" PRIu64 " %7.1f%% %9" PRIu64 "\n", "", name, tally->samples,
                  100 * mean_cropped(tally), tally->enlarged);
}

void buckets_describe(const Buckets *buckets, Buffer *text) {
    if (!buckets->sizes)
        return;
    BucketTally *tallies = tally(buckets), *all = &tallies[buckets->list.count];
    Arena arena = {0};
    int used = 0;
    buffer_format(text, "buckets   height x width  samples  cropped  enlarged\n");
    for (int i = 0; i < buckets->list.count; i++) {
        Size bucket = buckets->list.items[i];
        used += tallies[i].samples > 0;
        if (tallies[i].samples)
            describe_tally(arena_format(&arena, "%dx%d", bucket.height, bucket.width), &tallies[i],
                           text);
    }
    describe_tally(arena_format(&arena, "%d of %d", used, buckets->list.count), all, text);
    if (all->unmeasured)
        buffer_format(text, "%9s with no readable size: %" PRIu64 "; stoker check lists them\n", "",
                      all->unmeasured);
    arena_free(&arena);
    free(tallies);
}
