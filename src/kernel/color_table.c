#include "kernel/color_table.h"

#include "base/macros.h"

static ColorTable same_for_all_channels(ColorTable *table) {
    memcpy(table->values[1], table->values[0], 256);
    memcpy(table->values[2], table->values[0], 256);
    return *table;
}

ColorTable color_table_posterize(int bits) {
    ColorTable table;
    for (int value = 0; value < 256; value++)
        table.values[0][value] = (uint8_t)(value & 0xff00 >> bits);
    return same_for_all_channels(&table);
}

ColorTable color_table_solarize(double threshold) {
    ColorTable table;
    for (int value = 0; value < 256; value++)
        table.values[0][value] = (uint8_t)(value < threshold ? value : 255 - value);
    return same_for_all_channels(&table);
}

ColorTable color_table_solarize_add(int gain) {
    ColorTable table;
    for (int value = 0; value < 256; value++)
        table.values[0][value] = (uint8_t)(value < 128 ? MIN(value + gain, 255) : value);
    return same_for_all_channels(&table);
}

ColorTable color_table_shift(const double shifts[3]) {
    ColorTable table;
    for (int c = 0; c < 3; c++)
        for (int value = 0; value < 256; value++)
            table.values[c][value] = (uint8_t)CLAMP(value + shifts[c], 0, 255);
    return table;
}

ColorTable color_table_invert(void) {
    return color_table_solarize(0);
}

typedef struct {
    uint32_t counts[256];
    int lowest, highest; /* of the values that occur */
    uint32_t total;
} Histogram;

static void count_values(const Image *image, Histogram histograms[3]) {
    memset(histograms, 0, 3 * sizeof *histograms);
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = image_row(image, y);
        if (image->channels == 1) {
            for (int x = 0; x < image->width; x++)
                histograms[0].counts[row[x]]++;
            continue;
        }
        for (int x = image->width; x > 0; x--, row += 3) {
            for (int c = 0; c < 3; c++)
                histograms[c].counts[row[c]]++;
        }
    }
}

/* Changes a table that maps each value to itself, for a channel with more than one value. */
typedef void Remap(const Histogram *histogram, uint8_t values[256]);

static ColorTable table_from_histograms(const Image *image, Remap *remap) {
    ColorTable table = color_table_posterize(8);
    Histogram histograms[3];
    count_values(image, histograms);
    for (int c = 0; c < image->channels; c++) {
        Histogram *histogram = &histograms[c];
        histogram->total = (uint32_t)image->width * image->height;
        histogram->highest = 255;
        while (histogram->highest > 0 && !histogram->counts[histogram->highest])
            histogram->highest--;
        while (histogram->lowest < 255 && !histogram->counts[histogram->lowest])
            histogram->lowest++;
        if (histogram->lowest < histogram->highest)
            remap(histogram, table.values[c]);
    }
    return table;
}

static void stretch(const Histogram *histogram, uint8_t values[256]) {
    double scale = 255.0 / (histogram->highest - histogram->lowest);
    for (int value = 0; value < 256; value++) {
        int stretched = (int)(value * scale - histogram->lowest * scale);
        values[value] = (uint8_t)CLAMP(stretched, 0, 255);
    }
}

static void equalize(const Histogram *histogram, uint8_t values[256]) {
    uint32_t step = (histogram->total - histogram->counts[histogram->highest]) / 255;
    uint32_t below = step / 2;
    for (int value = 0; value < 256 && step > 0; value++) {
        values[value] = (uint8_t)MIN(below / step, 255);
        below += histogram->counts[value];
    }
}

ColorTable color_table_autocontrast(const Image *image) {
    return table_from_histograms(image, stretch);
}

ColorTable color_table_equalize(const Image *image) {
    return table_from_histograms(image, equalize);
}
