#include "client/protocol.h"

#include <stdlib.h>
#include <string.h>

/* Begins a command's payload. The order's indices and batch ends follow, then the state. */
typedef struct {
    uint64_t count, carried, batch_count, has_state;
} CommandHead;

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

static bool has_arrays(Verb verb) {
    return verb == COMMAND_SET_ORDER || verb == COMMAND_FOLLOW_ORDER;
}

void protocol_send_command(int socket, const Command *command) {
    Message message = {.kind = MESSAGE_COMMAND, .item = command->verb, .value = command->epoch};
    const stoker_order *order = &command->order;
    CommandHead head = {order->count, order->carried, order->batch_count, command->state != NULL};
    size_t width = has_arrays(command->verb) ? sizeof(int64_t) : 0;
    struct iovec parts[] = {
        {&head, sizeof head},
        {(int64_t *)order->indices, order->count * width},
        {(int64_t *)order->batch_ends, order->batch_count * width},
        {(char *)command->state, command->state ? strlen(command->state) : 0},
    };
    wire_send(socket, message, parts, COUNT_OF(parts), -1);
}

bool protocol_read_command(const Received *received, Command *command) {
    const Message *message = &received->message;
    if (message->kind != MESSAGE_COMMAND || message->item > COMMAND_CLASSES ||
        message->size < sizeof(CommandHead))
        return false;
    const CommandHead *head = (const CommandHead *)received->payload;
    const int64_t *rest = (const int64_t *)(head + 1);
    stoker_order order = {
        .count = head->count, .carried = head->carried, .batch_count = head->batch_count};
    if (has_arrays((Verb)message->item)) {
        uint64_t numbers = (message->size - sizeof *head) / sizeof *rest;
        if (order.count > numbers || order.batch_count > numbers - order.count)
            return false;
        order.indices = rest;
        order.batch_ends = rest + order.count;
        rest += order.count + order.batch_count;
    }
    const char *state = head->has_state ? (const char *)rest : NULL;
    *command = (Command){(Verb)message->item, message->value, state, order};
    return true;
}

void protocol_send_answer(int socket, Answer answer) {
    size_t size = answer.indices ? answer.count * sizeof *answer.indices : 0;
    wire_send(socket, (Message){.kind = MESSAGE_DONE, .value = answer.count},
              &(struct iovec){(int64_t *)answer.indices, size}, 1, -1);
}

Answer protocol_read_answer(const Received *received) {
    const Message *message = &received->message;
    uint64_t count = received->payload ? message->size / sizeof(int64_t) : message->value;
    return (Answer){(int64_t)count, (const int64_t *)received->payload};
}

bool protocol_send_words(int socket, const char *const *words) {
    size_t size = 0;
    for (size_t i = 0; words && words[i]; i++)
        size += strlen(words[i]) + 1;
    char *text = malloc(size + 1);
    if (!text)
        return false;
    for (size_t i = 0, at = 0; words && words[i]; i++)
        at = stpcpy(text + at, words[i]) + 1 - text;
    wire_send(socket, (Message){.kind = MESSAGE_WORDS}, &(struct iovec){text, size}, 1, -1);
    free(text);
    return true;
}
