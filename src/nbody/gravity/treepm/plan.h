/* What TreePM would take on any number of ranks: the entries of its GravitySolver for a dry run. */
#pragma once

#include "nbody/gravity/gravity.h"

StoreShape treepm_shape(DeviceKind device, Gravity gravity, int64_t bodies, int ranks);
void treepm_count_memory(Memory *memory, Gravity gravity, StoreShape shape);

/* Counted for every rank, from the lists that a run would make after its first cuts. */
Status treepm_step_cost(Gravity gravity, StoreShape shape, StepCost *cost);
