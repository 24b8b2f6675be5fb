#include <criterion/criterion.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <signal.h>
#include <stdlib.h>

#include "base/random.h"
#include "io/decompress.h"
#include "io/pipe.h"

enum { PLAIN_SIZE = 100000 };

/* Noise is stored as it is, and the rest in Huffman codes. */
static Buffer make_plain(bool is_noise) {
    Buffer plain = {0};
    Random random = {1, 0};
    while (plain.size < PLAIN_SIZE)
        buffer_append(&plain, &(uint8_t){random_below(&random, is_noise ? 256 : 3)}, 1);
    return plain;
}

static Buffer deflate_all(Bytes plain, bool is_gzip) {
    Buffer out = {0};
    if (is_gzip) /* with every optional part but a checksum */
        buffer_append(&out, "\x1f\x8b\x08\x1c\0\0\0\0\0\x03\x05\0extraname\0comment", 30);
    else
        buffer_append(&out, "\x78\x9c", 2);
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = is_gzip ? IGZIP_GZIP_NO_HDR : IGZIP_ZLIB_NO_HDR;
    stream.end_of_stream = true;
    stream.next_in = (uint8_t *)plain.data;
    stream.avail_in = plain.size;
    stream.avail_out = 2 * plain.size;
    stream.next_out = buffer_extend(&out, stream.avail_out);
    cr_assert_eq(isal_deflate_stateless(&stream), COMP_OK);
    out.size -= stream.avail_out;
    return out;
}

static void expect_inflates(Bytes stored, Bytes plain, size_t in_step, size_t out_step) {
    const Compression *compression = compression_of(stored);
    void *state = compression->start();
    Buffer out = {0};
    Flow flow = {.in = (uint8_t *)stored.data, .out = buffer_extend(&out, plain.size + out_step)};
    FlowStatus step = FLOW_MORE;
    for (size_t steps = 0; step == FLOW_MORE && steps < stored.size + plain.size; steps++) {
        flow.in_size = MIN(in_step, (size_t)(stored.data + stored.size - flow.in));
        flow.out_size = out_step;
        step = compression->step(state, &flow);
    }
    cr_assert_eq(step, FLOW_END, "%s by %zu and %zu", compression->name, in_step, out_step);
    cr_assert_eq(flow.in, stored.data + stored.size);
    cr_assert(bytes_equal((Bytes){out.data, flow.out - out.data}, plain));
    compression->finish(state);
    buffer_free(&out);
}

Test(streams, deflate_may_arrive_in_any_pieces) {
    static const size_t STEPS[] = {1, 3, 13, 4096, PLAIN_SIZE};
    for (int form = 0; form < 4; form++) {
        Buffer plain = make_plain(form / 2), stored = deflate_all(buffer_bytes(&plain), form % 2);
        for (size_t i = 0; i < COUNT_OF(STEPS) * COUNT_OF(STEPS); i++)
            expect_inflates(buffer_bytes(&stored), buffer_bytes(&plain), STEPS[i / COUNT_OF(STEPS)],
                            STEPS[i % COUNT_OF(STEPS)]);
        buffer_free(&stored);
        buffer_free(&plain);
    }
}

Test(streams, damaged_deflate_never_moves_past_its_buffers) {
    uint8_t stored[] = {0x1f, 0x8b, 0x08, 0x00, 0x80, 0x43, 0x2e, 0x6b, 0x02, 0xff, 0x63, 0x60,
                        0xe0, 0x66, 0x62, 0x60, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                        0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                        0xff, 0xff, 0xff, 0xff, 0xff, 0x60, 0x00, 0x61, 0x66, 0x06, 0x24, 0x00,
                        0x00, 0x14, 0xbc, 0xc8, 0xae, 0x18, 0x00, 0x00, 0x60, 0x00};
    uint8_t out[1 << 16];
    Flow flow = {stored, out, sizeof stored, sizeof out};
    const Compression *gzip = compression_of((Bytes){stored, sizeof stored});
    void *state = gzip->start();
    cr_assert_eq(gzip->step(state, &flow), FLOW_DAMAGED);
    cr_assert(flow.in_size <= sizeof stored && flow.out_size <= sizeof out);
    gzip->finish(state);
}

Test(streams, a_silent_command_can_be_cancelled_and_is_ended) {
    Error error;
    Pipe *pipe = pipe_open("pipe:echo $$; exec sleep 1000", &error);
    char text[32] = {0};
    size_t got;
    cr_assert(pipe_read(pipe, (Timeout){0}, text, sizeof text - 1, &got, &error));
    pid_t command = (pid_t)strtol(text, NULL, 10);
    cr_assert_gt(command, 1);

    _Atomic bool cancel = true;
    cr_assert_not(pipe_read(pipe, (Timeout){.cancel = &cancel}, text, sizeof text, &got, &error));
    cr_assert_str_eq(error.message, "reading was cancelled");
    pipe_close(pipe);
    cr_assert(kill(command, 0) != 0 && errno == ESRCH);
}
