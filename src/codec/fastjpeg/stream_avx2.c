#include "codec/fastjpeg/stream.h"

#include <immintrin.h>

#include "codec/jpeg/markers.h"

enum { CHUNK = 64 };

/* Copies a whole chunk, and returns how many of its bytes come before the first 0xff. */
static size_t copy_chunk(uint8_t *out, const uint8_t *in) {
    const __m256i all_ones = _mm256_set1_epi8(-1);
    __m256i low = _mm256_loadu_si256((const __m256i *)in);
    __m256i high = _mm256_loadu_si256((const __m256i *)in + 1);
    _mm256_storeu_si256((__m256i *)out, low);
    _mm256_storeu_si256((__m256i *)out + 1, high);
    uint64_t in_low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, all_ones));
    uint64_t in_high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, all_ones));
    return _tzcnt_u64(in_low | in_high << 32);
}

static void note_start(BitStream *stream, const uint8_t *out) {
    uint32_t position = (out - stream->bytes.data) * 8;
    buffer_append(&stream->starts, &position, sizeof position);
}

bool stream_load(BitStream *stream, const JpegFrame *frame) {
    size_t size = MIN(frame->scan.size, (size_t)STREAM_MAX_BYTES);
    buffer_reserve(&stream->bytes, size + STREAM_PADDING);
    stream->starts.size = 0;
    const uint8_t *in = frame->scan.data, *end = in + size;
    uint8_t *out = stream->bytes.data;
    note_start(stream, out);
    for (int restarts = 0; in < end;) {
        size_t plain = copy_chunk(out, in);
        if (plain == CHUNK) {
            in += CHUNK, out += CHUNK;
            continue;
        }
        in += plain + 2, out += plain;
        if (in > end)
            break;
        if (in[-1] == 0) {
            out++;
            continue;
        }
        note_start(stream, out);
        if (in[-1] == MARKER_EOI) {
            stream->bytes.size = out - stream->bytes.data;
            /* A block takes two bits or more, so sizes in the header can't claim much memory. */
            size_t mcus = (size_t)frame->mcu_columns * frame->mcu_rows;
            return (size_t)restarts == (mcus - 1) / frame->restart_interval &&
                   mcus * frame->mcu_blocks <= stream->bytes.size * 4;
        }
        if (in[-1] != MARKER_RST0 + restarts++ % 8)
            break;
    }
    return false;
}
