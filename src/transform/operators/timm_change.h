/* One of the changes that timm's policies are made of: its AugmentOp. */
#pragma once

#include "transform/operators/builtin.h"

/* timm's `hparams`. */
typedef struct {
    double magnitude_std, magnitude_max, translate_pct, translate_const;
    Numbers img_mean;
    Filter interpolation;
    bool draws_interpolation;
    Border border;
} Hparams;

/* `given` is a dict, or NULL. A member that it leaves out, and that has no default, stays. */
bool hparams_read(Hparams *hparams, const Value *given, const Planner *planner, const Chain *chain,
                  Error *error);

typedef struct TimmChange TimmChange;

/* By timm's name for it, such as "ShearX"; or NULL. */
const TimmChange *timm_change_named(const char *name);

bool timm_change_apply(const TimmChange *change, double magnitude, const Hparams *hparams,
                       View *view, Random *random, Error *error);
