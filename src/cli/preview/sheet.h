/* Draws samples side by side, with their labels, boxes, masks and key points. */
#pragma once

#include "source/source.h"

typedef struct {
    Image pixels;    /* RGB */
    Image tint;      /* classes, which cover those pixels; no pixels without any */
    Image instances; /* likewise, a number for each object */
    const Box *boxes;
    const KeyPoint *points; /* `point_count` for each box */
    size_t box_count, point_count;
} Picture;

typedef struct {
    int picture_count;
    Picture *pictures;
    const char *caption;
} PreviewSample;

/* A class's name, or its number where it has none. */
const char *preview_class_name(const SourceInfo *source, int64_t label, Arena *arena);

/* Makes `sheet`, in the arena. It draws on the samples' pictures. */
bool preview_draw_sheet(const PreviewSample *samples, size_t count, const SourceInfo *source,
                        Arena *arena, Image *sheet, Error *error);
