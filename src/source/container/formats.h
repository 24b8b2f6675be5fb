/* The formats of this folder. */
#pragma once

#include "source/format.h"

extern const SourceFormat TAR_FORMAT, WEBDATASET_FORMAT, RECORDIO_FORMAT, TFRECORD_FORMAT,
    ZIP_FORMAT, NPY_FORMAT, MNIST_FORMAT, CIFAR_FORMAT;
