/* How far the ends of two runs are apart. Each folder has two snapshots. */
#pragma once

#include "comm/world.h"

/* The largest relative differences of the Lagrangian radii of equal bodies, about their densest
 * point: those from 1% of the mass up, and that of 0.1%. */
Status compare_radii(World *world, const char *folder, const char *reference, double errors[2]);

/* The same of the power, up to this wave number. */
Status compare_power(const char *folder, const char *reference, double most_wave, double *error);
