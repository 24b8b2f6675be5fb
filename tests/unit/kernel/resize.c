#include <criterion/criterion.h>
#include <math.h>

#include "kernel/half.h"
#include "kernel/image_store.h"
#include "kernel/resize.h"
#include "support/pictures.h"

static Store random_store(Random *random) {
    Store store = {.dtype = random_between(random, DTYPE_U8, DTYPE_BF16)};
    store.layout = random_below(random, 2);
    store.flip_x = random_below(random, 2);
    store.flip_y = random_below(random, 2);
    store.is_final = random_below(random, 4);
    for (int c = 0; c < 3; c++) {
        store.scale[c] = (float)random_uniform(random, -0.1, 0.1);
        store.bias[c] = (float)random_uniform(random, -3, 3);
    }
    return store;
}

static size_t stored_size(const Store *store, int width, int height, int channels) {
    return dtype_size(store->dtype) * width * height * channels;
}

/* Whether the destination holds what store.h promises for `image`, and nothing beside it. */
static bool holds(const Store *store, const Image *image) {
    int width = image->width, height = image->height, channels = image->channels;
    for (int i = 0; i < width * height * channels; i++) {
        int c = i % channels, x = i / channels % width, y = i / channels / width;
        const uint8_t *row = image_row(image, store->flip_y ? height - 1 - y : y);
        uint8_t byte = row[(store->flip_x ? width - 1 - x : x) * channels + c];
        float value = fmaf(byte, store->scale[c], store->bias[c]);
        uint16_t f16 = f16_from_float(value), bf16 = bf16_from_float(value);
        const void *expected[] = {
            [DTYPE_U8] = &byte, [DTYPE_F32] = &value, [DTYPE_F16] = &f16, [DTYPE_BF16] = &bf16};
        size_t at = store->layout == LAYOUT_NHWC ? i : (c * height + y) * width + x;
        size_t size = dtype_size(store->dtype);
        if (memcmp((uint8_t *)store->destination + at * size, expected[store->dtype], size) != 0)
            return false;
    }
    return guards_hold(store->destination, stored_size(store, width, height, channels));
}

static Resize whole_resize(const Image *source, int width, int height, Filter filter) {
    return (Resize){source->width, source->height,        width,
                    height,        {0, 0, width, height}, .filter = filter};
}

static void resize_from(SimdLevel simd, const Resize *resize, const Image *source,
                        const Store *store, Arena *arena) {
    Image view = image_region(source, resize_source_region(resize));
    Image region = copy_of(&view, arena); /* so that pixels outside it can't help */
    resize_store(simd, resize, &region, store, arena);
}

static Image resized(SimdLevel simd, const Image *source, int width, int height, Filter filter,
                     Arena *arena) {
    Image target = image_alloc(arena, width, height, source->channels);
    Resize resize = whole_resize(source, width, height, filter);
    Store store = store_into(&target);
    resize_from(simd, &resize, source, &store, arena);
    return target;
}

/* Every level, in a random form, against the same window of plain C's whole image. */
static void check_window(Random *random, const Image *source, const Resize *resize, Arena *arena) {
    Image whole = resized(SIMD_NONE, source, resize->width, resize->height, resize->filter, arena);
    Image window = image_region(&whole, resize->window);
    Store store = random_store(random);
    size_t size = stored_size(&store, window.width, window.height, window.channels);
    size_t offset = random_below(random, 4) ? 0 : dtype_size(store.dtype);
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        store.destination = guarded_bytes(size, offset, arena);
        resize_from(simd, resize, source, &store, arena);
        cr_assert(holds(&store, &window), "level %d, filter %d, %dx%dx%d to %dx%d", simd,
                  resize->filter, source->width, source->height, source->channels, resize->width,
                  resize->height);
    }
}

Test(resize, any_window_in_any_form_is_the_same_at_every_level) {
    Random random = {1, 0};
    Arena arena = {0};
    for (int i = 0; i < 1500; i++, arena_reset(&arena)) {
        Image source = any_image(&random, 300, &arena);
        int width = i % 13 ? random_size(&random, 150) : source.width;
        int height = i % 11 ? random_size(&random, 150) : source.height;
        Resize resize = whole_resize(&source, width, height, i % (FILTER_HAMMING + 1));
        resize.window.width = random_between(&random, 1, width);
        resize.window.height = random_between(&random, 1, height);
        resize.window.left = random_between(&random, 0, width - resize.window.width);
        resize.window.top = random_between(&random, 0, height - resize.window.height);
        check_window(&random, &source, &resize, &arena);
    }
    arena_free(&arena);
}

Test(resize, images_large_enough_to_stream_are_the_same_at_every_level) {
    Random random = {2, 0};
    Arena arena = {0};
    for (int i = 0; i < 120; i++, arena_reset(&arena)) {
        int width = random_between(&random, 60, 700), height = random_between(&random, 40, 300);
        Image source = random_image(&random, width, height, i % 5 ? 3 : 1, &arena);
        Resize resize = whole_resize(&source, i % 3 ? 160 : 176, 110, FILTER_BILINEAR + i % 2);
        check_window(&random, &source, &resize, &arena);
    }
    arena_free(&arena);
}

Test(resize, flat_images_stay_flat_at_extreme_ratios) {
    static const int SIZES[][4] = {
        {1, 1, 300, 200}, {9000, 2, 1, 7}, {2, 9000, 7, 1}, {4001, 3, 17, 500}, {3, 2, 2, 3}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++, arena_reset(&arena)) {
        Image source = image_alloc(&arena, SIZES[i][0], SIZES[i][1], 3);
        Image flat = image_alloc(&arena, SIZES[i][2], SIZES[i][3], 3);
        memset(source.pixels, 201, source.stride * source.height);
        memset(flat.pixels, 201, flat.stride * flat.height);
        for (Filter filter = 0; filter <= FILTER_HAMMING; filter++) {
            Image target =
                resized(machine_simd_level(), &source, flat.width, flat.height, filter, &arena);
            cr_assert_eq(image_distance(&target, &flat), 0, "case %zu, filter %d", i, filter);
        }
    }
    arena_free(&arena);
}

