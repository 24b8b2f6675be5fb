/* tf.train.Example. It is read in place and around the image, which no protobuf library does. */
#pragma once

#include "source/container/fields.h"

/* Adds each feature of the Example at `span` as a field. */
bool example_list_features(Fields *fields, Span span, Error *error);

/* The first string of a feature; `*bytes` is zeroed where it holds none. */
bool example_find_bytes(const Fields *fields, const Field *feature, Span *bytes, Error *error);

/* For Fields.read_text. Several numbers are parted by spaces, and several strings by line breaks.
 */
bool example_read_text(const Fields *fields, Bytes column, Bytes *text, Error *error);
