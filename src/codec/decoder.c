#include "codec/decoder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/memory.h"
#include "codec/cells.h"
#include "codec/codec.h"
#include "codec/fastjpeg/excerpt.h"
#include "codec/indices.h"
#include "codec/orientation.h"

static bool read_given(CodecFile *file, Raster *raster, Error *error) {
    (void)error;
    *raster = raster_of_image(file->state, codec_whole_area(file));
    return true;
}

/* For pixels that come decoded. Its state is their Image. */
static const Codec NO_CODEC = {.name = "pixels", .read = read_given};

struct Decoder {
    DecoderSettings settings;
    void *states[CODEC_COUNT];
    Arena file_arena, read_arena;
    uint64_t busy_time;

    const Codec *codec;
    CodecFile file;
    Image given;
    ImageFacts facts;
    int turn;      /* the orientation that is applied */
    Raster raster; /* the last one read, at `file.shrink`; its area is empty without one */
};

Decoder *decoder_create(const DecoderSettings *settings) {
    Decoder *decoder = NEW(Decoder);
    decoder->settings = *settings;
    if (settings->mode == PIXELS_INDICES)
        decoder->settings.channels = 1;
    for (int i = 0; i < CODEC_COUNT; i++)
        if (CODECS[i]->state_size)
            decoder->states[i] = must_calloc(1, CODECS[i]->state_size);
    return decoder;
}

void decoder_destroy(Decoder *decoder) {
    if (!decoder)
        return;
    for (int i = 0; i < CODEC_COUNT; i++) {
        if (CODECS[i]->free_state)
            CODECS[i]->free_state(decoder->states[i]);
        free(decoder->states[i]);
    }
    arena_free(&decoder->file_arena);
    arena_free(&decoder->read_arena);
    free(decoder);
}

static void start_file(Decoder *decoder, const Codec *codec) {
    arena_reset(&decoder->file_arena);
    decoder->codec = codec;
    decoder->raster = (Raster){0};
    decoder->file = (CodecFile){.settings = &decoder->settings,
                                .arena = &decoder->file_arena,
                                .bands = 3,
                                .dtype = DTYPE_U8,
                                .orientation = 1,
                                .shrink = 1};
}

#define REMEDY "; --color raw reads it as it is stored"
#define CUT "only the highest 8 bits of its values are kept"
#define CLIPPED "its values are clipped to whole numbers from 0 to 255"
#define DROPPED "some of its bands are dropped"

static const char *describe_loss(const CodecFile *file) {
    if (file->settings->mode != PIXELS_PHOTO)
        return file->drops_pages ? "some of its pages or slices are dropped; only gray pages that "
                                   "are alike become bands"
                                 : NULL;
    if (file->dtype == DTYPE_U16)
        return file->drops_bands ? DROPPED ", and " CUT REMEDY : CUT REMEDY;
    if (file->dtype == DTYPE_F32)
        return file->drops_bands ? DROPPED ", and " CLIPPED REMEDY : CLIPPED REMEDY;
    return file->drops_bands ? DROPPED REMEDY : NULL;
}

static void set_facts(Decoder *decoder) {
    const CodecFile *file = &decoder->file;
    decoder->turn = decoder->settings.apply_exif || file->is_always_turned ? file->orientation : 1;
    bool swaps = orientation_swaps_sides(decoder->turn);
    decoder->facts = (ImageFacts){.width = (int)(swaps ? file->height : file->width),
                                  .height = (int)(swaps ? file->width : file->height),
                                  .channels = decoder->settings.channels,
                                  .orientation = file->is_always_turned ? 1 : file->orientation,
                                  .codec = decoder->codec->name,
                                  .dtype = DTYPE_U8,
                                  .loss = describe_loss(file)};
    if (decoder->settings.mode == PIXELS_STORED) {
        decoder->facts.channels = file->bands;
        decoder->facts.dtype = file->dtype;
    } else if (decoder->settings.mode == PIXELS_INDICES && file->dtype != DTYPE_U8) {
        decoder->facts.dtype = DTYPE_U16;
    }
}

