/* One slot, laid out for a command line, without workers. */
#pragma once

#include "engine/batch/slot.h"

enum { FIXTURE_ROWS = 3 };

typedef struct {
    Settings settings;
    Dataset dataset;
    SlotLayout layout;
    Slot slot;
    Error error;
} SlotFixture;

/* The source is a list of three gray images, with the columns image, label, mask (twice their
 * size), note and pair. `options` are split at spaces. Close it after a failure too. */
bool fixture_open(SlotFixture *fixture, const char *options, bool device_finishes);
void fixture_close(SlotFixture *fixture);

/* Both fail the test if there is none of that name. */
const BatchField *fixture_field(const SlotFixture *fixture, const char *name);
const BatchTensor *fixture_tensor(const SlotFixture *fixture, const char *name);

/* Gives a row of a field that isn't dense these values, as a worker would. */
void fixture_put(SlotFixture *fixture, const char *name, uint32_t row, int width, int height,
                 const void *values);
