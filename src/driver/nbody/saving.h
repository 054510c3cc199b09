/* What a checkpoint of nbody holds; docs/reference/checkpoints.md lists it. */
#pragma once

#include "driver/nbody/nbody.h"

/* As `save` in driver/workload.h. */
Status nbody_save(void *self, CheckpointContents *contents);

/* A job with a checkpoint's sizes and no data, for the rank that has these bodies. */
WriteJob nbody_plan_checkpoint(const Nbody *nbody, const Bodies *bodies);

/* Reads all but the bodies, and makes the checkpoint the file that those will come from. */
Status nbody_load(Nbody *nbody, Checkpoint *checkpoint);

/* Collective, after the system's start. Reads what the integrator carries from step to step. */
Status nbody_resume_integrator(Nbody *nbody);
