/* Finding the images of a YOLO data set's split: from a data.yaml, a folder, or a list of them. */
#pragma once

#include "source/labelled/data_yaml.h"
#include "source/labelled/label_files.h"

/* Empty when zeroed. */
typedef struct {
    DataYaml data;      /* as far as it is known, without one */
    uint64_t data_hash; /* of the text that gave it */
    Bytes root;         /* empty, or with a final slash */
    FolderFiles found;  /* the images are sorted */
    Arena arena;
} YoloImages;

bool probe_data_yaml(const Probe *probe);

/* Free it after a failure too. */
bool yolo_images_find(const PartRequest *request, YoloImages *set, Error *error);
void yolo_images_free(YoloImages *set);
