/* Whole images are compared with Pillow's in tests/python/test_images.py. Here regions, paths and
 * faults are compared with the whole. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "codec/encode.h"
#include "decoder_fixtures.h"

static Arena arena;
static Decoder *decoders[2]; /* libjpeg alone, and with the fast path */

static void set_up(void) {
    for (int i = 0; i < 2; i++)
        decoders[i] = decoder_create(&(DecoderSettings){
            .channels = 3, .apply_exif = true, .libjpeg_only = !i, .simd = machine_simd_level()});
}

static void tear_down(void) {
    for (int i = 0; i < 2; i++)
        decoder_destroy(decoders[i]);
    arena_free(&arena);
}

TestSuite(decoder, .init = set_up, .fini = tear_down);

static Bytes plain_jpeg(bool progressive) {
    return fixture_jpeg(&arena, &(JpegRecipe){90, 70, JCS_YCbCr, 2, 2, .progressive = progressive});
}

static Bytes cut(Bytes file, size_t size, const char *ending) {
    return fixture_splice(&arena, file, size, file.size - size, bytes_of_text(ending));
}

static void check_every_path_and_region(Bytes file) {
    Image whole = fixture_decode(&arena, decoders[0], file);
    for (int i = 0; i < 2; i++)
        fixture_check_regions(decoders[i], file, &whole);
}

/* Even the first pixel alone must not be readable. */
static void expect_bad(Bytes file, const char *cause) {
    for (int i = 0; i < 2; i++) {
        Error error = {0};
        Image pixels;
        bool ok = decoder_open(decoders[i], file, (Bytes){0}, &error) &&
                  decoder_read(decoders[i], (Rect){0, 0, 1, 1}, &pixels, &error);
        if (ok || error.kind != ERROR_DATA || !strstr(error.message, cause))
            cr_assert_fail("%zu bytes: \"%s\" lacks \"%s\"", file.size, error.message, cause);
    }
}

Test(decoder, regions_equal_the_whole_for_every_sampling) {
    static const int sides[][2] = {{83, 70}, {64, 48}, {17, 33}, {5, 9}, {2, 2}};
    for (int across = 1; across <= 4; across++)
        for (int down = 1; down <= 4 && across * down <= 8; down++)
            for (size_t i = 0; i < 3 * COUNT_OF(sides); i++)
                check_every_path_and_region(
                    fixture_jpeg(&arena, &(JpegRecipe){sides[i / 3][0], sides[i / 3][1], JCS_YCbCr,
                                                       across, down, .progressive = i % 3 == 1,
                                                       .separate_scans = i % 3 == 2}));
}

Test(decoder, regions_equal_the_whole_for_every_colour_space_and_coding) {
    static const J_COLOR_SPACE spaces[] = {JCS_GRAYSCALE, JCS_YCbCr, JCS_RGB, JCS_CMYK, JCS_YCCK};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        for (int k = 0; k < 8; k++)
            check_every_path_and_region(fixture_jpeg(
                &arena, &(JpegRecipe){75, 52, spaces[i], 1 + k % 2, 1 + k % 2, .arithmetic = k & 2,
                                      .restart_interval = k & 4 ? 3 : 0}));
}

Test(decoder, regions_equal_the_whole_where_later_scans_are_left_out) {
    Bytes file = plain_jpeg(true);
    for (int scans = 0; scans < 9; scans++) {
        file = cut(file, fixture_find_marker(file, MARKER_SOS, true), "\xff\xd9");
        check_every_path_and_region(file);
    }
}

Test(decoder, damaged_data_gives_the_same_pixels_in_every_region_and_a_warning) {
    for (int interval = 0; interval < 2; interval++) {
        Bytes file = fixture_jpeg(
            &arena, &(JpegRecipe){90, 70, JCS_YCbCr, 2, 2, .restart_interval = 4 * interval});
        Bytes holed = fixture_splice(&arena, file, file.size / 2, file.size / 4, (Bytes){0});
        check_every_path_and_region(holed);
        for (int i = 0; i < 2; i++) {
            fixture_decode(&arena, decoders[i], holed);
            cr_assert_not_null(decoder_warning(decoders[i]));
            fixture_decode(&arena, decoders[i], file);
            cr_assert_null(decoder_warning(decoders[i]));
        }
    }
}

Test(decoder, a_truncated_jpeg_is_bad_whatever_the_region) {
    for (int progressive = 0; progressive < 2; progressive++) {
        Bytes file = plain_jpeg(progressive);
        for (size_t size = 3; size < file.size - 2; size += 1 + size / 300)
            expect_bad(cut(file, size, ""), "truncated JPEG");
    }
}

Test(decoder, a_bad_marker_late_in_the_scan_is_bad_whatever_the_region) {
    Bytes file = plain_jpeg(false);
    expect_bad(fixture_splice(&arena, file, file.size - 40, 0, bytes_of_text("\xff\xd8")),
               "two SOI");
}

Test(decoder, a_file_never_borrows_the_tables_of_the_one_before) {
    Bytes file = plain_jpeg(false);
    Image wanted = fixture_decode(&arena, decoders[0], file);
    size_t tables = fixture_find_marker(file, MARKER_DHT, false);
    Bytes motion_jpeg = fixture_splice(
        &arena, file, tables, fixture_find_marker(file, MARKER_SOS, false) - tables, (Bytes){0});
    Bytes other = fixture_jpeg(&arena, &(JpegRecipe){9, 9, JCS_YCbCr, 1, 1, .own_tables = true});
    for (int i = 0; i < 2; i++) {
        fixture_decode(&arena, decoders[i], other);
        Image pixels = fixture_decode(&arena, decoders[i], motion_jpeg);
        cr_assert_eq(image_distance(&pixels, &wanted), 0);
    }
    tables = fixture_find_marker(file, MARKER_DQT, false);
    expect_bad(fixture_splice(&arena, file, tables,
                              fixture_find_marker(file, MARKER_SOF0, false) - tables, (Bytes){0}),
               "Quantization table");
}

