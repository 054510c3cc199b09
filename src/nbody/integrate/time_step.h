/* The step, for users who give none. */
#pragma once

#include "nbody/system.h"

/* Up to this many bodies, every pair's own time scale is looked at, and leapfrog may run without
 * softening. */
enum { FEW_BODIES = 1000 };

/* Collective. From the present state; 1, 2 or 5 times a power of ten. */
Status time_step_choose(System *system, double *dt);
