/* Holders that are too many to be centres, such as the stars of a large cluster with planets. No
 * body's step follows an orbit about one of those, so the whole step must resolve them all. */
#pragma once

#include "nbody/system.h"

/* Collective. The steps for each unit of time that the closest such orbit could need; or 0, if no
 * body of a sample of the light ones is on one. Those orbits do not form in the course of a run. */
Status holders_rate(System *system, const StepCriterion *criterion, double *rate);
