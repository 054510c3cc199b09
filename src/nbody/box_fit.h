/* Whether the bodies suit their box. An isolated system passes both checks. */
#pragma once

#include "comm/world.h"
#include "nbody/gravity.h"

/* Between two numbers that should be the same, such as an option and a header's value. */
#define NOTABLE_MISMATCH 0.005

/* Refuses a total mass that a box cannot have, or that contradicts the cosmology; and a softening
 * that exceeds the box. */
Status box_fit_mass(Log *log, Gravity gravity, double mass);

/* Collective. Warns of bodies that are spread far wider than the box, before they are wrapped. */
Status box_fit_extent(World *world, Gravity gravity, const Bodies *bodies);
