/* OpenCV's core and imgproc modules, for C. No exception leaves these functions: a failure is an
 * ERROR_SYSTEM. No result depends on the number of threads. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/error.h"
#include "base/image.h"

/* How many threads OpenCV may use in this process, the caller included; under 1: it starts none.
 * Its threads don't survive a fork, so a process that will fork sets 0 before any other call. */
void opencv_set_threads(int count);

/* As blur_image, with exactly this kernel. `floats` has room for each value of the image: on bytes
 * OpenCV would round the weights to 256ths. */
bool opencv_gaussian_blur(Size kernel, double sigma, const Image *source, float *floats,
                          const Image *target, Error *error);

typedef struct {
    int height; /* of a capital letter, in pixels */
    uint8_t color[3];
} TextStyle;

/* Draws one line from the left end of its baseline, clipped to the image. Characters outside ASCII
 * show as question marks. */
bool opencv_draw_text(const Image *image, const char *text, int x, int y, const TextStyle *style,
                      Error *error);
/* The pixels that the line would span; 0 after a failure. */
int opencv_text_width(const char *text, const TextStyle *style);

#ifdef __cplusplus
}
#endif
