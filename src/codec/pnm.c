/* Netpbm's PBM, PGM and PPM, raw and plain, and PFM. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "codec/codec.h"
#include "codec/samples.h"

typedef struct Map Map;

typedef struct {
    uint8_t magic; /* follows the 'P' */
    PixelFormat format;
    bool (*read)(const Map *map, Raster *raster, Error *error);
} Kind;

struct Map {
    const Kind *kind;
    double range; /* the largest value; in PFM, negative for little-endian */
    Bytes data;
};

/* Passes over a comment with its line end, if one starts here. */
static bool skip_comment(Bytes *rest) {
    if (!bytes_start_with(*rest, "#", 1))
        return false;
    size_t at = 0;
    while (at < rest->size && rest->data[at] != '\n' && rest->data[at] != '\r')
        at++;
    *rest = bytes_after(*rest, at + 1);
    return true;
}

/* Reads a number of up to `longest` characters, and the one space that ends it. */
static bool read_number(Bytes *rest, size_t longest, double *number, Error *error) {
    char word[32];
    size_t length = 0;
    while (rest->size && length < MIN(longest, sizeof word - 1)) {
        if (skip_comment(rest))
            continue;
        uint8_t next = rest->data[0];
        *rest = bytes_after(*rest, 1);
        if (!isspace(next))
            word[length++] = (char)next;
        else if (length)
            break;
    }
    if (!length)
        return codec_fail_truncated("PNM", error);
    word[length] = '\0';
    char *end;
    *number = strtod(word, &end);
    if (end != word + length || !isfinite(*number))
        return codec_fail_damaged("PNM", "something else stands where a number belongs", error);
    return true;
}

static bool read_whole_number(Bytes *rest, size_t longest, double largest, double *number,
                              Error *error) {
    if (!read_number(rest, longest, number, error))
        return false;
    if (*number < 0 || *number > largest || *number != floor(*number))
        return codec_fail_damaged("PNM", "a number is out of range", error);
    return true;
}

static int count_bands(const Kind *kind) {
    return kind->format == PIXEL_RGB ? 3 : 1;
}

static size_t sample_count(const Map *map, const Raster *raster) {
    return (size_t)raster->area.width * raster->area.height * count_bands(map->kind);
}

static void store_sample(const Map *map, const Raster *raster, size_t index, double value) {
    double share = MIN(value / map->range, 1);
    if (map->kind->format == PIXEL_BILEVEL)
        raster->pixels[index] = value == 0; /* 1 is black */
    else if (raster->format == PIXEL_BANDS && raster->dtype == DTYPE_U16)
        ((uint16_t *)raster->pixels)[index] = (uint16_t)value;
    else if (raster->format == PIXEL_BANDS)
        raster->pixels[index] = (uint8_t)value;
    else if (raster->format == PIXEL_GRAY && map->range > UINT8_MAX)
        raster->pixels[index] = (uint16_t)rint(share * UINT16_MAX) >> 8;
    else
        raster->pixels[index] = (uint8_t)rint(share * UINT8_MAX);
}

static bool read_plain(const Map *map, Raster *raster, Error *error) {
    size_t longest = map->kind->format == PIXEL_BILEVEL ? 1 : SIZE_MAX; /* bits need no spaces */
    Bytes rest = map->data;
    for (size_t i = 0; i < sample_count(map, raster); i++) {
        double value;
        if (!read_whole_number(&rest, longest, map->range, &value, error))
            return false;
        store_sample(map, raster, i, value);
    }
    return true;
}

static bool read_raw(const Map *map, Raster *raster, Error *error) {
    const uint8_t *in = map->data.data;
    size_t count = sample_count(map, raster);
    bool is_wide = map->range > UINT8_MAX;
    if (map->data.size < count * (is_wide ? 2 : 1))
        return codec_fail_truncated("PNM", error);
    if (map->range == UINT8_MAX)
        memcpy(raster->pixels, in, count);
    else if (is_wide && raster->format == PIXEL_BANDS)
        samples_copy((SampleRun){in, 2, DTYPE_U16, true}, count, raster->pixels, 1);
    else
        for (size_t i = 0; i < count; i++)
            store_sample(map, raster, i, is_wide ? load_be16(in + 2 * i) : in[i]);
    return true;
}

