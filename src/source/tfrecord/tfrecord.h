/* TFRecord: each record is a length, its checksum, a tf.train.Example, and its checksum. */
#pragma once

#include "base/bytes.h"

bool tfrecord_fits(Bytes head);