Test(resize, each_filter_gives_pillows_values) {
    static const uint8_t ROW[] = {0, 255, 255, 10, 90, 200, 33};
    static const uint8_t EXPECTED[][5] = {
        [FILTER_NEAREST] = {0, 255, 10, 90, 33},   [FILTER_BILINEAR] = {85, 255, 69, 139, 89},
        [FILTER_BICUBIC] = {74, 255, 51, 140, 88}, [FILTER_LANCZOS] = {71, 255, 39, 142, 92},
        [FILTER_BOX] = {0, 255, 10, 145, 33},      [FILTER_HAMMING] = {52, 255, 34, 133, 67},
    };
    Arena arena = {0};
    Image row = gray_image(7, 1, ROW, &arena), column = gray_image(1, 7, ROW, &arena);
    for (Filter filter = 0; filter <= FILTER_HAMMING; filter++) {
        cr_expect_arr_eq(resized(SIMD_NONE, &row, 5, 1, filter, &arena).pixels, EXPECTED[filter],
                         5);
        cr_expect_arr_eq(resized(SIMD_NONE, &column, 1, 5, filter, &arena).pixels, EXPECTED[filter],
                         5);
    }
    arena_free(&arena);
}

Test(store, any_image_in_any_form_is_right_at_every_level) {
    Random random = {3, 0};
    Arena arena = {0};
    for (int i = 0; i < 1000; i++, arena_reset(&arena)) {
        Image image =
            i % 25 ? any_image(&random, 130, &arena)
                   : random_image(&random, i % 2 ? 2080 : 96, 20 + 100 * (1 - i % 2), 3, &arena);
        Store store = random_store(&random);
        size_t size = stored_size(&store, image.width, image.height, image.channels);
        for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
            store.destination = guarded_bytes(size, 0, &arena);
            image_store(simd, &image, &store, &arena);
            cr_assert(holds(&store, &image), "level %d, case %d", simd, i);
        }
    }
    arena_free(&arena);
}

Test(store, scaling_alone_divides_exactly) {
    Arena arena = {0};
    Image ramp = image_alloc(&arena, 256, 1, 1);
    for (int i = 0; i < 256; i++)
        ramp.pixels[i] = i;
    for (SimdLevel simd = SIMD_NONE; simd <= machine_simd_level(); simd++) {
        float values[256];
        Store store = {.destination = values, .dtype = DTYPE_F32, .scale = {1.0F / 255}};
        image_store(simd, &ramp, &store, &arena);
        for (int i = 0; i < 256; i++)
            cr_assert_eq(values[i], (float)i / 255);
    }
    arena_free(&arena);
}

Test(store, half_floats_round_to_even_and_overflow_to_infinity) {
    static const struct {
        float value;
        uint16_t f16, bf16;
    } CASES[] = {
        {1, 0x3c00, 0x3f80},          {-0.0F, 0x8000, 0x8000},      {0x1.002p0F, 0x3c00, 0x3f80},
        {0x1.006p0F, 0x3c02, 0x3f80}, {0x1.01p0F, 0x3c04, 0x3f80},  {0x1.03p0F, 0x3c0c, 0x3f82},
        {65519, 0x7bff, 0x4780},      {-65520, 0xfc00, 0xc780},     {1e30F, 0x7c00, 0x714a},
        {0x1p-25F, 0x0000, 0x3300},   {0x1.8p-24F, 0x0002, 0x33c0}, {0x1.ffep-15F, 0x0400, 0x3880},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        cr_expect_eq(f16_from_float(CASES[i].value), CASES[i].f16, "case %zu", i);
        cr_expect_eq(bf16_from_float(CASES[i].value), CASES[i].bf16, "case %zu", i);
    }
}

/* A ramp survives averaging and filtering, so any difference is a shift. Here it has 3 levels a
 * pixel, and the shrunk image starts up to 3 pixels before the full one. */
Test(resize, a_shrunk_source_keeps_its_place_to_a_fraction_of_a_pixel) {
    enum { DIVISOR = 4, SIDE = 18, WINDOW = 7 };
    Arena arena = {0};
    Image ramp = image_alloc(&arena, SIDE, SIDE, 1), out = image_alloc(&arena, WINDOW, WINDOW, 1);
    Resize resize = {64, 64, 11, 11, {2, 2, WINDOW, WINDOW}, .filter = FILTER_BILINEAR};
    Store store = store_into(&out);
    for (int down = 0; down < 2; down++) {
        for (int i = 0; i < SIDE * SIDE; i++)
            ramp.pixels[i] = (uint8_t)(3 * DIVISOR * ((down ? i / SIDE : i % SIDE) + 0.5));
        for (int lead = 0; lead < DIVISOR; lead++) {
            ShrunkImage shrunk = {ramp, DIVISOR, down ? 0 : -lead, down ? -lead : 0};
            resize_store_shrunk(machine_simd_level(), &resize, &shrunk, &store, &arena);
            for (int i = 0; i < WINDOW * WINDOW; i++) {
                double centre = (2 + (down ? i / WINDOW : i % WINDOW) + 0.5) * 64 / 11;
                cr_assert_leq(fabs(out.pixels[i] - 3 * (centre + lead)), 1.4);
            }
        }
    }
    arena_free(&arena);
}
