/* decode MODE FILE...: for each file a line of facts, or of "bad" and the message, then the pixels.
 * It fails if regions, or the same pixels served again, differ from the whole. */
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "codec/decoder.h"

static Buffer load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        abort();
    Buffer bytes = {0};
    for (size_t got = 1; got; bytes.size += got) {
        buffer_reserve(&bytes, bytes.size + BUFSIZ + ARENA_SLACK);
        got = fread(bytes.data + bytes.size, 1, BUFSIZ, file);
    }
    fclose(file);
    return bytes;
}

static void require_region(Decoder *decoder, const Image *whole, Rect region) {
    Image part, wanted = image_region(whole, region);
    const ImageFacts *facts = decoder_facts(decoder);
    bool ok = decoder_read(decoder, region, &part, &(Error){0}) && part.dtype == whole->dtype &&
              part.channels == whole->channels && facts->dtype == whole->dtype &&
              facts->channels == whole->channels;
    for (int y = 0; ok && y < region.height; y++)
        ok = memcmp(image_row(&part, y), image_row(&wanted, y),
                    region.width * image_pixel_size(whole)) == 0;
    if (!ok)
        abort();
}

static void require_regions(Decoder *decoder, const Image *whole) {
    int width = whole->width, height = whole->height;
    require_region(decoder, whole,
                   (Rect){width / 3, height / 4, (width + 1) / 2, (height + 2) / 3});
    require_region(decoder, whole, (Rect){width - 1, 0, 1, height});
}

static void show(Decoder *decoder, Decoder *second, Bytes file) {
    Error error;
    Image whole;
    if (!decoder_open(decoder, file, (Bytes){0}, &error) ||
        !decoder_read_whole(decoder, &whole, &error)) {
        printf("bad %s\n", error.message);
        return;
    }
    const ImageFacts *facts = decoder_facts(decoder);
    printf("%s %d %d %d %s\n", dtype_name(facts->dtype), facts->height, facts->width,
           facts->channels, facts->loss ? facts->loss : "");
    for (int y = 0; y < whole.height; y++)
        fwrite(image_row(&whole, y), image_pixel_size(&whole), whole.width, stdout);
    if (!decoder_open(second, file, (Bytes){0}, &error))
        abort();
    require_regions(second, &whole);
    decoder_open_pixels(second, &whole);
    require_regions(second, &whole);
}

int main(int count, char **words) {
    DecoderSettings settings = {.mode = strcmp(words[1], "stored") == 0    ? PIXELS_STORED
                                        : strcmp(words[1], "indices") == 0 ? PIXELS_INDICES
                                                                           : PIXELS_PHOTO,
                                .channels = 3,
                                .apply_exif = true,
                                .simd = machine_simd_level()};
    Decoder *decoder = decoder_create(&settings), *second = decoder_create(&settings);
    for (int i = 2; i < count; i++) {
        Buffer file = load(words[i]);
        show(decoder, second, buffer_bytes(&file));
        buffer_free(&file);
    }
    decoder_destroy(second);
    decoder_destroy(decoder);
    return 0;
}
