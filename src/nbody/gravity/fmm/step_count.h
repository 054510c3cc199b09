/* What a step of the FMM asks of the busiest rank, for a dry run. A sample of the bodies is
 * decomposed on the CPU, into the domain cells that all of them would have. Those are shared out by
 * their bodies, and each rank's messages are counted. */
#pragma once

#include "nbody/gravity/gravity.h"

Status fmm_count_step(Gravity gravity, StoreShape shape, StepCost *cost);
