/* Draws samples side by side, with their labels, boxes and masks. */
#pragma once

#include "source/source.h"

typedef struct {
    Image pixels; /* RGB */
    Image tint;   /* classes, which cover those pixels; no pixels without any */
} Picture;

typedef struct {
    int picture_count;
    Picture *pictures;
    const Box *boxes; /* in the first picture's pixels */
    size_t box_count;
    const char *caption;
} PreviewSample;

/* A class's name, or its number where it has none. */
const char *preview_class_name(const SourceInfo *source, int64_t label, Arena *arena);

/* Makes `sheet`, in the arena. It draws on the samples' pictures. */
bool preview_draw_sheet(const PreviewSample *samples, size_t count, const SourceInfo *source,
                        Arena *arena, Image *sheet, Error *error);
