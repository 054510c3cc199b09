/* What a solve would take, before it starts. The first three are those of driver/workload.h. */
#pragma once

#include "driver/solve/solve.h"

Needs planning_needs(const void *self, int ranks);
Status planning_count(void *self, int ranks, StepCost *cost);
Status planning_weigh(void *self, int ranks, StepCost *cost);

/* Collective. If `auto` may take multigrid and there is no room for it, the reason. */
Status planning_check_multigrid(Runtime *runtime, const Solve *solve);
