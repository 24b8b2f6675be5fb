/* Decoding with a shortcut against libjpeg-turbo alone. */
#include <criterion/criterion.h>

#include "decoder_fixtures.h"

static Arena arena;
static Random draws = {.key = 11};
static Decoder *decoder, *oracle;

static void set_up(void) {
    DecoderSettings settings = {.channels = 3, .allow_shrink = true, .simd = machine_simd_level()};
    decoder = decoder_create(&settings);
    settings.libjpeg_only = true;
    oracle = decoder_create(&settings);
}

TestSuite(shortcuts, .init = set_up);

static Bytes copy_bytes(Bytes bytes) {
    return bytes.size ? fixture_splice(&arena, bytes, 0, 0, bytes_of_text("")) : bytes;
}

/* Both have the file open. Returns whether it is good. */
static bool compare_region(void) {
    Image whole = {.width = decoder_facts(oracle)->width, .height = decoder_facts(oracle)->height};
    Rect region = fixture_region(&draws, &whole);
    int halvings = random_between(&draws, -3, 3), room = 1 << MAX(halvings, 0);
    ShrunkImage wanted, found;
    Error wanted_error, error;
    bool ok = decoder_read_shrunk(oracle, region, room, &wanted, &wanted_error);
    cr_assert_eq(decoder_read_shrunk(decoder, region, room, &found, &error), ok);
    if (!ok) {
        cr_assert_str_eq(error.message, wanted_error.message);
        return false;
    }
    cr_assert_eq(image_distance(&found.pixels, &wanted.pixels), 0, "%dx%d at %d,%d of %dx%d",
                 region.width, region.height, region.left, region.top, whole.width, whole.height);
    cr_assert(!decoder_shortcut(decoder).baseline.size || !decoder_warning(oracle));
    return true;
}

/* Opens the file several times, each with what the time before left. Returns the last shortcut. */
static Shortcut compare_epochs(Bytes file) {
    Shortcut kept = {0};
    Error error;
    for (int epoch = 0; epoch < 5; epoch++) {
        if (!decoder_open(oracle, file, (Bytes){0}, &error))
            break;
        cr_assert(decoder_open(decoder, file, (Bytes){0}, &error));
        if (decoder_likely_shortcut_size(decoder) == 0)
            break;
        decoder_take_shortcut(decoder, epoch ? &kept : NULL);
        if (!compare_region() || (epoch % 2 && !compare_region()))
            break;
        Shortcut found = decoder_shortcut(decoder);
        cr_assert_leq(found.points.size, found.all_points_size);
        if (kept.points.size && found.points.size)
            cr_assert(bytes_start_with(found.points, kept.points.data, kept.points.size));
        kept =
            (Shortcut){copy_bytes(found.baseline), copy_bytes(found.points), found.all_points_size};
    }
    return kept;
}

static JpegRecipe draw_recipe(int number) {
    static const JpegRecipe KINDS[] = {{.space = JCS_GRAYSCALE, .across = 1, .down = 1},
                                       {.space = JCS_GRAYSCALE, .across = 2, .down = 2},
                                       {.space = JCS_YCbCr, .across = 1, .down = 1},
                                       {.space = JCS_YCbCr, .across = 2, .down = 1},
                                       {.space = JCS_YCbCr, .across = 2, .down = 2},
                                       {.space = JCS_YCbCr, .across = 1, .down = 2},
                                       {.space = JCS_YCbCr, .across = 4, .down = 1},
                                       {.space = JCS_RGB, .across = 1, .down = 1},
                                       {.space = JCS_CMYK, .across = 1, .down = 1},
                                       {.space = JCS_YCCK, .across = 2, .down = 2}};
    JpegRecipe recipe = KINDS[number % COUNT_OF(KINDS)];
    recipe.width = random_between(&draws, 1, 300);
    recipe.height = random_between(&draws, 1, 200);
    recipe.quality = (int[]){3, 60, 90, 100}[random_between(&draws, 0, 3)];
    recipe.content = (Content)(number % CONTENT_COUNT);
    recipe.restart_interval = random_between(&draws, 0, 1) * random_between(&draws, 1, 60);
    recipe.script = random_between(&draws, 0, 2) ? number : 0;
    return recipe;
}

