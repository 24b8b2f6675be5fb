#include "kernel/noise.h"

#include <math.h>

/* Any larger shift gives the same byte. */
enum { LARGEST_SHIFT = UINT8_MAX };

/* The noise up to which it is rounded to `shift` or less. */
static double upper_edge(int shift, NoiseRounding rounding) {
    if (rounding == NOISE_NEAREST)
        return shift + 0.5;
    return shift < 0 ? shift : shift + 1;
}

static double normal_share_below(double edge, double mean, double deviation) {
    if (deviation == 0) /* a mean right on an edge goes away from 0 */
        return mean < edge || (mean == edge && edge < 0);
    return erfc((mean - edge) / (deviation * M_SQRT2)) / 2;
}

const NoiseTable *noise_table_normal(double mean, double deviation, NoiseRounding rounding,
                                     Arena *arena) {
    NoiseTable *table = arena_alloc(arena, sizeof *table);
    const size_t count = COUNT_OF(table->shifts);
    size_t filled = 0;
    for (int shift = -LARGEST_SHIFT; shift <= LARGEST_SHIFT; shift++) {
        double share = shift == LARGEST_SHIFT
                           ? 1
                           : normal_share_below(upper_edge(shift, rounding), mean, deviation);
        for (size_t end = (size_t)lrint(share * (double)count); filled < end; filled++)
            table->shifts[filled] = (int16_t)shift;
    }
    return table;
}

void noise_add(const NoiseTable *table, Random *random, const Image *source, const Image *target) {
    enum { PICK_BITS = 16, PICKS = 64 / PICK_BITS };
    Random own = *random; /* a copy that the stores can't be taken to change */
    int row_size = source->width * source->channels;
    for (int y = 0; y < source->height; y++) {
        const uint8_t *in = image_row(source, y);
        uint8_t *out = image_row(target, y);
        uint64_t picks = 0;
        for (int x = 0; x < row_size; x++) {
            picks = x % PICKS == 0 ? random_bits(&own) : picks >> PICK_BITS;
            int value = in[x] + table->shifts[(uint16_t)picks];
            value = MAX(value, 0);
            out[x] = (uint8_t)MIN(value, UINT8_MAX);
        }
    }
    *random = own;
}
