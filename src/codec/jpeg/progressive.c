#include "codec/jpeg/progressive.h"

#include "base/bounds.h"
#include "codec/jpeg/baseline_writer.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/progressive_scan.h"

enum { UNSEEN = -1 };

typedef struct {
    Arena *arena;
    size_t file_size;
    Buffer *header; /* of the baseline file */
    Coefficients image;
    CodeSlots codes;
    int restart_interval, scan_count;
    int8_t lowest_bit[MOST_GRIDS][BLOCK_SIZE]; /* that scans have given of each coefficient */
} ProgressiveFile;

/* `fields` has three bytes a component: its name, its sampling and its quantiser. */
static bool read_samplings(Coefficients *image, const uint8_t *fields, int *across, int *down) {
    int blocks = 0;
    for (int i = 0; i < image->grid_count; i++, fields += 3) {
        BlockGrid *grid = &image->grids[i];
        *grid = (BlockGrid){.name = fields[0], .across = fields[1] >> 4, .down = fields[1] & 15};
        if (image->grid_count == 1)
            grid->across = grid->down = 1;
        for (int other = 0; other < i; other++)
            if (image->grids[other].name == grid->name)
                return false;
        if (grid->across == 0 || grid->down == 0)
            return false;
        blocks += grid->across * grid->down;
        *across = MAX(*across, grid->across);
        *down = MAX(*down, grid->down);
    }
    return blocks <= MOST_MCU_BLOCKS;
}

static bool read_frame(ProgressiveFile *reading, Bytes body) {
    Coefficients *image = &reading->image;
    if (image->grid_count || body.size < 6 || body.data[5] > MOST_GRIDS ||
        body.size != 6 + 3 * (size_t)body.data[5])
        return false;
    image->grid_count = body.data[5];
    int height = load_be16(body.data + 1), width = load_be16(body.data + 3), across = 1, down = 1;
    if (!read_samplings(image, body.data + 6, &across, &down))
        return false;
    image->mcu_columns = DIVIDE_UP(width, across * BLOCK_SIDE);
    image->mcu_rows = DIVIDE_UP(height, down * BLOCK_SIDE);
    size_t shown = 0;
    for (BlockGrid *grid = image->grids; grid < image->grids + image->grid_count; grid++) {
        grid->columns = DIVIDE_UP(width * grid->across, across * BLOCK_SIDE);
        grid->rows = DIVIDE_UP(height * grid->down, down * BLOCK_SIDE);
        /* A block takes a bit or more, so a short file can't claim much memory. */
        shown += (size_t)grid->columns * grid->rows;
        if (shown > 8 * reading->file_size)
            return false;
        grid->pitch = (size_t)image->mcu_columns * grid->across;
        size_t blocks = grid->pitch * image->mcu_rows * grid->down;
        grid->values = arena_calloc(reading->arena, blocks, sizeof *grid->values);
        grid->nonzero = arena_calloc(reading->arena, blocks, sizeof *grid->nonzero);
    }
    append_segment(reading->header, MARKER_SOF0, body);
    return true;
}

static bool read_segment(ProgressiveFile *reading, int marker, Bytes body) {
    if (marker == MARKER_SOF2)
        return read_frame(reading, body);
    if (marker == MARKER_DHT)
        return code_slots_read(&reading->codes, body);
    if (marker == MARKER_DRI && body.size == 2) {
        reading->restart_interval = load_be16(body.data);
        return true;
    }
    bool bears_on_pixels = marker == MARKER_DQT || marker == MARKER_APP0 || marker == MARKER_APP14;
    if (bears_on_pixels) {
        append_segment(reading->header, marker, body);
        return reading->scan_count == 0;
    }
    return (marker >= MARKER_APP0 && marker <= MARKER_APP15) || marker == MARKER_COM;
}

/* Notes that a scan gives the bits below `above`, which is 0 for all, unless that is out of turn.
 */
static bool note_progress(int8_t *lowest_bit, const JpegScan *scan, int above) {
    if (scan->first > 0 && lowest_bit[0] == UNSEEN)
        return false;
    for (int k = scan->first; k <= scan->last; k++) {
        if (lowest_bit[k] != (above ? above : UNSEEN))
            return false;
        lowest_bit[k] = (int8_t)scan->bit;
    }
    return true;
}

static bool read_scan_header(ProgressiveFile *reading, Bytes body, JpegScan *scan) {
    int count = body.size ? body.data[0] : 0;
    if (count == 0 || body.size != 4 + 2 * (size_t)count ||
        ++reading->scan_count > LIMIT_PROGRESSIVE_SCANS)
        return false;
    const uint8_t *fields = body.data + 1, *band = fields + 2 * count;
    int above = band[2] >> 4;
    *scan = (JpegScan){.first = band[0],
                       .last = band[1],
                       .bit = band[2] & 15,
                       .refines = above > 0,
                       .restart_interval = reading->restart_interval};
    bool has_band = scan->first == 0
                        ? scan->last == 0
                        : count == 1 && scan->first <= scan->last && scan->last < BLOCK_SIZE;
    if (!has_band || scan->bit >= VALUE_BITS || (above && above != scan->bit + 1))
        return false;
    for (int i = 0; i < reading->image.grid_count && scan->grid_count < count; i++) {
        if (reading->image.grids[i].name != fields[0])
            continue;
        int slot = scan->first == 0 ? fields[1] >> 4 : fields[1] & 15;
        if (slot >= TABLE_SLOTS || !note_progress(reading->lowest_bit[i], scan, above))
            return false;
        scan->codes[scan->grid_count] = reading->codes.specs[scan->first > 0][slot];
        scan->grids[scan->grid_count++] = &reading->image.grids[i];
        fields += 2;
    }
    return scan->grid_count == count;
}

static bool is_complete(const ProgressiveFile *reading) {
    for (int i = 0; i < reading->image.grid_count; i++)
        for (int k = 0; k < SMOOTHED_COEFFICIENTS; k++)
            if (reading->lowest_bit[i][k] != 0)
                return false;
    return reading->scan_count > 0;
}

bool progressive_rewrite(Bytes file, Arena *scratch, Buffer *baseline) {
    ProgressiveFile reading = {.arena = scratch, .file_size = file.size, .header = baseline};
    memset(reading.lowest_bit, UNSEEN, sizeof reading.lowest_bit);
    ScanDecoder *decoder = scan_decoder_create(file.size, scratch);
    baseline->size = 0;
    buffer_append(baseline, file.data, 2);
    Bytes rest = bytes_after(file, 2), body;
    while (!bytes_start_with(rest, (uint8_t[]){0xff, MARKER_EOI}, 2)) {
        int marker;
        JpegScan scan;
        if (!take_segment(&rest, &marker, &body))
            return false;
        bool ok = marker == MARKER_SOS ? read_scan_header(&reading, body, &scan) &&
                                             scan_decode(decoder, &reading.image, &scan, &rest)
                                       : read_segment(&reading, marker, body);
        if (!ok)
            return false;
    }
    if (!is_complete(&reading))
        return false;
    baseline_append_scan(&reading.image, scratch, baseline);
    buffer_reserve(baseline, baseline->size + ARENA_SLACK);
    return true;
}
