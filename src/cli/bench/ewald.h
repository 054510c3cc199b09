/* Judges the forces in a periodic box by an Ewald sum, on the hosts and in double precision. */
#pragma once

#include "nbody/system.h"

/* Collective. The median relative error of a sample of the accelerations. */
Status ewald_judge(System *system, double *error);
