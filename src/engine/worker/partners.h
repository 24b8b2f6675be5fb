/* Loads the further samples that a row's transform asks for. The feed has chosen them. */
#pragma once

#include "engine/worker/sample_load.h"

/* One row's. Idle when zeroed, and reusable. */
typedef struct {
    SampleLoad *loads; /* made on first need */
    int started, finished;
} PartnerLoads;

/* How many of a row's partners may be read ahead, where each takes so many reads. */
int partners_read_ahead(const SharedState *shared, uint32_t reads_a_sample);

/* Starts up to `count` of them. Each start needs one cancel, which ends those that are left. */
void partner_loads_start(PartnerLoads *loads, WorkerContext *context, const Slot *slot,
                         uint32_t row, int count);
void partner_loads_cancel(PartnerLoads *loads, WorkerContext *context);
void partner_loads_free(PartnerLoads *loads);

/* A thread's decoders for partners, and those of the row at hand. NULL if the plan has none. */
OpenPartners *partners_create(WorkerContext *context);
void partners_destroy(OpenPartners *partners);

/* Around the writing of a row. If that failed, and for a partner's fault, the end names the partner
 * in `error` and in the row. */
void partners_begin(OpenPartners *partners, PartnerLoads *loads, const Slot *slot, uint32_t row);
void partners_end(OpenPartners *partners, const Datum *data, bool is_written, Error *error);

/* For the plan, between those two. */
PartnerSource *partners_source(OpenPartners *partners);
uint64_t partners_busy_time(const OpenPartners *partners);
