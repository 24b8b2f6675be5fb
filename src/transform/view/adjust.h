/* Changes of colour that several operators share. */
#pragma once

#include "transform/view/view.h"

/* Beside each is what its amount means. */
typedef enum {
    ADJUST_BRIGHTNESS,   /* a factor; 1 changes nothing */
    ADJUST_CONTRAST,     /* likewise */
    ADJUST_SATURATION,   /* likewise */
    ADJUST_HUE,          /* turns, from -0.5 to 0.5 */
    ADJUST_SHARPNESS,    /* a factor */
    ADJUST_POSTERIZE,    /* the bits to keep */
    ADJUST_SOLARIZE,     /* the lowest byte to invert */
    ADJUST_SOLARIZE_ADD, /* what the bytes under 128 gain */
    ADJUST_BOX_BLUR,     /* sigma */
    ADJUST_AUTOCONTRAST,
    ADJUST_EQUALIZE,
    ADJUST_INVERT,
    ADJUST_GRAY,
    ADJUST_COUNT,
} Adjustment;

bool canvas_adjust(Canvas *canvas, Adjustment adjustment, double amount, Error *error);
/* The same for each of the view's photos. */
bool view_adjust(View *view, Adjustment adjustment, double amount, Error *error);
