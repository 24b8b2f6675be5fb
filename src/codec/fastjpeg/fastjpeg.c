/* docs/fast-jpeg.md describes the stages that this file puts together. */
#include "codec/fastjpeg/fastjpeg.h"

#include <stdlib.h>

#include "base/memory.h"
#include "codec/cells.h"
#include "codec/fastjpeg/blocks.h"
#include "codec/fastjpeg/locator.h"
#include "codec/fastjpeg/seek_entry.h"

enum { SMALL_SCAN = 12 << 10 }; /* bytes that don't repay wide tables */

typedef enum { TABLES_NONE, TABLES_NARROW, TABLES_WIDE } TableState;

/* The stages that need an instruction set. There is no plain C version: libjpeg-turbo is that. */
typedef struct {
    __typeof__(stream_load) *stream_load;
    __typeof__(locator_prepare) *locator_prepare;
    __typeof__(locator_run) *locator_run;
    __typeof__(blocks_prepare) *blocks_prepare;
    __typeof__(blocks_decode) *blocks_decode;
    InverseDct *inverse_dct;
    PlanesToRgb *planes_to_rgb;
} Stages;

static Stages stages_for(SimdLevel simd) {
    Stages stages = {0};
#if defined(__x86_64__)
    if (simd >= SIMD_AVX2)
        stages = (Stages){stream_load,   locator_prepare,  locator_run,       blocks_prepare,
                          blocks_decode, inverse_dct_avx2, planes_to_rgb_avx2};
    if (simd >= SIMD_AVX512) {
        stages.inverse_dct = inverse_dct_avx512;
        stages.planes_to_rgb = planes_to_rgb_avx512;
    }
#else
    (void)simd;
#endif
    return stages;
}

struct FastJpeg {
    Stages stages;
    Arena lasting; /* holds the next two, aligned */
    BlockDecoder *blocks;
    Locator *locator;
    Coding codings[MAX_COMPONENTS];
    TableState block_tables, locator_tables, wanted_tables;

    JpegFrame frame;
    BitStream stream;
    PointGrid stored; /* from the entry, once that has been checked */
    Buffer points;
    int located_first, located_end; /* the MCUs that `points` has */
    size_t file_size;
    /* A grid of some whole rows from the top, then the point at which the next row starts. */
    Bytes gathered;
    int gathered_step, gathered_rows; /* the step is 0 unless points are being gathered */
    Buffer own_gathered;
    Arena pixels;
};

FastJpeg *fastjpeg_create(SimdLevel simd) {
    Stages stages = stages_for(simd);
    if (!stages.stream_load)
        return NULL;
    FastJpeg *decoder = NEW(FastJpeg);
    decoder->blocks = arena_calloc(&decoder->lasting, 1, sizeof(BlockDecoder));
    decoder->locator = arena_alloc(&decoder->lasting, sizeof(Locator));
    decoder->stages = stages;
    return decoder;
}

void fastjpeg_destroy(FastJpeg *decoder) {
    if (!decoder)
        return;
    arena_free(&decoder->lasting);
    buffer_free(&decoder->stream.bytes);
    buffer_free(&decoder->stream.starts);
    buffer_free(&decoder->points);
    buffer_free(&decoder->own_gathered);
    arena_free(&decoder->pixels);
    free(decoder);
}

/* Files of one data set often share their codes, and then the tables are kept. */
static bool adopt_frame(FastJpeg *decoder, const JpegFrame *frame) {
    bool same = frame->mcu_blocks == decoder->frame.mcu_blocks &&
                memcmp(frame->block_coding, decoder->frame.block_coding, MAX_MCU_BLOCKS) == 0;
    bool ok = true;
    for (int i = 0; ok && i < frame->coding_count; i++) {
        if (!coding_was_built_from(&decoder->codings[i], frame->codings[i])) {
            same = false;
            ok = coding_build(&decoder->codings[i], frame->codings[i]);
        }
    }
    if (!same)
        decoder->block_tables = decoder->locator_tables = TABLES_NONE;
    decoder->wanted_tables = same || frame->scan.size > SMALL_SCAN ? TABLES_WIDE : TABLES_NARROW;
    decoder->frame = *frame;
    return ok;
}

