#include "engine/task_run.h"

#include "engine/engine.h"

static bool collect_rows(const Task *task, const Slot *slot, Error *error) {
    const Piece *results = slot_pieces(slot, slot->layout->result);
    for (uint32_t i = 0; i < slot->header->batch.rows; i++) {
        const Error *fault = slot->rows[i].outcome == ROW_FAULTY ? &slot->faults[i] : NULL;
        if (fault && fault->kind != ERROR_DATA) {
            *error = *fault;
            return false;
        }
        Bytes result =
            fault ? (Bytes){0} : (Bytes){slot->ring + results[i].offset, results[i].count};
        if (!task->collect(task->context, slot->rows[i].at.position, result, fault, error))
            return false;
    }
    return true;
}

static bool collect_all(Engine *engine, const Task *task, Error *error) {
    for (engine_request(engine);;) {
        Delivery delivery;
        EngineStatus status = engine_poll(engine, &delivery, error);
        if (status == ENGINE_END || status == ENGINE_FAILED)
            return status == ENGINE_END;
        if (status == ENGINE_PENDING) {
            engine_wait(engine, -1, -1);
            continue;
        }
        Slot slot = engine_slot(engine, delivery.slot);
        if (!collect_rows(task, &slot, error))
            return false;
        engine_release(engine, delivery.slot);
        engine_request(engine);
    }
}

bool task_run(Dataset *dataset, const Task *task, Error *error) {
    Engine *engine = engine_open_task(dataset, task, error);
    bool ok = engine && collect_all(engine, task, error);
    dataset->has_stuck_reader |= !engine_close(engine);
    return ok;
}
