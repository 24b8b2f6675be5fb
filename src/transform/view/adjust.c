#include "transform/view/adjust.h"

#include "kernel/box_blur.h"
#include "kernel/color.h"

static ColorTable posterize(const Image *image, double bits) {
    (void)image;
    return color_table_posterize((int)CLAMP(bits, 0, 8));
}

static ColorTable solarize(const Image *image, double threshold) {
    (void)image;
    return color_table_solarize(threshold);
}

static ColorTable solarize_add(const Image *image, double gain) {
    (void)image;
    return color_table_solarize_add((int)gain);
}

static ColorTable autocontrast(const Image *image, double amount) {
    (void)amount;
    return color_table_autocontrast(image);
}

static ColorTable equalize(const Image *image, double amount) {
    (void)amount;
    return color_table_equalize(image);
}

static ColorTable invert(const Image *image, double amount) {
    (void)image, (void)amount;
    return color_table_invert();
}

static void gray(SimdLevel simd, const Image *source, double amount, const Image *target) {
    (void)amount;
    color_gray(simd, source, target);
}

static void box_blur(SimdLevel simd, const Image *source, double sigma, const Image *target,
                     Arena *scratch) {
    (void)simd;
    box_blur_image((float)sigma, source, target, scratch);
}

/* Each has one of the three. */
static const struct {
    ColorTable (*make_table)(const Image *image, double amount);
    void (*change)(SimdLevel simd, const Image *source, double amount, const Image *target);
    void (*filter)(SimdLevel simd, const Image *source, double amount, const Image *target,
                   Arena *scratch);
} ADJUSTMENTS[ADJUST_COUNT] = {
    [ADJUST_BRIGHTNESS] = {.change = color_brightness},
    [ADJUST_CONTRAST] = {.change = color_contrast},
    [ADJUST_SATURATION] = {.change = color_saturation},
    [ADJUST_HUE] = {.change = color_hue},
    [ADJUST_SHARPNESS] = {.filter = color_sharpness},
    [ADJUST_POSTERIZE] = {.make_table = posterize},
    [ADJUST_SOLARIZE] = {.make_table = solarize},
    [ADJUST_SOLARIZE_ADD] = {.make_table = solarize_add},
    [ADJUST_BOX_BLUR] = {.filter = box_blur},
    [ADJUST_AUTOCONTRAST] = {.make_table = autocontrast},
    [ADJUST_EQUALIZE] = {.make_table = equalize},
    [ADJUST_INVERT] = {.make_table = invert},
    [ADJUST_GRAY] = {.change = gray},
};

bool canvas_adjust(Canvas *canvas, Adjustment adjustment, double amount, Error *error) {
    Image source, target;
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    if (ADJUSTMENTS[adjustment].make_table) {
        ColorTable table = ADJUSTMENTS[adjustment].make_table(&source, amount);
        color_look_up(canvas->simd, &source, &table, &target);
    } else if (ADJUSTMENTS[adjustment].change) {
        ADJUSTMENTS[adjustment].change(canvas->simd, &source, amount, &target);
    } else {
        ADJUSTMENTS[adjustment].filter(canvas->simd, &source, amount, &target, canvas->arena);
    }
    return true;
}

bool view_adjust(View *view, Adjustment adjustment, double amount, Error *error) {
    for (int i = 0; i <= view->layer_count; i++) {
        Canvas *photo = view_photo(view, i);
        if (photo && !canvas_adjust(photo, adjustment, amount, error))
            return false;
    }
    return true;
}