Test(decoder, scans_and_pixels_are_limited) {
    Bytes file = plain_jpeg(true);
    size_t start = fixture_find_marker(file, MARKER_SOS, true);
    Bytes scan = {file.data + start, 2 + load_be16(file.data + start + 2)};
    for (int i = 0; i < LIMIT_PROGRESSIVE_SCANS; i++)
        file = fixture_splice(&arena, file, start, 0, scan);
    expect_bad(file, "over 500 scans");

    file = plain_jpeg(false);
    size_t sides = fixture_find_marker(file, MARKER_SOF0, false) + 5;
    expect_bad(fixture_splice(&arena, file, sides, 4, bytes_of_text("\xf0\xf0\xf0\xf0")),
               "61680x61680 pixels are over the limit");
}

Test(decoder, regions_equal_the_whole_in_every_orientation) {
    uint8_t exif[] = "\xff\xe1\0\x1e"
                     "Exif\0\0MM\0*\0\0\0\x08"
                     "\0\1\x01\x12\0\3\0\0\0\1\0?\0\0";
    for (int orientation = 1; orientation <= 8; orientation++) {
        exif[sizeof exif - 4] = (uint8_t)orientation;
        Bytes file =
            fixture_splice(&arena, plain_jpeg(false), 2, 0, (Bytes){exif, sizeof exif - 1});
        check_every_path_and_region(file);
        cr_assert_eq(decoder_facts(decoders[1])->orientation, orientation);
        cr_assert_eq(decoder_facts(decoders[1])->width, orientation < 5 ? 90 : 70);
    }
}

Test(decoder, decoded_pixels_are_served_in_the_channels_asked_for) {
    Image gray = fixture_picture(&arena, 9, 7, 1);
    decoder_open_pixels(decoders[0], &gray);
    Image pixels;
    cr_assert(decoder_read(decoders[0], (Rect){2, 3, 4, 2}, &pixels, &(Error){0}));
    cr_assert_eq(pixels.channels, 3);
    for (int i = 0; i < 12; i++)
        cr_assert_eq(image_row(&pixels, 1)[i], image_row(&gray, 4)[2 + i / 3]);
}

Test(decoder, shrinks_only_when_allowed_and_as_far_as_there_is_room) {
    static const int divisors[] = {1, 1, 2, 2, 4, 4, 4, 4, 8};
    Bytes file = fixture_jpeg(&arena, &(JpegRecipe){333, 171, JCS_YCbCr, .across = 2, .down = 2});
    Decoder *shrinking = decoder_create(
        &(DecoderSettings){.channels = 3, .allow_shrink = true, .simd = machine_simd_level()});
    for (int i = 0; i < 2 * 17; i++) {
        int room = i / 2;
        Decoder *decoder = i % 2 ? shrinking : decoders[1];
        int divisor = i % 2 ? divisors[MIN(room, 8)] : 1;
        Error error;
        ShrunkImage shrunk;
        cr_assert(decoder_open(decoder, file, (Bytes){0}, &error));
        cr_assert(decoder_read_shrunk(decoder, (Rect){13, 11, 320, 160}, room, &shrunk, &error));
        cr_assert_eq(shrunk.divisor, divisor);
        cr_assert_eq(shrunk.left, 13 / divisor * divisor);
        cr_assert_eq(shrunk.top, 11 / divisor * divisor);
        cr_assert_eq(shrunk.pixels.width, 320 / divisor + (divisor > 1));
        cr_assert_eq(shrunk.pixels.height, 160 / divisor + (divisor > 1));
    }
    decoder_destroy(shrinking);
}

Test(decoder, what_is_encoded_comes_back) {
    for (int channels = 1; channels <= 3; channels += 2) {
        Decoder *decoder = decoder_create(&(DecoderSettings){.channels = channels});
        Image large = fixture_picture(&arena, 500, 400, channels);
        Image picture = image_region(&large, (Rect){3, 5, 450, 380});
        Buffer out = {0};
        Error error;
        cr_assert(encode_png(&picture, &out, &error));
        size_t png_size = out.size;
        cr_assert(encode_jpeg(&picture, 98, &out, &error));
        buffer_reserve(&out, out.size + ARENA_SLACK);

        Image pixels = fixture_decode(&arena, decoder, (Bytes){out.data, png_size});
        cr_assert_eq(image_distance(&pixels, &picture), 0);
        pixels = fixture_decode(&arena, decoder, (Bytes){out.data + png_size, out.size - png_size});
        long difference = 0;
        for (int y = 0; y < pixels.height; y++)
            for (int i = 0; i < pixels.stride; i++)
                difference += abs(image_row(&pixels, y)[i] - image_row(&picture, y)[i]);
        cr_assert_lt(difference, 5 * pixels.stride * pixels.height);
        buffer_free(&out);
        decoder_destroy(decoder);
    }
}

Test(decoder, an_image_too_wide_for_jpeg_is_an_error_that_leaves_no_bytes) {
    Image wide = fixture_picture(&arena, 70000, 1, 1);
    Buffer out = {0};
    Error error;
    cr_assert_not(encode_jpeg(&wide, 90, &out, &error));
    cr_assert_not_null(strstr(error.message, "65500"));
    cr_assert_eq(out.size, 0);
    buffer_free(&out);
}
