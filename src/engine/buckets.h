/* A data set's --buckets, and each sample's place among them. Read-only once it is filled. */
#pragma once

#include "base/report.h"
#include "sample/schema.h"
#include "sampler/bucket_list.h"

/* Zeroed without buckets. */
typedef struct {
    BucketList list;
    /* The rest is filled by buckets_assign. */
    uint64_t sample_count;
    Size *sizes;       /* each sample's; 0 by 0 where its header can't be read */
    uint16_t *numbers; /* each sample's bucket */
    uint64_t fingerprint;
} Buckets;

/* Reads all sizes. A sample that has none joins the fullest bucket, and fails there. */
bool buckets_assign(Buckets *buckets, const Schema *schema, Error *error);
void buckets_free(Buckets *buckets);

/* Fails, giving the cause alone, if the sample was assigned by other sides than it has. */
bool buckets_check_size(const Buckets *buckets, const Schema *schema, int64_t index,
                        const ImageFacts *image, Error *error);

/* For `info`: each bucket's samples, and the mean share of an image that it crops off. The report
 * is NULL without buckets, and has them all; the text has those with samples. */
Report *buckets_report(const Buckets *buckets);
void buckets_describe(const Buckets *buckets, Buffer *text);
