/* The Hermite integrator: fourth order, with a step of its own for each body, on direct forces in
 * double. kernels/integrate/hermite.h has the scheme. All bodies meet at the end of each whole
 * step.
 *
 * Every rank keeps all bodies, and finds the forces on its share of those that are due. Energies
 * and output are left to the method of gravity, to which each whole step hands the rank's slab. */
#pragma once

#include "driver/stop_control.h"
#include "nbody/gravity/direct/direct.h"

typedef struct Hermite Hermite;

/* Since the run's start. */
typedef struct {
    int64_t block_steps;
    int64_t body_steps;
} HermiteCounts;

/* The values for each body that a checkpoint holds besides the bodies. */
enum { HERMITE_SAVED_VALUES = 7 };

/* Refuses more bodies than the ranks can share in one collective. */
Status hermite_check_count(int64_t bodies);

/* Adds the integrator's memory to the method's. */
void hermite_add_needs(DeviceKind device, Gravity gravity, Needs *needs);

/* The least that a whole step takes: one block step of all bodies. Work is ordered pairs. */
StepCost hermite_load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks);

/* Call hermite_destroy afterwards, also if this fails, once the streams are idle. */
Status hermite_create(Runtime *runtime, int64_t bodies, Gravity gravity, Hermite **created);
void hermite_destroy(Hermite *hermite);

/* Collective. Takes the positions, velocities and masses of each rank's slab, on the host. */
Status hermite_start(Hermite *hermite, const Bodies *slab);

/* Collective. A whole step, which sets the positions, velocities and accelerations of `slab`, on
 * the device. If a body's step shrinks without end, that is the culprit, and the positions are
 * those of that moment. If the voter, which may be NULL, interrupts the step, nothing changes. */
Status hermite_step(Hermite *hermite, double dt, StopControl *stop_control, const Bodies *slab,
                    ForceOutcome *outcome);

/* Goes back to the start of the last whole step, but leaves the slab. Only queues its work. */
Status hermite_undo(Hermite *hermite);

HermiteCounts hermite_counts(const Hermite *hermite);

/* What one whole step carries over to the next. Resuming is collective, and follows the start. */
Status hermite_save(const Hermite *hermite, Range slab, CheckpointContents *contents);
Status hermite_resume(Hermite *hermite, Range slab, Checkpoint *checkpoint);
