/* Whatever the fast JPEG path accepts must have libjpeg-turbo's pixels, with and without a seek
 * entry. The decoders last between inputs, since tables that are kept must do no harm either. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/random.h"
#include "codec/decoder.h"
#include "codec/fastjpeg/fastjpeg.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

static void compare_region(FastJpeg *fast, const Image *whole, Random *random) {
    Rect region = {0, 0, whole->width, whole->height};
    if (random_below(random, 2)) {
        region.left = (int)random_below(random, whole->width);
        region.top = (int)random_below(random, whole->height);
        region.width = 1 + (int)random_below(random, whole->width - region.left);
        region.height = 1 + (int)random_below(random, whole->height - region.top);
    }
    Image pixels, wanted = image_region(whole, region);
    if (!fastjpeg_read(fast, region, &pixels))
        return;
    for (int y = 0; y < region.height; y++)
        require(memcmp(image_row(&pixels, y), image_row(&wanted, y),
                       (size_t)region.width * whole->channels) == 0);
}

static void compare(FastJpeg *fast, Bytes file, Random *random) {
    static Decoder *oracles[4]; /* by channels */
    FastJpegHeader header;
    if (!fast || !fastjpeg_open(fast, file, (Bytes){0}, &header))
        return;
    Decoder **oracle = &oracles[header.channels];
    if (!*oracle)
        *oracle =
            decoder_create(&(DecoderSettings){.channels = header.channels, .libjpeg_only = true});
    Error error;
    Image whole;
    require(decoder_open(*oracle, file, (Bytes){0}, &error));
    const ImageFacts *facts = decoder_facts(*oracle);
    require(facts->width == header.width && facts->height == header.height);
    require(decoder_read(*oracle, (Rect){0, 0, header.width, header.height}, &whole, &error));
    compare_region(fast, &whole, random);
    compare_region(fast, &whole, random);

    Buffer entry = {0};
    fastjpeg_build_seek_entry(fast, file, &entry);
    if (entry.size > 0) {
        require(fastjpeg_open(fast, file, buffer_bytes(&entry), &header));
        compare_region(fast, &whole, random);
    }
    buffer_free(&entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FastJpeg *decoders[SIMD_AVX512 + 1];
    Random random = {.key = hash_bytes(data, size, 0)};
    SimdLevel level = SIMD_AVX2 + random_below(&random, 2);
    level = MIN(level, machine_simd_level());
    if (!decoders[level])
        decoders[level] = fastjpeg_create(level);
    /* An allocation of its own, so that reading past the slack is noticed. */
    uint8_t *file = calloc(1, size + ARENA_SLACK);
    require(file);
    memcpy(file, data, size);
    compare(decoders[level], (Bytes){file, size}, &random);
    free(file);
    return 0;
}
