/* Counts what an iteration would compute and send on any number of ranks. */
#pragma once

#include "driver/solve/solve.h"

/* For one process. A file's rows must all be in the slab; a recipe's need only be weighed. */
Status traffic_count(const Solve *solve, const KrylovMethod *method, int ranks, StepCost *load);
