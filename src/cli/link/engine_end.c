#include "cli/link/engine_end.h"

DeviceRequest serve_device_request(const Settings *settings) {
    /* Where the ring is only pinned, the local rank does no more than choose the GPU. */
    bool pins_elsewhere = settings->workers.pin_device_id != SETTING_AUTO &&
                          strcmp(settings->workers.device, "cpu") == 0;
    return (DeviceRequest){.device = settings->workers.device,
                           .pin_memory = settings->workers.pin_memory,
                           .local_rank = pins_elsewhere ? (int)settings->workers.pin_device_id
                                                        : settings->workers.own_gpu};
}

static bool set_order(Engine *engine, const OrderRequest *request, Answer *answer, Error *error) {
    stoker_order leftover;
    if (!engine_set_order(engine, request, &leftover, error))
        return false;
    *answer = (Answer){(int64_t)leftover.count, leftover.indices};
    return true;
}

bool serve_command(Engine *engine, const Command *command, Answer *answer, Error *error) {
    OrderRequest request = {command->epoch, command->order, command->state,
                            .is_final = command->verb == COMMAND_SET_ORDER};
    *answer = (Answer){0};
    switch (command->verb) {
    case COMMAND_SEEK:
        return engine_seek(engine, command->state ? command->state : "", error);
    case COMMAND_SEEK_EPOCH:
        return engine_seek_epoch(engine, command->epoch, error);
    case COMMAND_SET_ORDER:
    case COMMAND_FOLLOW_ORDER:
        return set_order(engine, &request, answer, error);
    case COMMAND_EPOCH_BATCHES:
        answer->count = engine_epoch_batches(engine, command->epoch);
        return true;
    case COMMAND_ORDER_BATCHES:
        answer->count = engine_order_batches(engine, &request);
        return true;
    case COMMAND_CLASSES:
        answer->indices = engine_classes(engine, &answer->count, error);
        return answer->indices != NULL;
    }
    return FAIL(error, ERROR_SYSTEM, "libstoker sent an unknown command");
}
