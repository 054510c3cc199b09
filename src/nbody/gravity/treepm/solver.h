/* What a system in a periodic box offers besides system.h. */
#pragma once

#include "io/bodies/power.h"
#include "nbody/system.h"

/* Collective. The matter power spectrum, in the run's units. Free the rows afterwards, also if this
 * fails. */
Status treepm_measure_power(System *system, Power *power);

/* Warns if the slabs would be mostly halo on this many ranks. */
void treepm_check_ranks(Log *log, Gravity gravity, int ranks);
