#include <criterion/criterion.h>
#include <math.h>

#include "kernel/pad.h"
#include "kernel/warp.h"
#include "support/pictures.h"

static Warp random_warp(Random *random, Filter filter) {
    static const double SPREADS[8] = {0.5, 0.5, 20, 0.5, 0.5, 20, 0.02, 0.02};
    Warp warp = {{1, 0, 0, 0, 1, 0, 0, 0}, filter, .fill = {9, 99, 199}};
    for (int i = 0; i < 8; i++) {
        if (random_below(random, 2))
            warp.matrix[i] += random_uniform(random, -SPREADS[i], SPREADS[i]);
    }
    return warp;
}

static void check_levels(const Warp *warp, const Image *source, const Image *expected,
                         Arena *arena) {
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        Image target = guarded_image(expected->width, expected->height, source->channels, arena);
        warp_image(simd, warp, source, &target, arena);
        cr_assert_eq(image_distance(&target, expected), 0, "level %d, filter %d", simd,
                     warp->filter);
        cr_assert(image_guards_hold(&target));
    }
}

Test(warp, is_the_same_at_every_level) {
    Random random = {5, 0};
    Arena arena = {0};
    for (int i = 0; i < 900; i++, arena_reset(&arena)) {
        Image source = any_image(&random, 120, &arena);
        Warp warp = random_warp(&random, i % 3);
        int width = random_size(&random, 120), height = random_size(&random, 60);
        Image expected = image_alloc(&arena, width, height, source.channels);
        warp_image(SIMD_NONE, &warp, &source, &expected, &arena);
        check_levels(&warp, &source, &expected, &arena);
    }
    arena_free(&arena);
}

Test(warp, a_window_has_the_bytes_of_the_whole_and_needs_only_its_region) {
    Random random = {8, 0};
    Arena arena = {0};
    for (int i = 0; i < 600; i++, arena_reset(&arena)) {
        Image source = any_image(&random, 120, &arena);
        Warp warp = random_warp(&random, i % 3);
        Size size = {random_size(&random, 120), random_size(&random, 60)};
        Image whole = image_alloc(&arena, size.width, size.height, source.channels);
        warp_image(SIMD_NONE, &warp, &source, &whole, &arena);
        Rect window = {.left = (int)random_below(&random, size.width),
                       .top = (int)random_below(&random, size.height)};
        window.width = 1 + (int)random_below(&random, size.width - window.left);
        window.height = 1 + (int)random_below(&random, size.height - window.top);
        Rect needed = warp_source_region(&warp, window, (Size){source.width, source.height});
        warp.part = (WarpPart){size, window.left, window.top, needed.left, needed.top};
        Image part = image_region(&source, needed), expected = image_region(&whole, window);
        check_levels(&warp, &part, &expected, &arena);
    }
    arena_free(&arena);
}

Test(warp, a_shift_by_whole_pixels_is_padding) {
    Random random = {6, 0};
    Arena arena = {0};
    for (int i = 0; i < 90; i++, arena_reset(&arena)) {
        Image source = any_image(&random, 80, &arena);
        Padding padding = {i % 11 - 5, i % 7 - 3, PAD_CONSTANT, {9, 99, 199}, 0};
        Warp warp = {{1, 0, -padding.left, 0, 1, -padding.top, 0, 0}, i % 3, .fill = {9, 99, 199}};
        Image expected = image_alloc(&arena, source.width + 4, source.height + 4, source.channels);
        pad_image(&padding, &source, &expected);
        check_levels(&warp, &source, &expected, &arena);
    }
    arena_free(&arena);
}

Test(warp, points_that_are_far_off_or_undefined_get_the_fill) {
    static const double MATRICES[][8] = {
        {1, 0, 1e300, 0, 1, 0}, {1, 1, -1e12, 1, 1, 0},     {NAN, 1, 0, 1, 1, 0},
        {1, 0, 0, 0, INFINITY}, {0, 0, -1, 0, 0, 1, -2, 0},
    };
    Random random = {7, 0};
    Arena arena = {0};
    Image source = random_image(&random, 9, 9, 1, &arena);
    Image expected = gray_image(2, 2, (uint8_t[]){77, 77, 77, 77}, &arena);
    for (size_t i = 0; i < 3 * COUNT_OF(MATRICES); i++) {
        Warp warp = {.filter = i % 3, .fill = {77}};
        memcpy(warp.matrix, MATRICES[i / 3], sizeof warp.matrix);
        check_levels(&warp, &source, &expected, &arena);
    }
    arena_free(&arena);
}
