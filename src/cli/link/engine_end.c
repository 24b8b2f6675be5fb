#include "cli/link/engine_end.h"

DeviceRequest serve_device_request(const Settings *settings) {
    /* Where the ring is only pinned, the local rank does no more than choose the GPU. */
    bool pins_elsewhere = settings->workers.pin_device_id != SETTING_AUTO &&
                          strcmp(settings->workers.device, "cpu") == 0;
    return (DeviceRequest){.device = settings->workers.device,
                           .pin_memory = settings->workers.pin_memory,
                           .local_rank = pins_elsewhere ? (int)settings->workers.pin_device_id
                                                        : settings->workers.local_rank};
}

bool serve_command(Engine *engine, const Command *command, int64_t *answer, Error *error) {
    switch (command->verb) {
    case COMMAND_SEEK:
        return engine_seek(engine, command->state, error);
    case COMMAND_SEEK_EPOCH:
        return engine_seek_epoch(engine, command->epoch, error);
    case COMMAND_SET_ORDER:
        return engine_set_order(engine, command->epoch, command->indices, command->count,
                                command->batch_ends, command->batch_count, error);
    case COMMAND_COUNT_BATCHES:
        *answer = engine_epoch_batches(engine, command->epoch);
        return true;
    }
    return FAIL(error, ERROR_SYSTEM, "libstoker sent an unknown command");
}
