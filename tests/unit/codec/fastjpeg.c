/* The fast path against libjpeg-turbo, at each SimdLevel that the machine has. */
#include "codec/fastjpeg/fastjpeg.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"
#include "decoder_fixtures.h"

static const JpegRecipe SAMPLINGS[] = {{.space = JCS_GRAYSCALE, .across = 1, .down = 1},
                                       {.space = JCS_YCbCr, .across = 1, .down = 1},
                                       {.space = JCS_YCbCr, .across = 2, .down = 1},
                                       {.space = JCS_YCbCr, .across = 2, .down = 2}};

static Arena arena;
static Random draws = {.key = 7};
static FastJpeg *decoders[SIMD_AVX512 + 1];
static Decoder *oracles[4]; /* by channels */

static void set_up(void) {
    if (machine_simd_level() < SIMD_AVX2)
        cr_skip_test("the fast path needs AVX2");
    for (SimdLevel level = SIMD_AVX2; level <= machine_simd_level(); level++)
        decoders[level] = fastjpeg_create(level);
    for (int channels = 1; channels <= 3; channels += 2)
        oracles[channels] =
            decoder_create(&(DecoderSettings){.channels = channels, .libjpeg_only = true});
}

TestSuite(fastjpeg, .init = set_up);

static int draw(int low, int high) {
    return random_between(&draws, low, high);
}

static JpegRecipe recipe_of(int sampling, int width, int height) {
    JpegRecipe recipe = SAMPLINGS[sampling % COUNT_OF(SAMPLINGS)];
    recipe.width = width;
    recipe.height = height;
    return recipe;
}

static Bytes entry_for(Bytes file) {
    Buffer entry = {0};
    fastjpeg_build_seek_entry(decoders[SIMD_AVX2], file, &entry);
    Bytes kept = {(uint8_t *)arena_text(&arena, buffer_bytes(&entry)), entry.size};
    buffer_free(&entry);
    return kept;
}

static Rect draw_region(const Image *whole, int number) {
    if (number == 0)
        return (Rect){0, 0, whole->width, whole->height};
    int left = draw(0, whole->width - 1), top = draw(0, whole->height - 1);
    int most = number % 3 == 0 ? 3 : INT16_MAX;
    int width = draw(1, whole->width - left), height = draw(1, whole->height - top);
    return (Rect){left, top, MIN(width, most), MIN(height, most)};
}

/* Asserts that whatever is decoded is right, and returns how many reads were declined. Some files
 * are read several times after one open. */
static int count_declined(Bytes file, Bytes entry, int regions) {
    int declined = 0;
    Image whole = {0};
    for (SimdLevel level = SIMD_AVX2; level <= machine_simd_level(); level++) {
        for (int i = 0; i < regions; i++) {
            FastJpegHeader header = {whole.width, whole.height, whole.channels};
            if (i % 4 < 2 && !fastjpeg_open(decoders[level], file, entry, &header))
                return regions;
            if (!whole.pixels)
                whole = fixture_decode(&arena, oracles[header.channels], file);
            Rect region = draw_region(&whole, i);
            Image pixels, wanted = image_region(&whole, region);
            if (!fastjpeg_read(decoders[level], region, &pixels))
                declined++;
            else if (header.width != whole.width || header.height != whole.height ||
                     image_distance(&pixels, &wanted) > 0)
                cr_assert_fail("%dx%d at %d,%d of %dx%d; %zu bytes, entry of %zu, level %d",
                               region.width, region.height, region.left, region.top, whole.width,
                               whole.height, file.size, entry.size, level);
        }
    }
    return declined;
}

/* Returns whether the file has an entry. */
static bool check_ordinary(Bytes file, int regions) {
    Bytes entry = entry_for(file);
    cr_assert_leq(entry.size, file.size / 25);
    cr_assert_eq(count_declined(file, (Bytes){0}, regions), 0);
    cr_assert_eq(count_declined(file, entry, regions), 0);
    arena_reset(&arena);
    return entry.size > 0;
}

static Bytes with_byte(Bytes file, size_t at, int value) {
    return fixture_splice(&arena, file, at, 1, (Bytes){&(uint8_t){value}, 1});
}

Test(fastjpeg, is_absent_without_avx2) {
    cr_assert_null(fastjpeg_create(SIMD_NONE));
}