bool fastjpeg_open(FastJpeg *decoder, Bytes encoded, Bytes seek_entry, FastJpegHeader *header) {
    JpegFrame frame;
    if (!frame_parse(&frame, encoded) || !decoder->stages.stream_load(&decoder->stream, &frame) ||
        !adopt_frame(decoder, &frame))
        return false;

    decoder->located_first = decoder->located_end = decoder->gathered_step = 0;
    decoder->gathered = (Bytes){0};
    decoder->file_size = encoded.size;
    if (!seek_entry_read(seek_entry, &frame, encoded, &decoder->stored))
        decoder->stored.points = NULL;
    *header = (FastJpegHeader){frame.width, frame.height, frame.component_count};
    return true;
}

static SeekPoint *reserve_points(FastJpeg *decoder) {
    const JpegFrame *frame = &decoder->frame;
    buffer_reserve(&decoder->points,
                   ((size_t)frame->mcu_columns * frame->mcu_rows + 1) * sizeof(SeekPoint));
    return (SeekPoint *)decoder->points.data;
}

/* Goes on finding points, up to the MCU `end`. */
static bool locate_until(FastJpeg *decoder, int end) {
    if (end <= decoder->located_end)
        return true;
    if (decoder->locator_tables < decoder->wanted_tables) {
        decoder->locator_tables = decoder->wanted_tables;
        decoder->stages.locator_prepare(decoder->locator, &decoder->frame, decoder->codings,
                                        decoder->wanted_tables == TABLES_NARROW);
    }
    if (!decoder->stages.locator_run(decoder->locator, &decoder->stream, reserve_points(decoder),
                                     decoder->located_end, end))
        return false;
    decoder->located_end = end;
    return true;
}

/* Finds the points of the MCUs from `first` to `end`, going on from an earlier search if it can. */
static bool locate(FastJpeg *decoder, int first, int end) {
    first -= first % decoder->frame.restart_interval;
    if (first < decoder->located_first || first > decoder->located_end)
        decoder->located_first = decoder->located_end = first;
    return locate_until(decoder, end);
}

static int step_to_gather(const FastJpeg *decoder) {
    return decoder->stored.points ? 0 : seek_entry_step(&decoder->frame, decoder->file_size);
}

size_t fastjpeg_all_points_size(const FastJpeg *decoder) {
    int step = step_to_gather(decoder);
    return step ? grid_size(&decoder->frame, step, decoder->frame.mcu_rows) + sizeof(SeekPoint) : 0;
}

void fastjpeg_gather_points(FastJpeg *decoder, Bytes known) {
    decoder->gathered_step = step_to_gather(decoder);
    decoder->gathered_rows = 0;
    if (!decoder->gathered_step || !known.size)
        return;
    size_t rows_size = known.size - sizeof(SeekPoint);
    decoder->gathered = known;
    decoder->gathered_rows =
        (int)(rows_size / grid_size(&decoder->frame, decoder->gathered_step, 1));
    decoder->located_first = decoder->located_end =
        decoder->gathered_rows * decoder->frame.mcu_columns;
    reserve_points(decoder)[decoder->located_end] = load_le64(known.data + rows_size);
}

Bytes fastjpeg_gathered_points(const FastJpeg *decoder) {
    return decoder->gathered;
}

static bool gather_rows(FastJpeg *decoder, int rows) {
    const JpegFrame *frame = &decoder->frame;
    int known = decoder->gathered_rows, step = decoder->gathered_step;
    if (rows <= known)
        return true;
    if (!locate_until(decoder, rows * frame->mcu_columns))
        return false;
    Buffer *own = &decoder->own_gathered;
    if (decoder->gathered.data != own->data) {
        own->size = 0;
        buffer_append(own, decoder->gathered.data, decoder->gathered.size);
    }
    own->size = grid_size(frame, step, known);
    const SeekPoint *points = (const SeekPoint *)decoder->points.data;
    grid_append(own, frame, points + (size_t)known * frame->mcu_columns, step, rows - known);
    buffer_append(own, &points[decoder->located_end], sizeof(SeekPoint));
    decoder->gathered = buffer_bytes(own);
    decoder->gathered_rows = rows;
    return true;
}

