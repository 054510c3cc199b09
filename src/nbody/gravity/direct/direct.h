/* Direct gravity on slabs. The forces are a function of the positions and masses alone: nothing is
 * carried from one evaluation to the next, and the number of ranks does not change a bit. */
#pragma once

#include "comm/slabs.h"
#include "driver/workload.h"
#include "nbody/gravity/direct/sum_scale.h"
#include "nbody/gravity/gravity.h"

/* This rank's slab, on the device. */
typedef struct {
    double *position;
    double *velocity;
    double *acceleration;
    double *potential;
    double *mass;
} DeviceBodies;

typedef struct Direct Direct;

/* What direct_create allocates on the fullest rank's device. */
double direct_bytes(Slabs slabs, Precision precision);

/* Of an evaluation without the potential. Work is pairs of bodies. */
StepCost direct_load(Slabs slabs, Precision precision);

/* Call direct_destroy afterwards, also if this fails, once the streams are idle. */
Status direct_create(Runtime *runtime, Slabs slabs, Gravity gravity, double total_mass,
                     Direct **created);
void direct_destroy(Direct *direct);

/* The same on all ranks. The forces are good only if the verdict is SCALE_FITS. */
typedef struct {
    ScaleVerdict verdict;
    int64_t culprit; /* a global index, for SCALE_TOO_CLOSE */
} ForceOutcome;

/* Collective. Sets the accelerations, and the potentials if asked, and waits until that is done. */
Status direct_evaluate(Direct *direct, const DeviceBodies *bodies, bool with_potential,
                       ForceOutcome *outcome);
