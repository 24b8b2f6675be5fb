/* JPEG: finds the orientation, and chooses between the fast path and libjpeg-turbo. */
#include "codec/codec.h"
#include "codec/fastjpeg/fastjpeg.h"
#include "codec/jpeg/libjpeg_reader.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/progressive.h"
#include "codec/orientation.h"

typedef struct {
    LibjpegReader *libjpeg;
    FastJpeg *fast;   /* NULL where there is no such path */
    bool is_fast;     /* it has not declined this file */
    bool may_rewrite; /* this file is progressive, and that hasn't been tried */
    Bytes baseline;   /* read in place of this file, unless empty */
    Buffer rewritten;
} JpegState;

static bool jpeg_matches(Bytes encoded) {
    return bytes_start_with(encoded, "\xff\xd8\xff", 3);
}

/* Steps to the next segment before the first scan, passing over stray bytes. */
static bool next_segment(Bytes file, size_t *at, int *marker, Bytes *payload) {
    for (; *at + 4 <= file.size; ++*at) {
        const uint8_t *start = file.data + *at;
        *marker = start[1];
        bool is_bare = *marker < MARKER_SOF0 || (*marker >= MARKER_RST0 && *marker <= MARKER_EOI);
        if (start[0] != 0xff || *marker == 0xff || is_bare)
            continue;
        size_t size = MAX(load_be16(start + 2), 2);
        *payload = (Bytes){start + 4, size - 2};
        *at += 2 + size;
        return *marker != MARKER_SOS && *at <= file.size;
    }
    return false;
}

static int find_orientation(Bytes encoded) {
    static const char exif_name[] = "Exif\0";
    static const char xmp_name[] = "http://ns.adobe.com/xap/1.0/";
    Bytes exif = {0};
    Bytes xmp = {0};
    Bytes payload;
    int marker;
    for (size_t at = 0; next_segment(encoded, &at, &marker, &payload);) {
        if (marker != MARKER_APP1)
            continue;
        if (!exif.size && bytes_start_with(payload, exif_name, sizeof exif_name))
            exif = payload;
        else if (bytes_start_with(payload, xmp_name, sizeof xmp_name))
            xmp = payload;
    }
    return orientation_of_metadata(exif, xmp);
}

static void create_paths(JpegState *state, const DecoderSettings *settings) {
    state->libjpeg = libjpeg_reader_create();
    if (!settings->libjpeg_only)
        state->fast = fastjpeg_create(settings->simd);
}

static bool jpeg_open(CodecFile *file, Error *error) {
    JpegState *state = file->state;
    if (!state->libjpeg)
        create_paths(state, file->settings);
    file->orientation = find_orientation(file->encoded);
    state->baseline = (Bytes){0};
    FastJpegHeader header;
    state->is_fast =
        state->fast && fastjpeg_open(state->fast, file->encoded, file->seek_entry, &header);
    state->may_rewrite = false;
    if (!state->is_fast) {
        if (!libjpeg_reader_open(state->libjpeg, file, error))
            return false;
        state->may_rewrite =
            !file->settings->libjpeg_only && libjpeg_reader_is_progressive(state->libjpeg);
        return true;
    }
    libjpeg_reader_forget(state->libjpeg);
    file->width = header.width;
    file->height = header.height;
    file->bands = header.channels;
    return true;
}

/* What the metadata says has been taken from the file itself. */
static void switch_to_baseline(CodecFile *file, Bytes baseline) {
    JpegState *state = file->state;
    file->encoded = state->baseline = baseline;
    libjpeg_reader_forget(state->libjpeg);
    FastJpegHeader header;
    state->is_fast = state->fast && fastjpeg_open(state->fast, baseline, (Bytes){0}, &header);
}

static void try_rewriting(CodecFile *file) {
    JpegState *state = file->state;
    if (state->may_rewrite && progressive_rewrite(file->encoded, file->arena, &state->rewritten))
        switch_to_baseline(file, buffer_bytes(&state->rewritten));
    state->may_rewrite = false;
}

static bool jpeg_read(CodecFile *file, Raster *raster, Error *error) {
    JpegState *state = file->state;
    try_rewriting(file); /* quicker than libjpeg-turbo, even for one read */
    if (state->is_fast) {
        Image pixels;
        state->is_fast = file->shrink == 1 ? fastjpeg_read(state->fast, file->region, &pixels)
                                           : fastjpeg_read_shrunk(state->fast, file->region,
                                                                  file->shrink, &pixels);
        if (state->is_fast) {
            *raster = raster_of_image(&pixels, file->region);
            return true;
        }
    }
    return libjpeg_reader_read(state->libjpeg, file, raster, error);
}

static size_t jpeg_likely_shortcut_size(const CodecFile *file) {
    const JpegState *state = file->state;
    if (state->is_fast)
        return fastjpeg_all_points_size(state->fast);
    return state->may_rewrite ? file->encoded.size + file->encoded.size / 4 : 0;
}

static void jpeg_take_shortcut(CodecFile *file, const Shortcut *kept) {
    JpegState *state = file->state;
    if (kept && kept->baseline.size)
        switch_to_baseline(file, kept->baseline);
    else if (!kept)
        try_rewriting(file);
    state->may_rewrite = false; /* what was kept without a copy has been declined before */
    if (state->is_fast)
        fastjpeg_gather_points(state->fast, kept ? kept->points : (Bytes){0});
}

static Shortcut jpeg_shortcut(const CodecFile *file) {
    const JpegState *state = file->state;
    if (!state->is_fast)
        return (Shortcut){.baseline = state->baseline};
    return (Shortcut){state->baseline, fastjpeg_gathered_points(state->fast),
                      fastjpeg_all_points_size(state->fast)};
}

static bool jpeg_has_excerpts(const CodecFile *file) {
    return ((const JpegState *)file->state)->is_fast;
}

static bool jpeg_excerpt(CodecFile *file, Rect region, JpegExcerpt *excerpt) {
    JpegState *state = file->state;
    state->is_fast = fastjpeg_excerpt(state->fast, region, excerpt);
    return state->is_fast;
}

static void jpeg_free_state(void *memory) {
    JpegState *state = memory;
    libjpeg_reader_destroy(state->libjpeg);
    fastjpeg_destroy(state->fast);
    buffer_free(&state->rewritten);
}

const Codec JPEG_CODEC = {.name = "jpeg",
                          .matches = jpeg_matches,
                          .open = jpeg_open,
                          .read = jpeg_read,
                          .likely_shortcut_size = jpeg_likely_shortcut_size,
                          .take_shortcut = jpeg_take_shortcut,
                          .shortcut = jpeg_shortcut,
                          .has_excerpts = jpeg_has_excerpts,
                          .excerpt = jpeg_excerpt,
                          .largest_shrink = 8,
                          .state_size = sizeof(JpegState),
                          .free_state = jpeg_free_state};
