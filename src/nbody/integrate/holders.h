/* Holders that are too many to be centres, such as the stars of a large cluster with planets. No
 * body's step follows an orbit about one of those, so the whole step must resolve them all. */
#pragma once

#include "nbody/system.h"

/* Collective. Whether any body of a sample of the light ones is on such an orbit. Those orbits do
 * not form in the course of a run. */
Status holders_hold_any(System *system, bool *hold);

/* Collective. If so, the steps for each unit of time that the closest one could need; else 0. */
Status holders_rate(System *system, const StepCriterion *criterion, double *rate);
