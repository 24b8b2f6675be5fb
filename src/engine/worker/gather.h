/* PHASE_GATHER: copies one row's pieces to their targets, and pads pixels that are smaller. */
#pragma once

#include "engine/batch/slot.h"

void gather_row(const Slot *slot, uint32_t row);
