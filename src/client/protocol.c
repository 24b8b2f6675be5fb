#include "client/protocol.h"

#include <string.h>

/* Begins an order's payload. The indices follow, then the batch ends. */
typedef struct {
    uint64_t count, batch_count, has_batch_ends;
} OrderHead;

bool protocol_read_ready(const Received *received, RingShape *shape, const char **description) {
    if (received->message.size < sizeof *shape)
        return false;
    memcpy(shape, received->payload, sizeof *shape);
    *description = received->payload + sizeof *shape;
    return shape->fixed_size <= shape->size && shape->lendable < shape->slot_count;
}

bool protocol_read_arrival(const Received *received, const RingShape *shape, Arrival *arrival) {
    *arrival = (Arrival){received->message.item, received->message.value};
    return arrival->slot < shape->slot_count && arrival->offset < shape->size;
}

void protocol_read_error(const Received *received, Error *error) {
    uint32_t kind = received->message.item;
    bool is_known = kind == ERROR_USAGE || kind == ERROR_DATA;
    error_set(error, is_known ? (ErrorKind)kind : ERROR_SYSTEM, "%s", wire_text(received));
}

void protocol_send_command(int socket, const Command *command) {
    Message message = {.kind = MESSAGE_COMMAND, .item = command->verb, .value = command->epoch};
    if (command->verb != COMMAND_SET_ORDER) {
        wire_send_text(socket, message, command->state ? command->state : "");
        return;
    }
    OrderHead head = {command->count, command->batch_count, command->batch_ends != NULL};
    struct iovec parts[] = {
        {&head, sizeof head},
        {(int64_t *)command->indices, command->count * sizeof(int64_t)},
        {(int64_t *)command->batch_ends, command->batch_count * sizeof(int64_t)},
    };
    wire_send(socket, message, parts, COUNT_OF(parts), -1);
}

static bool read_order(const Received *received, Command *command) {
    if (received->message.size < sizeof(OrderHead))
        return false;
    const OrderHead *head = (const OrderHead *)received->payload;
    uint64_t numbers = (received->message.size - sizeof *head) / sizeof(int64_t);
    if (head->count > numbers || head->batch_count != numbers - head->count ||
        (head->batch_count && !head->has_batch_ends))
        return false;
    command->indices = (const int64_t *)(head + 1);
    command->count = head->count;
    command->batch_ends = head->has_batch_ends ? command->indices + head->count : NULL;
    command->batch_count = head->batch_count;
    return true;
}

bool protocol_read_command(const Received *received, Command *command) {
    const Message *message = &received->message;
    if (message->kind != MESSAGE_COMMAND || message->item > COMMAND_COUNT_BATCHES)
        return false;
    *command = (Command){.verb = (Verb)message->item, .epoch = message->value};
    if (command->verb == COMMAND_SET_ORDER)
        return read_order(received, command);
    command->state = wire_text(received);
    return true;
}
