/* The GPU's kernels, run on the host. Whatever file the workers' side accepts must come out with
 * the bytes of libjpeg-turbo and the CPU's resize. With a forged seek entry the pixels may be
 * anything, but each buffer has exactly its stated size, so that any access beyond it is seen. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/random.h"
#include "codec/decoder.h"
#include "codec/fastjpeg/seek_entry.h"
#include "core/decode/parcel.h"
#include "core/decode/stages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LONGEST_RESULT = 48, MOST_PIXELS = 1 << 20, LONGEST_STEP = 40 };

static void require(bool condition) {
    if (!condition)
        abort();
}

static int below(Random *random, int bound) {
    return (int)random_below(random, bound);
}

static Rect draw_rect(int width, int height, Random *random) {
    if (below(random, 2))
        return (Rect){0, 0, width, height};
    int left = below(random, width), top = below(random, height);
    int across = 1 + below(random, width - left);
    return (Rect){left, top, across, 1 + below(random, height - top)};
}

/* Half are copies, in which no wrong sample can hide. */
static ParcelRequest draw_request(const ImageFacts *facts, Random *random) {
    Rect crop = draw_rect(facts->width, facts->height, random);
    Resize resize = {crop.width, crop.height, crop.width, crop.height, .filter = FILTER_BILINEAR};
    if (below(random, 2)) {
        resize.width = 1 + below(random, LONGEST_RESULT);
        resize.height = 1 + below(random, LONGEST_RESULT);
        resize.filter = below(random, FILTER_TORCH_LANCZOS + 1);
    }
    resize.window = draw_rect(resize.width, resize.height, random);
    ParcelRequest request = {.excerpt.region = resize_source_region(&resize),
                             .resize = resize,
                             .flip_x = below(random, 2),
                             .channels = facts->channels};
    request.flip_y = below(random, 2);
    request.excerpt.region.left += crop.left;
    request.excerpt.region.top += crop.top;
    return request;
}

static size_t result_size(const ParcelRequest *request) {
    return (size_t)request->resize.window.width * request->resize.window.height * request->channels;
}

/* The caller frees the pixels. NULL where the worker would decode. */
static uint8_t *run_kernels(Decoder *decoder, ParcelRequest *request, Layout layout, Arena *arena) {
    ParcelPlan plan;
    if (!decoder_excerpt(decoder, request->excerpt.region, &request->excerpt) ||
        !parcel_plan(&plan, request, arena))
        return NULL;
    DecodeBatch *batch = must_calloc(1, parcels_start(1) + plan.job.size);
    Rect window = request->resize.window;
    batch->targets[batch->target_count++] =
        (DecodeTarget){.height = window.height, .width = window.width, .layout = layout};
    ParcelTicket ticket = parcel_write(&plan, batch, parcels_start(1), 0);
    parcel_list(batch, &ticket, 0);
    uint8_t *scratch = must_calloc(plan.job.scratch_size, 1);
    uint8_t *pixels = must_calloc(result_size(request), 1);
    decode_on_host(batch, memset(scratch, 0xcd, plan.job.scratch_size), pixels);
    free(scratch);
    free(batch);
    return pixels;
}

static void compare(Decoder *decoder, Decoder *oracle, Random *random, Arena *arena) {
    ParcelRequest request = draw_request(decoder_facts(decoder), random);
    Layout layout = below(random, 2);
    uint8_t *pixels = run_kernels(decoder, &request, layout, arena);
    if (!pixels)
        return;
    Error error;
    Image region;
    require(decoder_read(oracle, request.excerpt.region, &region, &error));
    Store store = {arena_alloc(arena, result_size(&request)), DTYPE_U8, layout,
                   .flip_x = request.flip_x, .flip_y = request.flip_y};
    resize_store(machine_simd_level(), &request.resize, &region, &store, arena);
    require(memcmp(pixels, store.destination, result_size(&request)) == 0);
    free(pixels);
}

/* Points anywhere in the file or far beyond it, under a hash that fits. */
static void forge_entry(Buffer *entry, Bytes file, Random *random, Arena *arena) {
    JpegFrame frame;
    require(frame_parse(&frame, file));
    size_t count = (size_t)frame.mcu_columns * frame.mcu_rows;
    SeekPoint *points = arena_alloc(arena, count * sizeof *points);
    for (size_t i = 0; i < count; i++) {
        points[i] = random_bits(random);
        if (below(random, 8))
            points[i] += random_below(random, 8 * file.size) - point_position(points[i]);
    }
    seek_entry_append(entry, &frame, file, points, 1 + below(random, LONGEST_STEP));
}

static void try_file(Decoder *decoder, Decoder *oracle, Bytes file, Random *random, Arena *arena) {
    Error error;
    if (!decoder_open(decoder, file, (Bytes){0}, &error) || !decoder_has_excerpts(decoder) ||
        decoder_facts(decoder)->width * decoder_facts(decoder)->height > MOST_PIXELS)
        return;
    require(decoder_open(oracle, file, (Bytes){0}, &error));
    compare(decoder, oracle, random, arena);

    /* Points that a run keeps, first from one read and then also from that before. */
    require(decoder_open(decoder, file, (Bytes){0}, &error));
    if (decoder_likely_shortcut_size(decoder)) {
        decoder_take_shortcut(decoder, NULL);
        compare(decoder, oracle, random, arena);
        Shortcut kept = decoder_shortcut(decoder);
        kept.points = arena_copy(arena, kept.points);
        require(decoder_open(decoder, file, (Bytes){0}, &error));
        decoder_take_shortcut(decoder, &kept);
        compare(decoder, oracle, random, arena);
    }

    Buffer entry = {0};
    forge_entry(&entry, file, random, arena);
    require(decoder_open(decoder, file, buffer_bytes(&entry), &error));
    ParcelRequest request = draw_request(decoder_facts(decoder), random);
    free(run_kernels(decoder, &request, LAYOUT_NCHW, arena));
    buffer_free(&entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Decoder *decoders[4], *oracles[4]; /* by channels */
    Random random = {.key = hash_bytes(data, size, 0)};
    int channels = below(&random, 4) ? 3 : 1;
    if (!decoders[channels]) {
        DecoderSettings settings = {.channels = channels, .simd = machine_simd_level()};
        decoders[channels] = decoder_create(&settings);
        settings.libjpeg_only = true;
        oracles[channels] = decoder_create(&settings);
    }
    uint8_t *file = memcpy(must_calloc(1, size + ARENA_SLACK), data, size);
    Arena arena = {0};
    if (bytes_start_with((Bytes){file, size}, "\xff\xd8", 2))
        try_file(decoders[channels], oracles[channels], (Bytes){file, size}, &random, &arena);
    arena_free(&arena);
    free(file);
    return 0;
}
