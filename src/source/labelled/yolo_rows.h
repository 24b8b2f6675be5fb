/* One of YOLO's label files: a row for each object, with a box, a polygon, or a box and points. */
#pragma once

#include "source/labelled/data_yaml.h"

/* Set `data`, and zero the rest. The results are those of the latest file. */
typedef struct {
    const DataYaml *data;
    Buffer boxes;   /* Box, in fractions */
    Buffer details; /* what details_pack made of each */
    bool has_polygons;

    Buffer numbers, rows, outline;
    Arena arena;
} YoloRows;

/* Errors give the line and the cause. */
bool yolo_rows_parse(YoloRows *reader, Bytes file, Error *error);
void yolo_rows_free(YoloRows *reader);
