/* tf.train.Example. It is read in place and around the image, which no protobuf library does. */
#pragma once

#include "source/container/members.h"

/* Adds each feature of the Example at `span` as a field. */
bool example_list_features(Members *members, Span span, Error *error);

/* The first string of a feature; `*bytes` is zeroed where it holds none. */
bool example_find_bytes(const Members *members, const Member *feature, Span *bytes, Error *error);

/* For Members.read_text. Several numbers are parted by spaces, and several strings by line breaks.
 */
bool example_read_text(const Members *members, Bytes column, Bytes *text, Error *error);

typedef struct {
    const double *values;
    size_t count;
} FeatureNumbers;

/* A feature's floats or integers, in the members' arena. `feature` may be NULL, for none. */
bool example_read_numbers(const Members *members, const Member *feature, FeatureNumbers *numbers,
                          Error *error);
