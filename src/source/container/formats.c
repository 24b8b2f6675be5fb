#include "source/container/formats.h"

/* The surest signatures come first. TAR_FORMAT finds WebDatasets too. */
const SourceFormat *const CONTAINER_FORMATS[] = {
    &TAR_FORMAT,      &WEBDATASET_FORMAT, &RECORDIO_FORMAT,
    &TFRECORD_FORMAT, &ZIP_FORMAT,        &NPY_FORMAT,
    &MNIST_FORMAT,    &CIFAR_FORMAT,      NULL,
};
