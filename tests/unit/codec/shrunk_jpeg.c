#include <criterion/criterion.h>

#include "base/random.h"
#include "codec/fastjpeg/fastjpeg.h"
#include "decoder_fixtures.h"

static Image shrink_by_libjpeg(Arena *arena, Bytes file, int shrink) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.scale_denom = shrink;
    jpeg_start_decompress(&jpeg);
    Image image =
        image_alloc(arena, (int)jpeg.output_width, (int)jpeg.output_height, jpeg.output_components);
    for (int y = 0; y < image.height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){image_row(&image, y)}, 1);
    jpeg_destroy_decompress(&jpeg);
    return image;
}

static void check_regions(FastJpeg *fast, Bytes file, int shrink, const Image *whole) {
    Random random = {.key = file.size};
    Rect region = {0, 0, whole->width, whole->height};
    for (int i = 0; i < 60; i++) {
        Image wanted = image_region(whole, region);
        Image pixels;
        if (!fastjpeg_open(fast, file, (Bytes){0}, &(FastJpegHeader){0}) ||
            !fastjpeg_read_shrunk(fast, region, shrink, &pixels) ||
            image_distance(&pixels, &wanted) > 0)
            cr_assert_fail("1/%d: %dx%d at %d,%d, in a file of %zu bytes", shrink, region.width,
                           region.height, region.left, region.top, file.size);
        region = fixture_region(&random, whole);
    }
}

Test(shrunk_jpeg, the_fast_path_equals_libjpeg_at_every_scale_and_sampling) {
    FastJpeg *fast = fastjpeg_create(machine_simd_level());
    if (!fast)
        cr_skip_test("this CPU has no fast path");
    static const JpegRecipe recipes[] = {
        {.space = JCS_GRAYSCALE, 1, 1},
        {.space = JCS_YCbCr, 1, 1},
        {.space = JCS_YCbCr, 2, 1},
        {.space = JCS_YCbCr, 2, 2},
    };
    Arena arena = {0};
    for (size_t i = 0; i < 3 * COUNT_OF(recipes); i++) {
        JpegRecipe recipe = recipes[i / 3];
        recipe.width = (int[]){320, 331, 33}[i % 3];
        recipe.height = (int[]){96, 105, 47}[i % 3];
        Bytes file = fixture_jpeg(&arena, &recipe);
        for (int shrink = 2; shrink <= 8; shrink *= 2) {
            Image whole = shrink_by_libjpeg(&arena, file, shrink);
            check_regions(fast, file, shrink, &whole);
        }
    }
    arena_free(&arena);
    fastjpeg_destroy(fast);
}
