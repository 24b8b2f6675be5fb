/* What Stoker takes from YOLO's data.yaml. Other keys, such as `download`, are never looked at. */
#pragma once

#include "config/settings.h"

/* It lives in the arena that it was read with. */
typedef struct {
    const char *path; /* or NULL */
    TextList splits;
    TextList *entries;              /* for each split: its folders and lists of images */
    size_t class_count;             /* 0 where it isn't stated */
    const char **names;             /* or NULL */
    int point_count, point_numbers; /* kpt_shape; 0 without key points */
    int32_t *flips;                 /* flip_idx, or NULL */
} DataYaml;

/* Whether a text's start has the keys of one. */
bool data_yaml_fits(Bytes head);

/* `text` is UTF-8. Errors give the line and the cause. */
bool data_yaml_parse(Bytes text, Arena *arena, DataYaml *data, Error *error);
