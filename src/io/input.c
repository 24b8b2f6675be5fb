#include "io/input.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/decompress.h"
#include "io/file.h"

enum { STORED_CAPACITY = 128 << 10 };

struct Input {
    File *file; /* or */
    Pipe *pipe;
    uint64_t file_offset;
    Timeout timeout;
    HeadTest *is_plain;

    bool has_begun, stored_has_ended;
    const Compression *compression; /* NULL for none */
    void *member;                   /* its state; NULL between members */
    Flow flow;                      /* `in` is what is left of `stored` */
    uint8_t stored[STORED_CAPACITY];
};

Input *input_open(const char *name, bool is_file, HeadTest *is_plain, Timeout timeout,
                  Error *error) {
    Input *input = NEW(Input);
    input->timeout = timeout;
    input->is_plain = is_plain;
    if (is_file)
        input->file = file_open(name, timeout, error);
    else
        input->pipe = pipe_open(name, error);
    if (!input->file && !input->pipe) {
        free(input);
        return NULL;
    }
    return input;
}

void input_close(Input *input) {
    if (!input)
        return;
    if (input->member)
        input->compression->finish(input->member);
    file_close(input->file);
    pipe_close(input->pipe);
    free(input);
}

bool input_is_compressed(const Input *input) {
    return input->compression != NULL;
}

uint64_t input_version(const Input *input) {
    return input->file ? file_version(input->file) : 0;
}

void input_set_timeout(Input *input, Timeout timeout) {
    input->timeout = timeout;
}

static bool read_stored(Input *input, void *out, size_t capacity, size_t *got, Error *error) {
    *got = 0;
    if (input->stored_has_ended)
        return true;
    if (input->file) {
        if (!file_read_some(input->file, input->file_offset, out, capacity, got, error))
            return false;
        input->file_offset += *got;
    } else if (!pipe_read(input->pipe, input->timeout, out, capacity, got, error)) {
        return false;
    }
    input->stored_has_ended = *got == 0;
    return true;
}

static bool begin(Input *input, Error *error) {
    size_t size = 0;
    for (size_t got; size < INPUT_HEAD_SIZE && !input->stored_has_ended; size += got)
        if (!read_stored(input, input->stored + size, STORED_CAPACITY - size, &got, error))
            return false;
    Bytes head = {input->stored, size};
    input->compression = input->is_plain && input->is_plain(head) ? NULL : compression_of(head);
    input->flow = (Flow){.in = input->stored, .in_size = size};
    input->has_begun = true;
    return true;
}

static bool read_plain(Input *input, void *out, size_t capacity, size_t *got, Error *error) {
    Flow *flow = &input->flow;
    if (!flow->in_size)
        return read_stored(input, out, capacity, got, error);
    *got = MIN(capacity, flow->in_size);
    memcpy(out, flow->in, *got);
    flow->in += *got;
    flow->in_size -= *got;
    return true;
}

/* Members may be padded with zeros. */
static void start_member(Input *input) {
    Flow *flow = &input->flow;
    for (; flow->in_size && *flow->in == 0; flow->in_size--)
        flow->in++;
    if (flow->in_size)
        input->member = input->compression->start();
}

static bool step_member(Input *input, Error *error) {
    const Compression *compression = input->compression;
    size_t left = input->flow.in_size, room = input->flow.out_size;
    FlowStatus step = compression->step(input->member, &input->flow);
    bool is_stuck =
        step == FLOW_MORE && input->flow.in_size == left && input->flow.out_size == room;
    if (step == FLOW_NO_MEMORY)
        return FAIL(error, ERROR_SYSTEM, "out of memory for the window of its %s data; unpack it",
                    compression->name);
    if (step == FLOW_DAMAGED || (is_stuck && left))
        return FAIL(error, ERROR_DATA, "the %s data is damaged; copy it again", compression->name);
    if (step == FLOW_END) {
        compression->finish(input->member);
        input->member = NULL;
    } else if (is_stuck && input->stored_has_ended) {
        return FAIL(error, ERROR_DATA, "the %s data is cut short; copy it again",
                    compression->name);
    }
    return true;
}

static bool read_compressed(Input *input, void *out, size_t capacity, size_t *got, Error *error) {
    Flow *flow = &input->flow;
    flow->out = out;
    flow->out_size = capacity;
    for (;;) {
        if (!input->member)
            start_member(input);
        if (input->member && !step_member(input, error))
            return false;
        *got = capacity - flow->out_size;
        if (*got || (input->stored_has_ended && !flow->in_size && !input->member))
            return true;
        if (!flow->in_size) {
            flow->in = input->stored;
            if (!read_stored(input, input->stored, STORED_CAPACITY, &flow->in_size, error))
                return false;
        }
    }
}

bool input_read(Input *input, void *out, size_t capacity, size_t *got, Error *error) {
    if (!input->has_begun && !begin(input, error))
        return false;
    return (input->compression ? read_compressed : read_plain)(input, out, capacity, got, error);
}
