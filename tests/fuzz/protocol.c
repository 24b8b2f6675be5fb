/* Any bytes as what either half gets on the control socket. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/protocol.h"

/* Two messages of this size fit a socket, so nothing here waits. */
enum { MOST_BYTES = 1 << 15 };

/* A message may claim any size. Asking for that much must fail as it does without a sanitizer. */
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier)
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}

static void require(bool holds) {
    if (!holds)
        abort();
}

static bool same_numbers(const int64_t *a, const int64_t *b, size_t count) {
    return a && b ? memcmp(a, b, count * sizeof *a) == 0 : a == b;
}

/* A command that was accepted comes through the socket again unchanged. */
static void check_command(const Command *command) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    protocol_send_command(ends[0], command);
    Received received;
    Command again;
    require(wire_receive(ends[1], &received) == WIRE_MESSAGE);
    require(protocol_read_command(&received, &again));
    const stoker_order *sent = &command->order, *got = &again.order;
    require(again.verb == command->verb && again.epoch == command->epoch &&
            got->count == sent->count && got->carried == sent->carried &&
            got->batch_count == sent->batch_count);
    require(same_numbers(got->indices, sent->indices, got->count) &&
            same_numbers(got->batch_ends, sent->batch_ends, got->batch_count));
    require(again.state && command->state ? strcmp(again.state, command->state) == 0
                                          : again.state == command->state);
    wire_discard(&received);
    close(ends[0]);
    close(ends[1]);
}

static void read_every_way(const Received *received, RingShape *ring) {
    RingShape shape;
    const char *description;
    if (protocol_read_ready(received, &shape, &description)) {
        require(strlen(description) <= received->message.size - sizeof shape);
        *ring = shape;
    }
    Arrival arrival;
    require(!protocol_read_arrival(received, ring, &arrival) || arrival.slot < ring->slot_count);
    Error error;
    protocol_read_error(received, &error);
    require(status_of(&error) < 0 && status_of(&error) >= STOKER_SYSTEM_ERROR);
    Answer answer = protocol_read_answer(received);
    require(!answer.indices || answer.count * sizeof *answer.indices <= received->message.size);
    Command command;
    if (protocol_read_command(received, &command))
        check_command(&command);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    size = MIN(size, MOST_BYTES);
    require(write(ends[0], data, size) == (ssize_t)size);
    close(ends[0]);
    RingShape ring = {0};
    Received received;
    while (wire_receive(ends[1], &received) == WIRE_MESSAGE) {
        read_every_way(&received, &ring);
        wire_discard(&received);
    }
    close(ends[1]);
    return 0;
}