/* The closest points that there are for `mcus`. */
static bool find_grid(FastJpeg *decoder, Rect mcus, PointGrid *grid) {
    *grid = decoder->stored;
    if (grid->points)
        return true;
    int columns = decoder->frame.mcu_columns, rows = mcus.top + mcus.height;
    int first = mcus.top * columns + mcus.left, end = (rows - 1) * columns + mcus.left + mcus.width;
    if (!(decoder->gathered_step ? gather_rows(decoder, rows) : locate(decoder, first, end)))
        return false;
    *grid = first >= decoder->located_first
                ? (PointGrid){decoder->points.data, 1}
                : (PointGrid){decoder->gathered.data, decoder->gathered_step};
    return true;
}

/* The MCUs that `region` needs: subsampled chroma is blended with its neighbours. */
static Rect mcus_for(const JpegFrame *frame, Rect region) {
    const Component *luma = &frame->components[0];
    int left = MAX(region.left - (luma->across - 1), 0);
    int top = MAX(region.top - (luma->down - 1), 0);
    int right = MIN(region.left + region.width + luma->across - 1, frame->width);
    int bottom = MIN(region.top + region.height + luma->down - 1, frame->height);
    return cells_of((Rect){left, top, right - left, bottom - top}, luma->across * BLOCK_SIDE,
                    luma->down * BLOCK_SIDE);
}

/* An odd number of cache lines, so that a block's rows don't compete for one cache set. */
static ptrdiff_t row_size(const Plane *plane) {
    enum { CACHE_LINE = 64, EDGE_SAMPLES = 2 };
    return ROUND_UP(plane->blocks.width * plane->block_width + EDGE_SAMPLES, CACHE_LINE) |
           CACHE_LINE;
}

/* With a spare row above the first. */
static void allocate_plane(Plane *plane, ptrdiff_t stride, Arena *arena) {
    size_t size = stride * (plane->blocks.height * plane->block_height + 1) + 2 * PLANE_MARGIN;
    plane->samples = (uint8_t *)arena_alloc(arena, size) + PLANE_MARGIN + stride;
    plane->stride = stride;
}

/* A row of luma has room for a row of pixels, and until then holds the chroma if that is its size.
 * So pixels can replace samples that are still in the cache. */
static void allocate_planes(Plane *planes, const JpegFrame *frame, Arena *arena) {
    ptrdiff_t size = row_size(&planes[0]);
    allocate_plane(&planes[0], size * frame->component_count, arena);
    for (int i = 1; i < frame->component_count; i++) {
        if (frame->components[0].across > 1) {
            allocate_plane(&planes[i], row_size(&planes[i]), arena);
        } else {
            planes[i].samples = planes[0].samples + i * size;
            planes[i].stride = planes[0].stride;
        }
    }
}

static void start_plane(Plane *plane, const Component *component, Rect blocks) {
    plane->blocks = blocks;
    const uint8_t *restrict quantiser = component->quantiser;
    for (int i = 0; i < BLOCK_SIZE; i++)
        plane->quantiser[i] = quantiser[i];
}

/* `planes` come with the size of their blocks. */
static bool decode_planes(FastJpeg *decoder, Rect region, Plane *planes) {
    const JpegFrame *frame = &decoder->frame;
    Rect mcus = mcus_for(frame, region);
    PointGrid grid;
    if (!find_grid(decoder, mcus, &grid))
        return false;
    if (decoder->block_tables < decoder->wanted_tables) {
        decoder->block_tables = decoder->wanted_tables;
        decoder->stages.blocks_prepare(decoder->blocks, frame, decoder->codings,
                                       decoder->wanted_tables == TABLES_NARROW);
    }
    /* Runs of blocks start at an MCU's edge. */
    Rect luma = cells_of(region, BLOCK_SIDE, BLOCK_SIDE);
    int odd = luma.left % frame->components[0].across;
    luma.left -= odd;
    luma.width += odd;
    for (int i = 0; i < frame->component_count; i++)
        start_plane(&planes[i], &frame->components[i], i == 0 ? luma : mcus);
    allocate_planes(planes, frame, &decoder->pixels);
    BlockRequest request = {&decoder->stream, grid, mcus, planes, decoder->stages.inverse_dct};
    return decoder->stages.blocks_decode(decoder->blocks, &request);
}

