/* Any bytes as an image. Beside memory errors, it looks for a region, or a path, whose pixels or
 * verdict differ from those of the whole image through the libraries alone. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"
#include "codec/decoder.h"

enum { MOST_PIXELS = 1 << 18 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

static void require_equal(const Image *a, const Image *b) {
    require(a->width == b->width && a->height == b->height && a->channels == b->channels &&
            a->dtype == b->dtype);
    for (int y = 0; y < a->height; y++)
        require(memcmp(image_row(a, y), image_row(b, y), a->width * image_pixel_size(a)) == 0);
}

static Rect draw_region(Random *random, const ImageFacts *facts) {
    int left = (int)random_below(random, facts->width);
    int top = (int)random_below(random, facts->height);
    return (Rect){left, top, 1 + (int)random_below(random, facts->width - left),
                  1 + (int)random_below(random, facts->height - top)};
}

static void compare(Decoder *plain, Decoder *usual, bool is_stored, Bytes file, Random *random) {
    Error error;
    bool opens = decoder_open(plain, file, (Bytes){0}, &error);
    require(decoder_open(usual, file, (Bytes){0}, &error) == opens);
    const ImageFacts *facts = decoder_facts(plain);
    if (!opens || (int64_t)facts->width * facts->height > MOST_PIXELS)
        return;
    Image whole;
    bool is_good = decoder_read_whole(plain, &whole, &error);
    Rect region = draw_region(random, facts);
    Image part;
    bool is_part_good = decoder_read(usual, region, &part, &error);
    require(is_part_good == is_good ||
            (is_part_good && is_stored && !strcmp(facts->codec, "tiff")));
    if (!is_good)
        return;
    require(whole.channels == facts->channels && whole.dtype == facts->dtype);
    Image wanted = image_region(&whole, region);
    require_equal(&part, &wanted);

    int room = (int)random_below(random, 12);
    ShrunkImage shrunk[2];
    require(decoder_read_shrunk(plain, region, room, &shrunk[0], &error));
    require(decoder_read_shrunk(usual, region, room, &shrunk[1], &error));
    require_equal(&shrunk[0].pixels, &shrunk[1].pixels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const PixelMode MODES[] = {PIXELS_PHOTO, PIXELS_PHOTO, PIXELS_INDICES, PIXELS_STORED};
    Random random = {.key = hash_bytes(data, size, 0)};
    DecoderSettings settings = {.channels = random_below(&random, 4) ? 3 : 1,
                                .apply_exif = true,
                                .band_place = (BandPlace)random_below(&random, BANDS_LAST + 1),
                                .libjpeg_only = true,
                                .allow_shrink = true,
                                .mode = MODES[random_below(&random, COUNT_OF(MODES))],
                                .simd = machine_simd_level()};
    Decoder *plain = decoder_create(&settings);
    settings.libjpeg_only = random_below(&random, 2);
    Decoder *usual = decoder_create(&settings);
    Arena arena = {0};
    compare(plain, usual, settings.mode == PIXELS_STORED,
            (Bytes){(uint8_t *)arena_text(&arena, (Bytes){data, size}), size}, &random);
    arena_free(&arena);
    decoder_destroy(usual);
    decoder_destroy(plain);
    return 0;
}
