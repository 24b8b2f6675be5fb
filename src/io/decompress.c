#include "io/decompress.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/memory.h"

static void leave(Flow *flow, size_t in_size, size_t out_size) {
    flow->in += flow->in_size - in_size;
    flow->out += flow->out_size - out_size;
    flow->in_size = in_size;
    flow->out_size = out_size;
}

typedef struct {
    struct inflate_state state;
    /* isal_inflate would read the header itself, but loses its place when it arrives in pieces. */
    struct isal_gzip_header header;
    bool awaits_header;
} Deflate;

static void *start_zlib(void) {
    Deflate *deflate = NEW(Deflate);
    isal_inflate_init(&deflate->state);
    deflate->state.crc_flag = ISAL_ZLIB;
    return deflate;
}

static void *start_gzip(void) {
    Deflate *deflate = start_zlib();
    deflate->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    deflate->awaits_header = true;
    return deflate;
}

static FlowStatus step_deflate(void *opaque, Flow *flow) {
    Deflate *deflate = opaque;
    struct inflate_state *state = &deflate->state;
    state->next_in = flow->in;
    state->avail_in = flow->in_size;
    state->next_out = flow->out;
    state->avail_out = flow->out_size;
    int status = ISAL_DECOMP_OK;
    if (deflate->awaits_header) {
        status = isal_read_gzip_header(state, &deflate->header);
        deflate->awaits_header = status != ISAL_DECOMP_OK;
    }
    if (!deflate->awaits_header)
        status = isal_inflate(state);
    /* On damaged data ISA-L stays within its buffers, but its counters may run past them. */
    if (state->avail_in > flow->in_size || state->avail_out > flow->out_size)
        return FLOW_DAMAGED;
    leave(flow, state->avail_in, state->avail_out);
    if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT)
        return FLOW_DAMAGED;
    return state->block_state == ISAL_BLOCK_FINISH ? FLOW_END : FLOW_MORE;
}

/* Where a library can't start, its first step fails. */
static void *start_bzip2(void) {
    bz_stream *stream = NEW(bz_stream);
    BZ2_bzDecompressInit(stream, 0, 0);
    return stream;
}

static FlowStatus step_bzip2(void *state, Flow *flow) {
    bz_stream *stream = state;
    stream->next_in = (char *)flow->in;
    stream->avail_in = flow->in_size;
    stream->next_out = (char *)flow->out;
    stream->avail_out = flow->out_size;
    int status = BZ2_bzDecompress(stream);
    leave(flow, stream->avail_in, stream->avail_out);
    return status == BZ_OK ? FLOW_MORE : status == BZ_STREAM_END ? FLOW_END : FLOW_DAMAGED;
}

static void finish_bzip2(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void *start_xz(void) {
    lzma_stream *stream = NEW(lzma_stream);
    if (lzma_stream_decoder(stream, UINT64_MAX, 0) != LZMA_OK)
        lzma_end(stream);
    return stream;
}

static FlowStatus step_xz(void *state, Flow *flow) {
    lzma_stream *stream = state;
    stream->next_in = flow->in;
    stream->avail_in = flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = flow->out_size;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    leave(flow, stream->avail_in, stream->avail_out);
    if (status == LZMA_MEM_ERROR)
        return FLOW_NO_MEMORY;
    if (status == LZMA_OK || status == LZMA_BUF_ERROR)
        return FLOW_MORE;
    return status == LZMA_STREAM_END ? FLOW_END : FLOW_DAMAGED;
}

static void finish_xz(void *state) {
    lzma_end(state);
    free(state);
}

/* By default the library refuses the windows of `zstd --long=28` and above. */
static void *start_zstd(void) {
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (stream)
        ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return stream;
}

static FlowStatus step_zstd(void *state, Flow *flow) {
    if (!state)
        return FLOW_NO_MEMORY;
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t status = ZSTD_decompressStream(state, &out, &in);
    leave(flow, in.size - in.pos, out.size - out.pos);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return FLOW_NO_MEMORY;
    return ZSTD_isError(status) ? FLOW_DAMAGED : status ? FLOW_MORE : FLOW_END;
}

static void finish_zstd(void *state) {
    ZSTD_freeDStream(state);
}

bool gzip_starts(Bytes data) {
    return bytes_start_with(data, "\x1f\x8b\x08", 3);
}

/* RFC 1950: deflate, any window up to 32 KiB, any level, no preset dictionary, and a check. */
bool zlib_starts(Bytes data) {
    return data.size >= 2 && (load_be16(data.data) & 0x8f20) == 0x0800 &&
           load_be16(data.data) % 31 == 0;
}

static bool bzip2_starts(Bytes data) {
    return bytes_start_with(data, "BZh", 3);
}

static bool xz_starts(Bytes data) {
    return bytes_start_with(data, "\xfd\x37zXZ", 5);
}

static bool zstd_starts(Bytes data) {
    uint32_t magic = data.size >= sizeof magic ? load_le32(data.data) : 0;
    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static const Compression COMPRESSIONS[] = {
    {"gzip", gzip_starts, start_gzip, step_deflate, free},
    {"zlib", zlib_starts, start_zlib, step_deflate, free},
    {"bzip2", bzip2_starts, start_bzip2, step_bzip2, finish_bzip2},
    {"xz", xz_starts, start_xz, step_xz, finish_xz},
    {"zstd", zstd_starts, start_zstd, step_zstd, finish_zstd},
};

const Compression *compression_of(Bytes head) {
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++)
        if (COMPRESSIONS[i].starts(head))
            return &COMPRESSIONS[i];
    return NULL;
}

static bool inflate_member(const Compression *gzip, Bytes *rest, uint64_t limit, Buffer *out) {
    enum { PIECE_SIZE = 1 << 20 };
    void *state = gzip->start();
    FlowStatus step = FLOW_MORE;
    for (bool moved = true; step == FLOW_MORE && moved;) {
        size_t room = MIN(PIECE_SIZE, limit - out->size);
        Flow flow = {(uint8_t *)rest->data, buffer_extend(out, room), MIN(PIECE_SIZE, rest->size),
                     room};
        step = gzip->step(state, &flow);
        out->size -= flow.out_size;
        moved = flow.in != rest->data || flow.out_size < room;
        *rest = (Bytes){flow.in, rest->size - (flow.in - rest->data)};
    }
    gzip->finish(state);
    return step == FLOW_END;
}

bool gzip_inflate(Bytes gzipped, uint64_t limit, Buffer *out) {
    const Compression *compression = compression_of(gzipped);
    if (!compression)
        return false;
    while (compression->starts(gzipped)) {
        if (!inflate_member(compression, &gzipped, limit, out))
            return false;
        while (gzipped.size && !*gzipped.data) /* members may be padded */
            gzipped = bytes_after(gzipped, 1);
    }
    return true;
}