/* `region` of the planes, which hold an image like `frame`'s. */
static Image pixels_of(FastJpeg *decoder, const JpegFrame *frame, const Plane *planes,
                       Rect region) {
    const Plane *luma = &planes[0];
    Image pixels = {plane_at(luma, region.left, region.top),
                    region.width,
                    region.height,
                    frame->component_count,
                    luma->stride,
                    DTYPE_U8};
    if (frame->component_count == 1)
        return pixels;
    pixels.pixels = plane_at(luma, luma->blocks.left * luma->block_width, region.top - 1);
    uint8_t *scratch = arena_alloc(&decoder->pixels, 2 * (region.width + 2 * PLANE_MARGIN));
    decoder->stages.planes_to_rgb(planes, frame, region, &pixels, scratch);
    return pixels;
}

bool fastjpeg_read(FastJpeg *decoder, Rect region, Image *pixels) {
    arena_reset(&decoder->pixels);
    Plane planes[MAX_COMPONENTS] = {0};
    for (int i = 0; i < MAX_COMPONENTS; i++)
        planes[i].block_width = planes[i].block_height = BLOCK_SIDE;
    if (!decode_planes(decoder, region, planes))
        return false;
    *pixels = pixels_of(decoder, &decoder->frame, planes, region);
    return true;
}

bool fastjpeg_read_shrunk(FastJpeg *decoder, Rect region, int shrink, Image *pixels) {
    const JpegFrame *frame = &decoder->frame;
    JpegFrame shrunk = *frame;
    shrunk.width = DIVIDE_UP(frame->width, shrink);
    shrunk.height = DIVIDE_UP(frame->height, shrink);
    /* As in libjpeg-turbo, chroma gets larger blocks in place of upsampling where they stay square,
     * and is not blended where blocks are single samples. */
    int side = BLOCK_SIDE / shrink;
    Component *luma = &shrunk.components[0];
    bool blends = luma->across > luma->down && side > 1;
    if (blends && shrunk.width <= 4) /* nor in so narrow an image */
        return false;
    Plane planes[MAX_COMPONENTS] = {0};
    for (int i = 0; i < MAX_COMPONENTS; i++) {
        planes[i].block_width = i == 0 || blends ? side : side * luma->across;
        planes[i].block_height = i == 0 ? side : side * luma->down;
    }
    if (!blends)
        luma->across = luma->down = 1;

    int left = MAX(region.left - blends, 0) * shrink, top = region.top * shrink;
    int right = MIN((region.left + region.width + blends) * shrink, frame->width);
    int bottom = MIN((region.top + region.height) * shrink, frame->height);
    arena_reset(&decoder->pixels);
    if (!decode_planes(decoder, (Rect){left, top, right - left, bottom - top}, planes))
        return false;
    *pixels = pixels_of(decoder, &shrunk, planes, region);
    return true;
}

bool fastjpeg_excerpt(FastJpeg *decoder, Rect region, JpegExcerpt *excerpt) {
    *excerpt = (JpegExcerpt){.frame = &decoder->frame,
                             .codings = decoder->codings,
                             .bits = buffer_bytes(&decoder->stream.bytes),
                             .region = region,
                             .mcus = mcus_for(&decoder->frame, region)};
    return find_grid(decoder, excerpt->mcus, &excerpt->grid);
}

void fastjpeg_build_seek_entry(FastJpeg *decoder, Bytes encoded, Buffer *entry) {
    FastJpegHeader header;
    if (!fastjpeg_open(decoder, encoded, (Bytes){0}, &header))
        return;
    const JpegFrame *frame = &decoder->frame;
    int step = seek_entry_step(frame, encoded.size);
    if (step > 0 && locate(decoder, 0, frame->mcu_columns * frame->mcu_rows))
        seek_entry_append(entry, frame, encoded, (const SeekPoint *)decoder->points.data, step);
}
