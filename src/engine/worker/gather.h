/* PHASE_GATHER: copies one row's pieces to their targets, padding images and widening masks. */
#pragma once

#include "engine/batch/slot.h"

enum { MASK_PADDING = 255 };

void gather_row(const Slot *slot, uint32_t row);