static bool check_sides(int64_t width, int64_t height, Error *error) {
    if (width < 1 || height < 1)
        return FAIL(error, ERROR_DATA,
                    "the header gives %" PRId64 "x%" PRId64 " pixels; replace or remove the file",
                    width, height);
    if ((uint64_t)width > LIMIT_IMAGE_PIXELS / (uint64_t)height)
        return FAIL(error, ERROR_DATA,
                    "%" PRId64 "x%" PRId64 " pixels are over the limit of %" PRIu64
                    "; shrink the image or cut it into tiles",
                    width, height, LIMIT_IMAGE_PIXELS);
    return true;
}

static bool check_bands(const CodecFile *file, Error *error) {
    const char *plural = file->bands == 1 ? "" : "s";
    if (file->refuses_loss && describe_loss(file))
        return FAIL(error, ERROR_DATA,
                    "its %d band%s of %s can't be read as RGB or gray bytes" REMEDY, file->bands,
                    plural,
                    file->dtype == DTYPE_F32   ? "signed, wide or real numbers"
                    : file->dtype == DTYPE_U16 ? "over 8 bits"
                                               : "bytes");
    if (!codec_wants_bands(file))
        return true;
    if (file->bands > LIMIT_BANDS)
        return FAIL(error, ERROR_DATA, "its %d bands are over the limit of %d; save fewer",
                    file->bands, LIMIT_BANDS);
    uint64_t size = file->width * file->height * file->bands * dtype_size(file->dtype);
    if (size > LIMIT_SAMPLE_BYTES)
        return FAIL(error, ERROR_DATA,
                    "its pixels take %" PRIu64 " bytes, over the limit of %" PRIu64
                    "; shrink the image or cut it into tiles",
                    size, LIMIT_SAMPLE_BYTES);
    return true;
}

static bool open_file(Decoder *decoder, Bytes encoded, Bytes seek_entry, Error *error) {
    int found = codec_find(encoded);
    if (found < 0)
        return codec_fail_unknown(encoded, error);
    start_file(decoder, CODECS[found]);
    CodecFile *file = &decoder->file;
    file->encoded = encoded;
    file->seek_entry = seek_entry;
    file->state = decoder->states[found];
    if (!decoder->codec->open(file, error) || !check_sides(file->width, file->height, error) ||
        !check_bands(file, error))
        return false;
    set_facts(decoder);
    return true;
}

bool decoder_open(Decoder *decoder, Bytes encoded, Bytes seek_entry, Error *error) {
    uint64_t start = clock_now();
    bool ok = open_file(decoder, encoded, seek_entry, error);
    decoder->busy_time += clock_now() - start;
    return ok;
}

void decoder_open_pixels(Decoder *decoder, const Image *pixels) {
    start_file(decoder, &NO_CODEC);
    decoder->given = *pixels;
    CodecFile *file = &decoder->file;
    file->state = &decoder->given;
    file->width = pixels->width;
    file->height = pixels->height;
    file->bands = pixels->channels;
    file->dtype = pixels->dtype;
    file->drops_bands = pixels->channels != 1 && pixels->channels != 3;
    set_facts(decoder);
}

const ImageFacts *decoder_facts(const Decoder *decoder) {
    return &decoder->facts;
}

size_t decoder_likely_shortcut_size(const Decoder *decoder) {
    const Codec *codec = decoder->codec;
    return codec->likely_shortcut_size ? codec->likely_shortcut_size(&decoder->file) : 0;
}

void decoder_take_shortcut(Decoder *decoder, const Shortcut *kept) {
    uint64_t start = clock_now();
    decoder->codec->take_shortcut(&decoder->file, kept);
    decoder->busy_time += clock_now() - start;
}

Shortcut decoder_shortcut(const Decoder *decoder) {
    return decoder->codec->shortcut(&decoder->file);
}

static bool covers(Rect area, Rect region) {
    return region.left >= area.left && region.left + region.width <= area.left + area.width &&
           region.top >= area.top && region.top + region.height <= area.top + area.height;
}

/* A mask is read whole, since any of its pixels can make it bad. */
static bool read_indices(Decoder *decoder, Raster *raster, Error *error) {
    CodecFile *file = &decoder->file;
    file->region = codec_whole_area(file);
    Image indices;
    if (!decoder->codec->read(file, raster, error) ||
        !raster_to_indices(raster, file->arena, &indices, error))
        return false;
    *raster = raster_of_image(&indices, file->region);
    return true;
}