Test(fastjpeg, decodes_every_small_size) {
    for (int sampling = 0; sampling < 4; sampling++) {
        for (int width = SAMPLINGS[sampling].across == 2 ? 5 : 1; width <= 35; width++) {
            JpegRecipe recipe = recipe_of(sampling, width, 1 + width * 11 % 35);
            recipe.own_tables = width % 3 == 0;
            check_ordinary(fixture_jpeg(&arena, &recipe), 6);
        }
    }
}

Test(fastjpeg, decodes_all_qualities_contents_and_restart_intervals) {
    static const int QUALITIES[] = {1, 30, 75, 95, 100};
    int with_entry = 0, count = 240;
    for (int i = 0; i < count; i++) {
        JpegRecipe recipe = recipe_of(i, draw(40, 420), draw(20, 260));
        recipe.quality = QUALITIES[i % COUNT_OF(QUALITIES)];
        recipe.content = (Content)(i % CONTENT_COUNT);
        recipe.own_tables = draw(0, 1);
        recipe.restart_interval = draw(0, 1) * draw(1, 1 << draw(0, 9));
        with_entry += check_ordinary(fixture_jpeg(&arena, &recipe), 8);
    }
    cr_assert_gt(with_entry, count / 3);
}

Test(fastjpeg, decodes_files_that_take_many_batches) {
    for (int i = 0; i < 4 * CONTENT_COUNT; i++) {
        JpegRecipe recipe = recipe_of(i, 1500, 900);
        recipe.content = (Content)(i % CONTENT_COUNT);
        recipe.quality = i % 2 ? 100 : 80;
        recipe.own_tables = i % 4 < 2;
        recipe.restart_interval = i % 5 == 0 ? 3000 : 0;
        check_ordinary(fixture_jpeg(&arena, &recipe), 4);
    }
}

Test(fastjpeg, decodes_mcus_that_are_longer_than_the_lanes_reach) {
    for (int side = 12; side <= 32; side++) {
        JpegRecipe recipe = recipe_of(3, side, 16);
        recipe.quality = 100;
        recipe.content = CONTENT_NOISE;
        check_ordinary(fixture_jpeg(&arena, &recipe), 6);
    }
}

Test(fastjpeg, declines_a_scan_with_bytes_too_many_or_too_few) {
    JpegRecipe recipe = recipe_of(1, 200, 120);
    Bytes file = fixture_jpeg(&arena, &recipe);
    Bytes wrong[] = {fixture_splice(&arena, file, file.size - 2, 0, bytes_of_text("spare")),
                     fixture_splice(&arena, file, file.size - 40, 38, (Bytes){0})};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cr_assert_gt(count_declined(wrong[i], (Bytes){0}, 1), 0);
        cr_assert_eq(entry_for(wrong[i]).size, 0);
    }
}

Test(fastjpeg, decodes_gray_that_claims_subsampling_and_ignores_a_trailer) {
    Bytes file = fixture_jpeg(&arena, &(JpegRecipe){70, 50, JCS_GRAYSCALE, .across = 2, .down = 2});
    check_ordinary(fixture_splice(&arena, file, file.size, 0, bytes_of_text("\xff\xd8more")), 8);
}

Test(fastjpeg, declines_other_kinds_of_file) {
    static const JpegRecipe OTHERS[] = {
        {64, 64, JCS_YCbCr, .across = 1, .down = 1, .progressive = true},
        {64, 64, JCS_YCbCr, .across = 1, .down = 1, .separate_scans = true},
        {64, 64, JCS_YCbCr, .across = 1, .down = 1, .arithmetic = true},
        {64, 64, JCS_YCbCr, .across = 1, .down = 2},
        {64, 64, JCS_YCbCr, .across = 4, .down = 1},
        {4, 64, JCS_YCbCr, .across = 2, .down = 2},
        {64, 64, JCS_RGB, .across = 1, .down = 1},
        {64, 64, JCS_YCCK, .across = 1, .down = 1},
    };
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        Bytes file = fixture_jpeg(&arena, &OTHERS[i]);
        cr_assert_not(fastjpeg_open(decoders[SIMD_AVX2], file, (Bytes){0}, &(FastJpegHeader){0}),
                      "file %zu", i);
        cr_assert_eq(entry_for(file).size, 0);
    }
}

