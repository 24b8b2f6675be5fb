#include "decoder_fixtures.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

Image fixture_picture(Arena *arena, int width, int height, int channels) {
    Image image = image_alloc(arena, width, height, channels);
    Random random = {.key = 1};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < channels; c++)
                image_row(&image, y)[x * channels + c] =
                    (uint8_t)(118 + 100 * sin((x * (c + 1) + y * (3 - c)) / 23.0) +
                              random_uniform(&random, 0, 20));
    return image;
}

static void change_content(const Image *picture, Content content) {
    Random random = {.key = 2};
    for (int y = 0; y < picture->height; y++) {
        for (int at = 0; at < picture->stride; at++) {
            bool is_border = abs(2 * y - picture->height) > picture->height / 2 ||
                             labs(2 * at - picture->stride) > picture->stride / 2;
            if (content == CONTENT_NOISE)
                image_row(picture, y)[at] = random_below(&random, 2) * 255;
            else if (content == CONTENT_FLAT_BORDER && is_border)
                image_row(picture, y)[at] = 255;
        }
    }
}

/* One more bit of a component's AC values up to `last`, in bands that end anywhere. */
static jpeg_scan_info *draw_bands(jpeg_scan_info *scan, jpeg_scan_info model, int last,
                                  Random *random) {
    for (int first = 1; first <= last; first = scan++->Se + 1) {
        *scan = model;
        scan->Ss = first;
        scan->Se = random_below(random, 2) ? last : random_between(random, first, last);
    }
    return scan;
}

/* Values come in up to four parts. High frequencies may lack their last bit. */
static void draw_script(j_compress_ptr jpeg, int seed, Arena *arena) {
    Random random = {.key = seed};
    int count = jpeg->num_components, top = random_between(&random, 0, 3);
    jpeg_scan_info *scan = arena_calloc(arena, 4 * count * DCTSIZE2, sizeof *scan);
    jpeg->scan_info = scan;
    for (int bit = top; bit >= 0; bit--) {
        jpeg_scan_info model = {1, .Ah = bit == top ? 0 : bit + 1, .Al = bit};
        for (int c = 0; c < count; scan++) {
            *scan = model;
            scan->comps_in_scan = random_between(&random, 1, count - c);
            for (int i = 0; i < scan->comps_in_scan; i++)
                scan->component_index[i] = c++;
        }
        for (int c = count - 1; c >= 0; c--) {
            bool lacks = bit == 0 && random_below(&random, 4) == 0;
            model.component_index[0] = c;
            scan = draw_bands(scan, model, lacks ? random_between(&random, 9, 62) : 63, &random);
        }
    }
    jpeg->num_scans = (int)(scan - jpeg->scan_info);
}

static void follow_recipe(j_compress_ptr jpeg, const JpegRecipe *recipe, Arena *arena) {
    jpeg_set_defaults(jpeg);
    jpeg_set_colorspace(jpeg, recipe->space);
    jpeg_set_quality(jpeg, recipe->quality ? recipe->quality : 90, TRUE);
    jpeg_scan_info *scans = arena_calloc(arena, jpeg->num_components, sizeof *scans);
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg->comp_info[c].h_samp_factor = c ? 1 : recipe->across;
        jpeg->comp_info[c].v_samp_factor = c ? 1 : recipe->down;
        scans[c] = (jpeg_scan_info){1, {c}, .Se = DCTSIZE2 - 1};
    }
    if (recipe->separate_scans) {
        jpeg->scan_info = scans;
        jpeg->num_scans = jpeg->num_components;
    }
    if (recipe->progressive && recipe->script)
        draw_script(jpeg, recipe->script, arena);
    else if (recipe->progressive)
        jpeg_simple_progression(jpeg);
    jpeg->arith_code = recipe->arithmetic;
    jpeg->optimize_coding = recipe->own_tables;
    jpeg->restart_interval = recipe->restart_interval;
}

Bytes fixture_jpeg(Arena *arena, const JpegRecipe *recipe) {
    bool has_inks = recipe->space == JCS_CMYK || recipe->space == JCS_YCCK;
    int channels = has_inks ? 4 : recipe->space == JCS_GRAYSCALE ? 1 : 3;
    Image picture = fixture_picture(arena, recipe->width, recipe->height, channels);
    change_content(&picture, recipe->content);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    uint8_t *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = picture.width;
    jpeg.image_height = picture.height;
    jpeg.input_components = channels;
    jpeg.in_color_space = has_inks ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    follow_recipe(&jpeg, recipe, arena);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < picture.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image_row(&picture, y)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    Bytes file = {(uint8_t *)arena_text(arena, (Bytes){data, size}), size};
    free(data);
    return file;
}

Bytes fixture_splice(Arena *arena, Bytes file, size_t at, size_t removed, Bytes inserted) {
    size_t size = file.size - removed + inserted.size;
    uint8_t *data = arena_alloc(arena, size);
    memcpy(data, file.data, at);
    if (inserted.size)
        memcpy(data + at, inserted.data, inserted.size);
    memcpy(data + at + inserted.size, file.data + at + removed, file.size - at - removed);
    return (Bytes){data, size};
}

size_t fixture_find_marker(Bytes jpeg, int marker, bool last) {
    size_t found = 0;
    for (size_t at = 0; at + 1 < jpeg.size && (last || !found); at++)
        if (jpeg.data[at] == 0xff && jpeg.data[at + 1] == marker)
            found = at;
    cr_assert(found, "no marker %x", marker);
    return found;
}

Image fixture_decode(Arena *arena, Decoder *decoder, Bytes file) {
    Error error;
    Image pixels;
    cr_assert(decoder_open(decoder, file, (Bytes){0}, &error), "%s", error.message);
    cr_assert(decoder_read_whole(decoder, &pixels, &error), "%s", error.message);
    return copy_of(&pixels, arena);
}

static void draw_span(Random *random, int side, int *start, int *length) {
    *length = 1 + (int)random_below(random, random_below(random, 2) ? side : MIN(side, 3));
    int room = side - *length;
    int place = (int)random_below(random, 5);
    *start = place == 0 ? 0 : place == 1 ? room : (int)random_below(random, room + 1);
}

Rect fixture_region(Random *random, const Image *whole) {
    Rect region;
    draw_span(random, whole->width, &region.left, &region.width);
    draw_span(random, whole->height, &region.top, &region.height);
    return region;
}

void fixture_check_regions(Decoder *decoder, Bytes file, const Image *whole) {
    Random random = {.key = file.size};
    for (int i = 0; i < 80; i++) {
        Rect region = fixture_region(&random, whole);
        Image wanted = image_region(whole, region);
        Error error = {0};
        Image pixels;
        bool is_second_read = i % 4 == 3;
        if (!(is_second_read || decoder_open(decoder, file, (Bytes){0}, &error)) ||
            !decoder_read(decoder, region, &pixels, &error) || image_distance(&pixels, &wanted) > 0)
            cr_assert_fail("%dx%d at %d,%d of %dx%d, in a file of %zu bytes %s", region.width,
                           region.height, region.left, region.top, whole->width, whole->height,
                           file.size, error.message);
    }
}
