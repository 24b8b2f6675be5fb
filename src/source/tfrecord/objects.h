/* The objects of a tf.train.Example, under the keys of TensorFlow's Object Detection API, of its
 * ImageNet converter, or of TensorFlow Datasets. */
#pragma once

#include "source/container/members.h"

/* Tells the survey of a record's objects. Returns whether it has the keys of any. */
bool example_survey_objects(const Members *members, Survey *survey);

/* Sets the sample's boxes and details, or else its box_fault. Objects without a class take that of
 * `label`. */
void example_read_objects(const Members *members, const Catalog *catalog, const StoredLabel *label,
                          StoredSample *sample);