Test(fastjpeg, declines_wrong_markers_at_once) {
    JpegRecipe recipe = recipe_of(3, 100, 100);
    recipe.restart_interval = 5;
    Bytes file = fixture_jpeg(&arena, &recipe);
    size_t restart = fixture_find_marker(file, MARKER_RST0 + 3, true);
    Bytes broken[] = {
        {file.data, file.size - 1},
        {file.data, file.size - 2},
        with_byte(file, restart + 1, MARKER_RST0 + 4),
        with_byte(file, restart + 1, MARKER_DQT),
        fixture_splice(&arena, file, restart, 2, (Bytes){0}),
        with_byte(file, fixture_find_marker(file, MARKER_SOF0, false) + 5, 0xf0), /* its height */
    };
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        cr_assert_not(
            fastjpeg_open(decoders[SIMD_AVX2], broken[i], (Bytes){0}, &(FastJpegHeader){0}),
            "file %zu", i);
}

Test(fastjpeg, damaged_files_are_declined_or_decoded_as_libjpeg_does) {
    int declined = 0, decoded = 0;
    for (int i = 0; i < 60; i++) {
        JpegRecipe recipe = recipe_of(i, draw(16, 150), draw(16, 100));
        recipe.quality = draw(20, 100);
        recipe.content = (Content)(i % CONTENT_COUNT);
        recipe.restart_interval = i % 5 == 0 ? draw(1, 20) : 0;
        Bytes file = fixture_jpeg(&arena, &recipe), entry = entry_for(file);
        int scan = (int)fixture_find_marker(file, MARKER_SOS, false);
        for (int k = 0; k < 30; k++) {
            int at = k % 2 ? draw(0, scan + 13) : draw(scan, (int)file.size - 1);
            Bytes damaged = with_byte(file, at, draw(0, 255));
            int count = count_declined(damaged, k % 3 ? entry_for(damaged) : entry, 3);
            declined += count > 0;
            decoded += count == 0;
        }
        arena_reset(&arena);
    }
    cr_assert(declined > 300 && decoded > 300, "%d declined, %d decoded", declined, decoded);
}

Test(fastjpeg, coefficients_that_overflow_are_declined_or_wrap_as_in_libjpeg) {
    int declined = 0, count = 120;
    for (int i = 0; i < count; i++) {
        JpegRecipe recipe = recipe_of(i, 48, 32);
        recipe.quality = 100;
        recipe.content = (Content)(i % CONTENT_COUNT);
        Bytes file = fixture_jpeg(&arena, &recipe);
        size_t quantiser = fixture_find_marker(file, MARKER_DQT, false) + 5;
        for (int k = i % 2; k < 64; k++)
            file = with_byte(file, quantiser + k, draw(0, 255 >> i % 5));
        declined += count_declined(file, (Bytes){0}, 2) > 0;
        arena_reset(&arena);
    }
    cr_assert(declined > 0 && declined < count, "%d declined", declined);
}

Test(fastjpeg, ignores_an_entry_that_is_damaged_cut_or_another_files) {
    JpegRecipe recipe = recipe_of(1, 200, 120);
    Bytes file = fixture_jpeg(&arena, &recipe), entry = entry_for(file);
    cr_assert_gt(entry.size, 0);
    for (size_t at = 0; at < entry.size; at += 3) {
        cr_assert_eq(count_declined(file, with_byte(entry, at, entry.data[at] ^ 1 << at % 8), 1),
                     0);
        cr_assert_eq(count_declined(file, (Bytes){entry.data, at}, 1), 0);
    }
    recipe.own_tables = true;
    cr_assert_eq(count_declined(fixture_jpeg(&arena, &recipe), entry, 4), 0);
}

/* With a hash that fits, an entry is believed: this also shows that entries are used at all. */
Test(fastjpeg, a_forged_entry_changes_pixels_but_reads_nothing_out_of_bounds) {
    JpegRecipe recipe = recipe_of(3, 300, 200);
    Bytes file = fixture_jpeg(&arena, &recipe), entry = entry_for(file);
    Image whole = fixture_decode(&arena, oracles[3], file), pixels;
    for (int i = 0; i < 50; i++) {
        uint8_t *forged = (uint8_t *)arena_text(&arena, entry);
        for (size_t at = 10; at < entry.size; at++)
            forged[at] = draw(0, 3) ? forged[at] : draw(0, 255);
        uint64_t hash = hash_bytes(forged + 8, entry.size - 8, hash_bytes(file.data, file.size, 0));
        memcpy(forged, &hash, sizeof hash);
        FastJpeg *decoder = decoders[machine_simd_level()];
        cr_assert(fastjpeg_open(decoder, file, (Bytes){forged, entry.size}, &(FastJpegHeader){0}));
        cr_assert_not(fastjpeg_read(decoder, draw_region(&whole, 0), &pixels) &&
                      image_distance(&pixels, &whole) == 0);
    }
    check_ordinary(file, 4);
}