Test(shortcuts, gathered_points_change_no_pixel) {
    if (machine_simd_level() < SIMD_AVX2)
        cr_skip_test("seek points need AVX2");
    int with_points = 0;
    for (int i = 0; i < 200; i++, arena_reset(&arena)) {
        JpegRecipe recipe = draw_recipe(i % 5 + i / 5 * 10);
        Shortcut kept = compare_epochs(fixture_jpeg(&arena, &recipe));
        cr_assert_eq(kept.baseline.size, 0);
        with_points += kept.points.size > 0;
    }
    cr_assert_gt(with_points, 50);
}

Test(shortcuts, every_kind_of_progressive_file_is_rewritten_to_the_same_pixels) {
    for (int i = 0; i < 150; i++, arena_reset(&arena)) {
        JpegRecipe recipe = draw_recipe(i);
        recipe.progressive = true;
        cr_assert_gt(compare_epochs(fixture_jpeg(&arena, &recipe)).baseline.size, 0, "file %d", i);
    }
}

Test(shortcuts, a_read_without_one_rewrites_too) {
    for (int i = 0; i < 20; i++, arena_reset(&arena)) {
        JpegRecipe recipe = draw_recipe(i);
        recipe.progressive = true;
        recipe.arithmetic = i == 2;
        Bytes file = fixture_jpeg(&arena, &recipe);
        Error error;
        cr_assert(decoder_open(oracle, file, (Bytes){0}, &error));
        cr_assert(decoder_open(decoder, file, (Bytes){0}, &error));
        cr_assert(compare_region() && compare_region());
        cr_assert_eq(decoder_shortcut(decoder).baseline.size > 0, !recipe.arithmetic, "file %d", i);
    }
}

Test(shortcuts, a_file_whose_blocks_are_smoothed_is_not_rewritten) {
    JpegRecipe recipe = {120, 90, JCS_YCbCr, 2, 2, .progressive = true};
    Bytes file = fixture_jpeg(&arena, &recipe);
    size_t last_scan = fixture_find_marker(file, MARKER_SOS, true);
    file = fixture_splice(&arena, file, last_scan, file.size - 2 - last_scan, bytes_of_text(""));
    cr_assert_eq(compare_epochs(file).baseline.size, 0);
}

Test(shortcuts, damage_gives_the_same_pixels_or_error) {
    int rewritten = 0, count = 900;
    for (int i = 0; i < count; i++, arena_reset(&arena)) {
        JpegRecipe recipe = draw_recipe(i);
        recipe.width = recipe.width / 3 + 60;
        recipe.height = recipe.height / 3 + 40;
        recipe.progressive = i % 7 > 1;
        Bytes file = fixture_jpeg(&arena, &recipe);
        size_t at = random_between(&draws, (int)fixture_find_marker(file, MARKER_SOS, false),
                                   (int)file.size - 1);
        uint8_t byte = file.data[at] ^ 1 << random_between(&draws, 0, 7);
        file = fixture_splice(&arena, file, at, i % 11 ? 1 : file.size - at, (Bytes){&byte, 1});
        rewritten += compare_epochs(file).baseline.size > 0;
    }
    cr_assert(rewritten > 0 && rewritten < count / 2, "%d", rewritten);
}

/* The first scan's DC values are shifted up by 5 bits in place of 1. */
Test(shortcuts, values_that_baseline_cannot_hold_are_not_rewritten) {
    JpegRecipe recipe = {64, 64, JCS_GRAYSCALE, 1, 1, .progressive = true, .quality = 100};
    Bytes file = fixture_jpeg(&arena, &recipe);
    size_t shift = fixture_find_marker(file, MARKER_SOS, false) + 9;
    cr_assert_eq(file.data[shift], 1);
    file = fixture_splice(&arena, file, shift, 1, bytes_of_text("\5"));
    cr_assert_eq(compare_epochs(file).baseline.size, 0);
}
