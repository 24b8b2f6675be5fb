/* AVIF and HEIC, which are the same boxes around two video codecs. Each has a module that is loaded
 * at the first such file. Of a sequence it gives the first frame. */
#include "base/library.h"
#include "codec/codec.h"
#include "codec/heif/module.h"
#include "codec/orientation.h"

enum { BOX_HEADER = 8, LONG_BOX_HEADER = 16, BRAND = 4 };

typedef struct {
    __typeof__(stoker_heif_open) *open;
    __typeof__(stoker_heif_read) *read;
    __typeof__(stoker_heif_close) *close;
    const char *title; /* set once the module is loaded */
    HeifFile *file;
} HeifState;

#define FUNCTION(name)                                                                             \
    { "stoker_heif_" #name, offsetof(HeifState, name) }
static const LibraryFunction FUNCTIONS[] = {FUNCTION(open), FUNCTION(read), FUNCTION(close)};
static const Library AVIF = {"avif", "AVIF", "libavif-dev", FUNCTIONS, COUNT_OF(FUNCTIONS)};
static const Library HEIC = {"heic", "HEIC", "libheif-dev", FUNCTIONS, COUNT_OF(FUNCTIONS)};

/* The first box names a brand, a version, and the brands that the file also fits. */
static bool has_brand(Bytes encoded, const char *brands) {
    if (!bytes_start_with(bytes_after(encoded, 4), "ftyp", 4))
        return false;
    size_t end = MIN(load_be32(encoded.data), encoded.size);
    for (size_t at = BOX_HEADER; at + BRAND <= end; at += BRAND)
        for (const char *brand = brands; *brand; brand += BRAND)
            if (memcmp(encoded.data + at, brand, BRAND) == 0)
                return true;
    return false;
}

static bool avif_matches(Bytes encoded) {
    return has_brand(encoded, "avifavis");
}

static bool heic_matches(Bytes encoded) {
    return has_brand(encoded, "heicheixheimheishevchevxmif1msf1");
}

/* The libraries take some files that end early for whole ones. Bytes that follow the pixels and
 * make no box are let be. */
static bool is_cut_short(Bytes rest) {
    bool has_pixels = false;
    while (rest.size >= BOX_HEADER) {
        uint64_t size = load_be32(rest.data);
        if (size == 1 && rest.size >= LONG_BOX_HEADER)
            size = (uint64_t)load_be32(rest.data + 8) << 32 | load_be32(rest.data + 12);
        bool is_pixels = memcmp(rest.data + 4, "mdat", 4) == 0;
        if (size < BOX_HEADER || size > rest.size)
            return size > rest.size && (is_pixels || !has_pixels);
        has_pixels |= is_pixels;
        rest = bytes_after(rest, size);
    }
    return false;
}

/* Without its module the file is a bad sample, so a run can pass over a stray one. */
static bool load(HeifState *state, const Library *library, Error *error) {
    if (!state->title && !library_load_optional(library, state, error))
        return false;
    state->title = library->title;
    return true;
}

static bool open_with(const Library *library, CodecFile *file, Error *error) {
    HeifState *state = file->state;
    if (!load(state, library, error))
        return false;
    if (is_cut_short(file->encoded))
        return codec_fail_truncated(state->title, error);
    state->close(state->file);
    HeifHeader header;
    const char *cause = state->open(file->encoded, &state->file, &header);
    if (cause)
        return codec_fail_damaged(state->title, cause, error);
    file->width = header.width;
    file->height = header.height;
    file->bands = 3 + header.has_alpha;
    file->dtype = header.bits > 8 ? DTYPE_U16 : DTYPE_U8;
    file->orientation = header.orientation > 1 ? header.orientation
                                               : orientation_of_metadata((Bytes){0}, header.xmp);
    return true;
}

static bool avif_open(CodecFile *file, Error *error) {
    return open_with(&AVIF, file, error);
}

static bool heic_open(CodecFile *file, Error *error) {
    return open_with(&HEIC, file, error);
}

static bool heif_read(CodecFile *file, Raster *raster, Error *error) {
    const HeifState *state = file->state;
    Rect area = codec_whole_area(file);
    bool has_alpha = file->bands == 4, has_bands = codec_wants_bands(file);
    *raster = has_bands ? codec_alloc_bands(file, area)
                        : raster_alloc(file->arena, has_alpha ? PIXEL_RGBX : PIXEL_RGB, area);
    raster->ends_in_alpha = has_bands && has_alpha;
    Image target = raster_view(raster, area);
    const char *cause = state->read(state->file, &target);
    return !cause || codec_fail_damaged(state->title, cause, error);
}

static void heif_free_state(void *memory) {
    HeifState *state = memory;
    if (state->file)
        state->close(state->file);
}

#define READS_HEIF .read = heif_read, .state_size = sizeof(HeifState), .free_state = heif_free_state

const Codec AVIF_CODEC = {.name = "avif", .matches = avif_matches, .open = avif_open, READS_HEIF};
const Codec HEIC_CODEC = {.name = "heic", .matches = heic_matches, .open = heic_open, READS_HEIF};