/* Makes `decoder->raster` cover `region` of the stored image. */
static bool fetch(Decoder *decoder, Rect region, int shrink, Error *error) {
    CodecFile *file = &decoder->file;
    if (shrink == file->shrink && covers(decoder->raster.area, region))
        return true;
    file->region = region;
    file->shrink = shrink;
    bool ok = decoder->settings.mode == PIXELS_INDICES
                  ? read_indices(decoder, &decoder->raster, error)
                  : decoder->codec->read(file, &decoder->raster, error);
    if (!ok)
        decoder->raster = (Raster){0};
    return ok;
}

static bool read_region(Decoder *decoder, Rect region, int shrink, ShrunkImage *out, Error *error) {
    uint64_t start = clock_now();
    int turn = decoder->turn;
    int width = (int)decoder->file.width;
    int height = (int)decoder->file.height;
    region = cells_of(orientation_stored_region(turn, region, width, height), shrink, shrink);
    bool ok = fetch(decoder, region, shrink, error);
    if (ok) {
        Arena *arena = &decoder->read_arena;
        arena_reset(arena);
        const Raster *raster = &decoder->raster;
        Image stored = raster->format == PIXEL_BANDS && decoder->settings.mode != PIXELS_PHOTO
                           ? raster_view(raster, region)
                           : raster_convert(raster, region, decoder->facts.channels, arena);
        Rect covered = {region.left * shrink, region.top * shrink, region.width * shrink,
                        region.height * shrink};
        covered = orientation_upright_region(turn, covered, width, height);
        *out = (ShrunkImage){orientation_apply(turn, &stored, arena), shrink, covered.left,
                             covered.top};
    }
    decoder->busy_time += clock_now() - start;
    return ok;
}

bool decoder_read(Decoder *decoder, Rect region, Image *pixels, Error *error) {
    ShrunkImage part;
    if (!read_region(decoder, region, 1, &part, error))
        return false;
    *pixels = part.pixels;
    return true;
}

bool decoder_read_whole(Decoder *decoder, Image *pixels, Error *error) {
    Rect all = {0, 0, decoder->facts.width, decoder->facts.height};
    return decoder_read(decoder, all, pixels, error);
}

bool decoder_read_shrunk(Decoder *decoder, Rect region, int room, ShrunkImage *shrunk,
                         Error *error) {
    bool may_shrink = decoder->settings.allow_shrink && decoder->settings.mode == PIXELS_PHOTO;
    int shrink = 1;
    while (may_shrink && 2 * shrink <= MIN(room, decoder->codec->largest_shrink))
        shrink *= 2;
    return read_region(decoder, region, shrink, shrunk, error);
}

bool decoder_has_excerpts(const Decoder *decoder) {
    return decoder->codec->has_excerpts && decoder->codec->has_excerpts(&decoder->file);
}

bool decoder_excerpt(Decoder *decoder, Rect region, JpegExcerpt *excerpt) {
    if (!decoder_has_excerpts(decoder))
        return false;
    uint64_t start = clock_now();
    int turn = decoder->turn, width = (int)decoder->file.width, height = (int)decoder->file.height;
    Rect stored = orientation_stored_region(turn, region, width, height);
    Rect corner =
        orientation_stored_region(turn, (Rect){region.left, region.top, 1, 1}, width, height);
    bool ok = decoder->codec->excerpt(&decoder->file, stored, excerpt);
    excerpt->mirrors_x = corner.left != stored.left;
    excerpt->mirrors_y = corner.top != stored.top;
    excerpt->swaps_axes = orientation_swaps_sides(turn);
    decoder->busy_time += clock_now() - start;
    return ok;
}

const char *decoder_warning(const Decoder *decoder) {
    return decoder->file.warning;
}

uint64_t decoder_busy_time(const Decoder *decoder) {
    return decoder->busy_time;
}

const char *codec_name_of(Bytes encoded) {
    int found = codec_find(encoded);
    return found < 0 ? NULL : CODECS[found]->name;
}
