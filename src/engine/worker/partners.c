#include "engine/worker/partners.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

struct OpenPartners {
    PartnerSource source;
    WorkerContext *context;
    PartnerLoads *loads;
    const Slot *slot;
    uint32_t row;
    int count, opened;
    Decoders decoders[LIMIT_PARTNERS];
    LoadedSample samples[LIMIT_PARTNERS];
};

int partners_read_ahead(const SharedState *shared, uint32_t reads_a_sample) {
    return CLAMP((int)(READER_MAX_READS / reads_a_sample) - 1, 0, shared->layout.partner_count);
}

void partner_loads_start(PartnerLoads *loads, WorkerContext *context, const Slot *slot,
                         uint32_t row, int count) {
    for (; loads->started < count; loads->started++) {
        loads->loads = loads->loads ?: must_calloc(LIMIT_PARTNERS, sizeof *loads->loads);
        sample_load_start(&loads->loads[loads->started], context,
                          slot_partners(slot, row)[loads->started].index, (Bytes){0});
    }
}

void partner_loads_cancel(PartnerLoads *loads, WorkerContext *context) {
    for (int i = loads->finished; i < loads->started; i++)
        sample_load_cancel(&loads->loads[i], context);
    loads->started = loads->finished = 0;
}

void partner_loads_free(PartnerLoads *loads) {
    for (int i = 0; loads->loads && i < LIMIT_PARTNERS; i++)
        sample_read_free(&loads->loads[i].read);
    free(loads->loads);
}

static bool open_next(PartnerSource *source, PlanSample *opened, Error *error) {
    OpenPartners *self = (OpenPartners *)source;
    WorkerContext *context = self->context;
    int number = self->loads->finished++;
    partner_loads_start(self->loads, context, self->slot, self->row, number + 1);
    SampleLoad *load = &self->loads->loads[number];
    const Decoders *decoders = &self->decoders[number];
    LoadedSample *sample = &self->samples[number];
    uint64_t start = clock_now();
    bool ok = sample_load_finish(load, context, sample, error);
    meter_reassign(&context->meter, STAGE_READ, clock_now() - start);
    ok = ok && sample_load_open(load, context, decoders, sample, error);
    self->opened += ok;
    *opened = (PlanSample){sample->data, decoders->items};
    return ok;
}

OpenPartners *partners_create(WorkerContext *context) {
    int count = context->shared->layout.partner_count;
    if (count == 0)
        return NULL;
    OpenPartners *self = NEW(OpenPartners);
    self->source.open_next = open_next;
    self->context = context;
    self->count = count;
    for (int i = 0; i < count; i++)
        decoders_init(&self->decoders[i], &context->shared->dataset->schema);
    return self;
}

void partners_destroy(OpenPartners *partners) {
    for (int i = 0; partners && i < partners->count; i++)
        decoders_free(&partners->decoders[i]);
    free(partners);
}

void partners_begin(OpenPartners *partners, PartnerLoads *loads, const Slot *slot, uint32_t row) {
    partners->loads = loads;
    partners->slot = slot;
    partners->row = row;
    partners->opened = 0;
    partners->source.failed = NO_PARTNER;
}

static bool can_be_decoded(const Decoders *decoders, const Datum *data, Error *error) {
    Datum copies[SAMPLE_MAX_FIELDS];
    return decoders_open(decoders, data, (Bytes){0}, error) &&
           decoders_read_whole(decoders, copies, error);
}

/* Pixels are decoded late, so a fault may show while the plan is at another sample. */
static int find_culprit(OpenPartners *self, const Datum *data, Error *error) {
    if (!can_be_decoded(&self->context->decoders, data, error))
        return NO_PARTNER;
    for (int i = 0; i < self->opened; i++) {
        if (!can_be_decoded(&self->decoders[i], self->samples[i].data, error))
            return i;
    }
    return self->source.failed;
}

void partners_end(OpenPartners *partners, const Datum *data, bool is_written, Error *error) {
    WorkerContext *context = partners->context;
    for (int i = 0; is_written && i < partners->opened; i++)
        sample_load_keep_shortcuts(&partners->samples[i], context);
    if (is_written)
        return;
    int culprit =
        error->kind == ERROR_DATA ? find_culprit(partners, data, error) : partners->source.failed;
    if (culprit == NO_PARTNER)
        return;
    int64_t index = slot_partners(partners->slot, partners->row)[culprit].index;
    error_add_context(error, "its partner %s",
                      source_name(context->shared->dataset->source, index, &context->scratch));
    partners->slot->rows[partners->row].bad_partner = (uint8_t)(culprit + 1);
}

PartnerSource *partners_source(OpenPartners *partners) {
    return partners ? &partners->source : NULL;
}

uint64_t partners_busy_time(const OpenPartners *partners) {
    uint64_t time = 0;
    for (int i = 0; partners && i < partners->count; i++)
        time += decoders_busy_time(&partners->decoders[i]);
    return time;
}
