#include "source/gzip.h"

#include "source/container/decompress.h"

enum { STEP = 1 << 20 };

static bool inflate_member(const Compression *gzip, Bytes *rest, uint64_t limit, Buffer *out) {
    void *state = gzip->start();
    Step step = STEP_MORE;
    for (bool moved = true; step == STEP_MORE && moved;) {
        size_t room = MIN(STEP, limit - out->size);
        Flow flow = {(uint8_t *)rest->data, buffer_extend(out, room), MIN(STEP, rest->size), room};
        step = gzip->step(state, &flow);
        out->size -= flow.out_size;
        moved = flow.in != rest->data || flow.out_size < room;
        *rest = (Bytes){flow.in, rest->size - (flow.in - rest->data)};
    }
    gzip->finish(state);
    return step == STEP_END;
}

bool gzip_inflate(Bytes gzipped, uint64_t limit, Buffer *out) {
    bool is_whole = true;
    while (is_whole && gzip_starts(gzipped))
        is_whole = inflate_member(compression_of(gzipped), &gzipped, limit, out);
    return is_whole;
}