static bool read_bits(const Map *map, Raster *raster, Error *error) {
    size_t stride = DIVIDE_UP(raster->area.width, 8);
    if (map->data.size < stride * raster->area.height)
        return codec_fail_truncated("PNM", error);
    for (int y = 0; y < raster->area.height; y++)
        for (int x = 0; x < raster->area.width; x++)
            raster_row(raster, y)[x] = !packed_sample(map->data.data + y * stride, x, 1);
    return true;
}

static bool read_reals(const Map *map, Raster *raster, Error *error) {
    const uint8_t *in = map->data.data;
    if (map->data.size < sample_count(map, raster) * sizeof(float))
        return codec_fail_truncated("PNM", error);
    for (int y = raster->area.height - 1; y >= 0; y--, in += raster->stride)
        samples_copy((SampleRun){in, sizeof(float), DTYPE_F32, map->range > 0},
                     raster->stride / sizeof(float), raster_row(raster, y), 1);
    return true;
}

static const Kind KINDS[] = {
    {'1', PIXEL_BILEVEL, read_plain}, {'2', PIXEL_GRAY, read_plain}, {'3', PIXEL_RGB, read_plain},
    {'4', PIXEL_BILEVEL, read_bits},  {'5', PIXEL_GRAY, read_raw},   {'6', PIXEL_RGB, read_raw},
    {'f', PIXEL_GRAY, read_reals},    {'F', PIXEL_RGB, read_reals},
};

static const Kind *find_kind(Bytes encoded) {
    if (encoded.size < 3 || encoded.data[0] != 'P' || !isspace(encoded.data[2]))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (KINDS[i].magic == encoded.data[1])
            return &KINDS[i];
    return NULL;
}

static bool pnm_matches(Bytes encoded) {
    return find_kind(encoded) != NULL;
}

static bool read_range(Map *map, Error *error) {
    if (map->kind->format == PIXEL_BILEVEL)
        return true;
    bool ok = map->kind->read == read_reals
                  ? read_number(&map->data, SIZE_MAX, &map->range, error)
                  : read_whole_number(&map->data, SIZE_MAX, UINT16_MAX, &map->range, error);
    return ok && (map->range != 0 || codec_fail_damaged("PNM", "its largest value is 0", error));
}

static bool pnm_open(CodecFile *file, Error *error) {
    Map *map = file->state;
    *map = (Map){find_kind(file->encoded), 1, bytes_after(file->encoded, 2)};
    double width;
    double height;
    if (!read_whole_number(&map->data, SIZE_MAX, UINT32_MAX, &width, error) ||
        !read_whole_number(&map->data, SIZE_MAX, UINT32_MAX, &height, error))
        return false;
    file->width = (int64_t)width;
    file->height = (int64_t)height;
    if (!read_range(map, error))
        return false;
    bool is_real = map->kind->read == read_reals;
    file->bands = count_bands(map->kind);
    file->dtype = is_real ? DTYPE_F32 : map->range > UINT8_MAX ? DTYPE_U16 : DTYPE_U8;
    file->refuses_loss = is_real && file->bands > 1;
    return true;
}

static bool pnm_read(CodecFile *file, Raster *raster, Error *error) {
    const Map *map = file->state;
    const Kind *kind = map->kind;
    Rect area = codec_whole_area(file);
    *raster = codec_wants_bands(file) || file->dtype == DTYPE_F32
                  ? codec_alloc_bands(file, area)
                  : raster_alloc(file->arena, kind->format, area);
    return kind->read(map, raster, error);
}

const Codec PNM_CODEC = {.name = "pnm",
                         .matches = pnm_matches,
                         .open = pnm_open,
                         .read = pnm_read,
                         .state_size = sizeof(Map)};
