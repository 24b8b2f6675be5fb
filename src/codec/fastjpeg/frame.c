#include "codec/fastjpeg/frame.h"

#include "codec/jpeg/markers.h"

enum { MAX_SIDE = 65500 }; /* libjpeg's */

/* The segments that came before the scan's. */
typedef struct {
    Bytes frame;
    const uint8_t *quantisers[TABLE_SLOTS];
    CodeSlots codes;
    int restart_interval;
    bool denies_ycbcr;
} Segments;

static bool read_quantisers(Segments *segments, Bytes body) {
    for (; body.size > BLOCK_SIZE && body.data[0] < TABLE_SLOTS;
         body = bytes_after(body, 1 + BLOCK_SIZE))
        segments->quantisers[body.data[0]] = body.data + 1;
    return body.size == 0;
}

static bool read_segment(Segments *segments, int marker, Bytes body) {
    if (marker == MARKER_DQT)
        return read_quantisers(segments, body);
    if (marker == MARKER_DHT)
        return code_slots_read(&segments->codes, body);
    if (marker == MARKER_SOF0 && !segments->frame.data) {
        segments->frame = body;
        return true;
    }
    if (marker == MARKER_DRI && body.size == 2) {
        segments->restart_interval = load_be16(body.data);
        return true;
    }
    if (marker == MARKER_APP14 && body.size >= 12 && bytes_start_with(body, "Adobe", 5))
        segments->denies_ycbcr |= body.data[11] != 1;
    return (marker >= MARKER_APP0 && marker <= MARKER_APP15) || marker == MARKER_COM;
}

/* `fields` has three bytes a component: its name, its sampling and its quantiser. */
static bool read_components(JpegFrame *frame, const Segments *segments, const uint8_t *fields) {
    for (int i = 0; i < frame->component_count; i++, fields += 3) {
        int across = fields[1] >> 4, down = fields[1] & 15;
        if (down < 1 || down > across || across > (i == 0 ? 2 : 1) || fields[2] >= TABLE_SLOTS ||
            !segments->quantisers[fields[2]])
            return false;
        if (frame->component_count == 1)
            across = down = 1;
        frame->components[i] =
            (Component){across, down, frame->mcu_blocks, segments->quantisers[fields[2]]};
        frame->mcu_blocks += across * down;
    }
    return true;
}

static bool read_frame(JpegFrame *frame, const Segments *segments) {
    Bytes body = segments->frame;
    if (body.size < 6 || body.data[0] != 8)
        return false;
    frame->height = load_be16(body.data + 1);
    frame->width = load_be16(body.data + 3);
    int count = frame->component_count = body.data[5];
    const uint8_t *fields = body.data + 6;
    if ((count != 1 && count != 3) || body.size != 6 + 3 * (size_t)count ||
        MIN(frame->width, frame->height) == 0 || MAX(frame->width, frame->height) > MAX_SIDE ||
        !read_components(frame, segments, fields))
        return false;
    if (count == 3 && (segments->denies_ycbcr || fields[0] == 'R' || fields[0] == fields[3] ||
                       fields[0] == fields[6] || fields[3] == fields[6]))
        return false;

    const Component *luma = &frame->components[0];
    frame->mcu_columns = DIVIDE_UP(frame->width, BLOCK_SIDE * luma->across);
    frame->mcu_rows = DIVIDE_UP(frame->height, BLOCK_SIDE * luma->down);
    frame->restart_interval = segments->restart_interval ? segments->restart_interval
                                                         : frame->mcu_columns * frame->mcu_rows;
    /* libjpeg doesn't interpolate chroma that is under three samples wide. */
    return luma->across == 1 || frame->width > 4;
}

static int find_or_add_coding(JpegFrame *frame, CodingSpec spec) {
    for (int i = 0; i < frame->coding_count; i++)
        if (bytes_equal(frame->codings[i].dc, spec.dc) &&
            bytes_equal(frame->codings[i].ac, spec.ac))
            return i;
    frame->codings[frame->coding_count] = spec;
    return frame->coding_count++;
}

static bool read_scan_header(JpegFrame *frame, const Segments *segments, Bytes body) {
    static const uint8_t ALL_COEFFICIENTS[] = {0, BLOCK_SIZE - 1, 0};
    size_t count = frame->component_count;
    if (body.size != 4 + 2 * count || body.data[0] != count ||
        memcmp(body.data + 1 + 2 * count, ALL_COEFFICIENTS, sizeof ALL_COEFFICIENTS) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *fields = body.data + 1 + 2 * i;
        int dc = fields[1] >> 4, ac = fields[1] & 15;
        if (fields[0] != segments->frame.data[6 + 3 * i] || dc >= TABLE_SLOTS || ac >= TABLE_SLOTS)
            return false;
        CodingSpec spec = {segments->codes.specs[0][dc], segments->codes.specs[1][ac]};
        if (!spec.dc.data || !spec.ac.data)
            return false;
        const Component *component = &frame->components[i];
        memset(frame->block_coding + component->first_block, find_or_add_coding(frame, spec),
               component->across * component->down);
    }
    return true;
}

bool frame_parse(JpegFrame *frame, Bytes file) {
    if (!bytes_start_with(file, "\xff\xd8", 2))
        return false;
    *frame = (JpegFrame){0};
    Segments segments = {0};
    Bytes rest = bytes_after(file, 2), body;
    for (int marker; take_segment(&rest, &marker, &body);) {
        if (marker == MARKER_SOS) {
            frame->scan = rest;
            return read_frame(frame, &segments) && read_scan_header(frame, &segments, body);
        }
        if (!read_segment(&segments, marker, body))
            return false;
    }
    return false;
}
