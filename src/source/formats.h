/* Every source format, and the choice among them. */
#pragma once

#include "source/format.h"

extern const SourceFormat TAR_FORMAT, WEBDATASET_FORMAT, RECORDIO_FORMAT, INSIGHTFACE_FORMAT,
    TFRECORD_FORMAT, ZIP_FORMAT, NPY_FORMAT, MNIST_FORMAT, CIFAR_FORMAT, FOLDER_FORMAT,
    IMAGES_FORMAT, COCO_FORMAT, LIST_FORMAT, SAMPLES_FORMAT;
extern const SourceFormat KOHYA_FORMAT, YOLO_FORMAT, VOC_FORMAT;
extern const SourceFormat PARQUET_FORMAT, ARROW_FORMAT;

/* For --format. */
const SourceFormat *format_named(const char *name, Error *error);
/* By content. */
const SourceFormat *format_of(const Probe *probe, Error *error);
