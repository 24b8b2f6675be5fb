#include "engine/worker/meter.h"

#include "base/clock.h"
#include "engine/trace.h"

/* Readers need no order between these values, and a sample may take only microseconds. */
#define PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define POKE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

void meter_begin_row(Meter *meter, RowRef row) {
    WorkerStatus *status = meter->status;
    POKE(status->slot, row.slot);
    POKE(status->row, row.row);
    POKE(status->rows_begun, PEEK(status->rows_begun) + 1);
}

void meter_reassign(Meter *meter, Stage stage, uint64_t nanoseconds) {
    WorkerStatus *status = meter->status;
    POKE(status->nanoseconds[stage], PEEK(status->nanoseconds[stage]) + nanoseconds);
    if (meter->trace_fd >= 0 && stage != STAGE_CLAIM && nanoseconds)
        trace_add(&meter->events, meter->thread, stage_name(stage), meter->stage_start,
                  meter->stage_start + nanoseconds);
    meter->stage_start += nanoseconds;
}

void meter_enter(Meter *meter, Stage stage) {
    if (PEEK(meter->status->stage) == stage)
        return;
    meter_reassign(meter, PEEK(meter->status->stage), clock_now() - meter->stage_start);
    POKE(meter->status->stage, stage);
}

void meter_flush(Meter *meter) {
    if (meter->events.size)
        trace_flush(meter->trace_fd, &meter->events);
}
