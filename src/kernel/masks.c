#include "kernel/masks.h"

/* Each bar's top and bottom, sorted by row, and within one the tops first. A top has the value 1.
 */
static MaskChange *sort_ends(Bars bars, int height, Arena *arena) {
    size_t keys = 2 * ((size_t)height + 1);
    uint32_t *next = arena_calloc(arena, keys + 1, sizeof *next);
    for (const Bar *bar = bars.items; bar < bars.items + bars.count; bar++) {
        next[2 * bar->top + 1]++;
        next[2 * bar->bottom + 2]++;
    }
    for (size_t key = 0; key < keys; key++)
        next[key + 1] += next[key];
    MaskChange *ends = arena_alloc(arena, 2 * bars.count * sizeof *ends);
    for (const Bar *bar = bars.items; bar < bars.items + bars.count; bar++) {
        ends[next[2 * (size_t)bar->top]++] = (MaskChange){bar->top, bar->left, bar->right, 1};
        ends[next[2 * bar->bottom + 1]++] = (MaskChange){bar->bottom, bar->left, bar->right, 0};
    }
    return ends;
}

static void add_change(Mask *mask, size_t *capacity, MaskChange change, Arena *arena) {
    if (mask->count == *capacity) {
        *capacity *= 2;
        mask->changes = memcpy(arena_alloc(arena, *capacity * sizeof change), mask->changes,
                               mask->count * sizeof change);
    }
    mask->changes[mask->count++] = change;
}

Mask mask_of_bars(Bars bars, Size size, Arena *arena) {
    if (!bars.count)
        return (Mask){0};
    const MaskChange *ends = sort_ends(bars, size.height, arena);
    size_t capacity = 2 * bars.count;
    Mask mask = {arena_alloc(arena, capacity * sizeof *mask.changes), 0};
    uint32_t *depths = arena_calloc(arena, size.width, sizeof *depths); /* bars over each pixel */
    for (const MaskChange *end = ends; end < ends + 2 * bars.count; end++) {
        uint32_t step = end->value ? 1 : UINT32_MAX, turning = end->value;
        for (int32_t x = end->left; x < end->right; x++)
            depths[x] += step;
        for (int32_t x = end->left; x < end->right; x++) {
            int32_t left = x;
            while (x < end->right && depths[x] == turning)
                x++;
            if (x > left)
                add_change(&mask, &capacity, (MaskChange){end->y, left, x, end->value}, arena);
        }
    }
    return mask;
}

void mask_paint(Mask mask, Size size, uint8_t *out) {
    size_t width = size.width;
    const MaskChange *change = mask.changes;
    /* The last changes leave zeros. */
    int32_t top = mask.count ? change->y : 0, bottom = mask.count ? change[mask.count - 1].y : 0;
    memset(out, 0, MIN(top + 1, bottom) * width);
    for (int32_t y = top; y < bottom; y++) {
        uint8_t *row = out + y * width;
        if (y > top)
            memcpy(row, row - width, width);
        for (; change->y == y; change++)
            memset(row + change->left, change->value, change->right - change->left);
    }
    memset(out + bottom * width, 0, (size.height - bottom) * width);
}

size_t mask_set_size(const Mask *masks, size_t count) {
    size_t size = sizeof(MaskSet);
    for (size_t i = 0; i < count; i++)
        size += sizeof(uint64_t) + masks[i].count * sizeof(MaskChange);
    return size;
}

void mask_set_write(MaskSet *set, Size size, const Mask *masks, size_t count) {
    *set = (MaskSet){size, count};
    uint64_t *at = (uint64_t *)(set + 1);
    for (size_t i = 0; i < count; i++) {
        *at++ = masks[i].count;
        if (masks[i].count)
            at = mempcpy(at, masks[i].changes, masks[i].count * sizeof(MaskChange));
    }
}

void mask_set_paint(const MaskSet *set, Size size, uint8_t *out) {
    const uint64_t *at = (const uint64_t *)(set + 1);
    for (size_t i = 0; i < set->count; i++, out += (size_t)size.width * size.height) {
        Mask mask = {(MaskChange *)(at + 1), *at};
        mask_paint(mask, size, out);
        at = (const uint64_t *)(mask.changes + mask.count);
    }
}
